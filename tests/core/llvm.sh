# The AMX core against LLVM's own assembler and scalarizer.
. "$(dirname "$0")/../lib/lib.sh"
. "$TOP_SRCDIR/tests/core/llvm/scalarize.sh"

test_encodings_come_back_as_they_went() {
  expect 0 ${EMULATOR:-} "$TOP_BUILDDIR/tests/core/llvm/encodings"
  [ "$(wc -l <out)" = 5000 ]
}

test_encodings_are_those_of_llvm_mc() {
  [ -x "${LLVM_BINDIR:-}/llvm-mc" ] && has_llvm_22 || skip "LLVM 22 is not installed"
  "$TOP_BUILDDIR/tests/core/llvm/encodings" >ours
  cut -f1 ours | "$LLVM_BINDIR/llvm-mc" -triple=x86_64 -x86-asm-syntax=intel -show-encoding |
    sed -n 's/.*encoding: \[\(.*\)\]/\1/p' | paste <(cut -f1 ours) - >theirs
  diff ours theirs | head -n 20 >differences
  [ ! -s differences ] || fail "$(cat differences)"
}

test_llvm_numerics_are_those_of_the_pass() {
  have_scalarizer || skip "LLVM 22 is not installed, or the host is not x86-64"
  scalarize tdpbf16ps any scalarized.o
  $CC -shared scalarized.o -o scalarized.so
  expect 0 "$TOP_BUILDDIR/tests/core/llvm/compare" ./scalarized.so
  has out " 0 differ under llvm"
}

run_tests "$@"
