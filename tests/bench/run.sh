# Times `tileemu run` as a whole process on the benchmark GEMM at N = 2048, whose buffers take 32 MiB.
set -euo pipefail
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
tileemu=$TOP_BUILDDIR/tileemu

sed 's/N = 1024/N = 2048/; s/1048576/4194304/; s/1024x1024/2048x2048/; s/-384/-768/g' \
  "$TOP_SRCDIR/traces/conformance/amx_gemm.tasm" >"$work/once.tasm"
sed 's/^ldtilecfg.*/&\n.for repeat, 0, 10/; s/^tilerelease/.end\n&/' "$work/once.tasm" >"$work/tenfold.tasm"
for name in once tenfold; do "$tileemu" asm "$work/$name.tasm" -o "$work/$name.bin"; done

"$TOP_BUILDDIR/tests/bench/whole" "run, binary" 1048576 "$tileemu" run "$work/once.bin"
if grep -qw avx512_vnni /proc/cpuinfo; then
  "$TOP_BUILDDIR/tests/bench/whole" "run, binary, --backend avx2" 1048576 "$tileemu" run --backend avx2 "$work/once.bin"
fi
"$TOP_BUILDDIR/tests/bench/whole" "run, text" 1048576 "$tileemu" run "$work/once.tasm"
"$TOP_BUILDDIR/tests/bench/whole" "run, binary, ten times as long" 10485760 "$tileemu" run "$work/tenfold.bin"
