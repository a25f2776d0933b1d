# Sourced. scalarize MNEMONIC any|full OUT.o lowers multiply.ll with LLVM's own pass: for any shape, or unrolled
# and tuned for full tiles.
scalarize() {
  local shape=(%m %n %k) tuning=(-O1)
  [ "$2" = any ] || shape=(16 64 64) tuning=(-O3 -mcpu=native -unroll-threshold=5000000)
  sed "s/MNEMONIC/$1/; s/SHAPE_M/${shape[0]}/; s/SHAPE_N/${shape[1]}/; s/SHAPE_K/${shape[2]}/" \
    "$TOP_SRCDIR/tests/core/llvm/multiply.ll" |
    "$LLVM_BINDIR/opt" -enable-x86-scalar-amx -passes=x86-lower-amx-intrinsics -S |
    sed 's/noinline optnone/nounwind/' |
    "$LLVM_BINDIR/opt" "${tuning[@]}" |
    "$LLVM_BINDIR/llc" -O2 -mcpu=native -relocation-model=pic -filetype=obj -o "$3"
}

has_llvm_22() { [[ $("${LLVM_BINDIR:-}/llvm-config" --version 2>/dev/null) = 22.* ]]; }

have_scalarizer() { [ "$(uname -m)" = x86_64 ] && has_llvm_22 && [ -x "${LLVM_BINDIR:-}/opt" ] && [ -x "$LLVM_BINDIR/llc" ]; }
