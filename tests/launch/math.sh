# OpenCL C's math functions, against MPFR and the specification's special values. MATH_CASES sets how many random
# arguments each gets.
. "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

against_mpfr() {
  need_feature MPFR
  local oracle=$TOP_BUILDDIR/tests/launch/math_oracle cases functions
  "$oracle" write "$1" "${MATH_CASES:=600}" >sizes || { [ $? = $SKIPPED ] && skip "MPFR is older than 4.2"; }
  read -r cases functions <sizes
  expect 0 tileemu launch -q math.cl --global "$cases" --arg in:inputs.raw --arg "out:results.raw:f64:${cases}x$functions"
  expect 0 "$oracle" check "$1" "$MATH_CASES"
}

test_halves_against_mpfr() { against_mpfr half; }
test_floats_against_mpfr() { against_mpfr float; }
test_doubles_against_mpfr() { against_mpfr double; }

test_special_values() {
  local types
  for types in half:ushort float:uint double:ulong; do
    expect 0 tileemu launch -q "$KERNELS/corners.cl" --global 1 -D "T=${types%:*}" -D "BITS=${types#*:}"
    is out done
  done
}

run_tests "$@"
