# The kernels for x86 CPUs that this one is not, on exec's own AVX-512 and AVX-VNNI.
. "$(dirname "$0")/../exec/lib.sh"

emulated() {
  need_feature ZYDIS
  host_has avx2 || skip "this CPU has no AVX2"
  [ -x "$TOP_BUILDDIR/tests/core/$1" ] || skip "the unit tests are not built"
  PATIENCE=300 run 0 --quiet --avx512 all --target gnr -- "$TOP_BUILDDIR/tests/core/$1" "${@:2}"
  has out "ok "
  if grep -E 'kernels? # SKIP' out; then false; fi
}

test_amx() { emulated amx_backends; }
test_dpas() { emulated xe_dpas integers_of_every_width_and_sign the_fast_backend_has_the_reference_bits the_spread_test_holds_at_its_limit; }
test_dpas_near_ties() { emulated xe_dpas ties_and_cancellation_have_the_reference_bits; }
test_plans() { emulated amx_plans; }
test_block_loads() { emulated xe_memory; }

run_tests "$@"
