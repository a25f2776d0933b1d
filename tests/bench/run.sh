# Times `tileemu run` as a whole process on the benchmark GEMM at N = 2048, whose buffers take 32 MiB.
# BASELINE may name another tileemu to compare with.
set -euo pipefail
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
tileemu=$TOP_BUILDDIR/tileemu

cp "$TOP_SRCDIR/tests/bench/gemm.tasm" "$work/once.tasm"
sed 's/N = 2048/N = 1024/' "$work/once.tasm" >"$work/small.tasm"
sed 's/^ldtilecfg.*/&\n.for repeat, 0, 10/; s/^tilerelease/.end\n&/' "$work/once.tasm" >"$work/tenfold.tasm"
for name in small once tenfold; do "$tileemu" asm "$work/$name.tasm" -o "$work/$name.bin"; done

whole() { "$TOP_BUILDDIR/tests/bench/whole" "$1" "$2" "$tileemu" "${@:3}"; }

whole "run, N = 1024" 131072 run "$work/small.bin"
whole "run" 1048576 run "$work/once.bin"
whole "run, ten times as long" 10485760 run "$work/tenfold.bin"
if grep -qw avx512_vnni /proc/cpuinfo; then whole "run --backend avx2" 1048576 run --backend avx2 "$work/once.bin"; fi
whole "run, text" 1048576 run "$work/once.tasm"
whole "run, text, ten times as long" 10485760 run "$work/tenfold.tasm"
whole "run --check" 1048576 run --check "$work/once.bin"
whole "run --check, ten times as long" 10485760 run --check "$work/tenfold.bin"
whole "asm" 1048576 asm "$work/once.tasm" -o /dev/null
whole "asm, ten times as long" 10485760 asm "$work/tenfold.tasm" -o /dev/null

# refusal LABEL: times the refusal of the trace on standard input, with 1 GiB of memory.
refusal() {
  cat >"$work/huge.tasm"
  local TIMEFORMAT="$(printf '%-44s' "refusing $1")  %3R s" status=0
  time (ulimit -v 1048576 && "$tileemu" run "$work/huge.tasm" 2>/dev/null) || status=$?
  [ $status = 2 ]
}

echo '.buffer a u8 100000x100000 = fill 1' | refusal "a 10 GB buffer"
printf '.for i, 0, 100000\n.for j, 0, 100000\ntilerelease\n.end\n.end\n' | refusal "ten billion instructions"
seq -f '.for i%g, 0, 1' 100000 | refusal "100,000 nested loops"
head -c 100000000 /dev/zero | tr '\0' ' ' | refusal "a line of 100 MB"
