# What --profile costs in CPU time and memory. int8 has the cheapest multiplies, and so is the hard case.
. "$(dirname "$0")/../lib/lib.sh"
set -e
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

# compare LABEL COMMAND ARGUMENT...
compare() {
  local option
  for option in --quiet --profile; do
    BASELINE= "$TOP_BUILDDIR/tests/bench/whole" '' 1 "$TILEEMU" "$2" $option "${@:3}" 2>/dev/null
  done | awk -v label="$1" '{ seconds[NR] = $1; memory[NR] = $(NF - 1) } END {
    if (NR != 2) exit 1
    printf "%-48s %6.3f s %5.1f MiB, profiled %6.3f s %5.1f MiB: %.2f times\n", label, seconds[1], memory[1],
      seconds[2], memory[2], seconds[2] / seconds[1] }'
}

# int8 LABEL EDITS: the measured int8 kernel, as a binary trace.
int8() {
  sed "$2" "$TOP_SRCDIR/tests/profile/measured/beyond_l2.tasm" | tileemu asm - -o trace.bin
  compare "run, int8 $1" run trace.bin
}

int8 '512, from L2' 's/CALLS = 1/CALLS = 32/'
int8 '512, from L2, ten times as long' 's/CALLS = 1/CALLS = 320/'
int8 '2048, from L3' 's/N = 512/N = 2048/'
int8 '2048, from L3, strides of 2^n' 's/N = 512/N = 2048/; s/N + 64/N/; s/N + 16/N/'
int8 '2048, from L3, every row split' 's/N = 512/N = 2048/; s/N + 64/N + 4/; s/N + 16/N + 1/'

grep -q '^#define HAVE_ZYDIS 1' "$TOP_BUILDDIR/config.h" || exit 0
flags=(-O2 -D_GNU_SOURCE -mamx-tile -mamx-int8)
sed -n '/^```c gemm.c/,/^```$/{//!p}' "$TOP_SRCDIR/docs/profile.md" >gemm.c
for kernel in naive two_by_two blocked; do
  $CC "${flags[@]}" -DKERNEL=$kernel -DPAD=0 gemm.c -o gemm
  compare "exec, the manual's $kernel int8 GEMM" exec -- ./gemm
done
$CC "${flags[@]}" "$TOP_SRCDIR/tests/profile/programs/stream.c" -o stream
compare 'exec, int8 with 8 prefetches a multiply' exec -- ./stream
compare 'exec, nothing but loads' exec -- ./stream 64 0
compare 'exec, nothing but loads, a page between rows' exec -- ./stream 4096 0
compare 'exec, nothing but loads, every row split' exec -- ./stream 4160 16
$CC "${flags[@]}" "$TOP_SRCDIR/tests/profile/programs/generator.c" -o generator
for count in 3000 30000; do compare "exec, $count generated kernels in turn" exec -- ./generator reuse $count; done
