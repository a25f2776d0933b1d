# SPIR-V through the driver.
. "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

test_specialization_constants_variables_by_name_and_an_empty_local_argument() {
  compgen -c llvm-spirv >/dev/null || skip "llvm-spirv is not installed"
  need_numpy
  host specialized
  "$PYTHON" -B "$TOP_SRCDIR/tests/launch/spellings/modules.py"
  expect 0 gpu -- "$SCRATCH/specialized"
}

run_tests "$@"
