#!/bin/bash
# What --check costs: CPU time with it over CPU time without, the best of five runs each, taken in turns.
. "$(dirname "$0")/../lib/lib.sh"
set -e
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
TIMEFORMAT='%3U %3S'

# seconds COMMAND...: a finding makes it fail.
seconds() {
  { time "$@" >"$work/out" 2>&1; } 2>"$work/time" || fail "$*: $(cat "$work/out")" >&2
  awk '{ print $1 + $2 }' "$work/time"
}

# The time of one multiply as gemm.c measures it, which leaves out its set-up and its own check.
kernel_seconds() {
  seconds "$@" >/dev/null
  sed -n 's/.*correct, \([0-9]*\) ns.*/\1e-9/p' "$work/out"
}

# compare LABEL CLOCK COMMAND ARGUMENT...; NATIVE may give another command to compare with, and RUNS their number.
compare() {
  local plain checked
  : >"$work/pairs"
  for _ in $(seq "${RUNS:-5}"); do
    if [ -n "${NATIVE:-}" ]; then plain=$("$2" $NATIVE); else plain=$("$2" tileemu "$3" "${@:4}"); fi
    checked=$("$2" tileemu "$3" --check "${@:4}")
    echo "$plain $checked" >>"$work/pairs"
  done
  awk -v label="$1" 'NR == 1 || $1 < plain { plain = $1 } NR == 1 || $2 < checked { checked = $2 }
    END { printf "%-44s %9.3g s %9.3g s checked %6.2f times\n", label, plain, checked, checked / plain }' "$work/pairs"
}

for trace in "$TOP_SRCDIR"/traces/conformance/amx_gemm.tasm "$TOP_SRCDIR"/traces/*gemm*.tasm; do
  compare "run $(basename "$trace")" seconds run "$trace"
done
sed 's/^\.buffer c .*/& = undefined/' "$TOP_SRCDIR/traces/conformance/amx_gemm.tasm" >"$work/undefined.tasm"
compare "run amx_gemm.tasm, with C undefined" seconds run "$work/undefined.tasm"

if grep -q '^#define HAVE_ZYDIS 1' "$TOP_BUILDDIR/config.h"; then
  $CC -O2 -march=x86-64-v3 -mamx-tile -mamx-int8 -mamx-bf16 "$TOP_SRCDIR/tests/exec/programs/gemm.c" -o "$work/gemm"
  for type in bf16 int8; do
    compare "exec gemm $type 1024, one multiply" kernel_seconds exec -- "$work/gemm" $type 1024
  done
  $CC -O2 -pthread "$TOP_SRCDIR/tests/bench/allocate.c" -o "$work/allocate"
  for count in 2000000 20000000; do
    RUNS=$((count > 2000000 ? 1 : 5)) NATIVE="$work/allocate $count" \
      compare "exec allocate $count, against native" seconds exec -- "$work/allocate" $count
  done
fi

# shadow KERNEL WORK-GROUP: the peak memory that --check adds for each byte of a buffer, which is large enough to hide LLVM's.
shadow() {
  local bytes=$((64 << 20)) option
  for option in --quiet --check; do
    /usr/bin/time -f %M "$TILEEMU" launch -q $option --threads 1 "$work/bytes.cl" -k "$1" --global $bytes --local "$2" \
      --arg "out:$work/bytes.raw:u8:$bytes" 2>&1
  done | xargs | awk -v label="launch $1, in work-groups of $2" -v bytes=$bytes \
    '{ printf "%-44s %9.1f bytes of shadow for each byte\n", label, ($2 - $1) * 1024 / bytes }'
}

if [ -x /usr/bin/time ] && grep -q '^#define HAVE_LLVM 1' "$TOP_BUILDDIR/config.h"; then
  cat >"$work/bytes.cl" <<'END'
kernel void update(global uchar *p) { p[get_global_id(0)] += 1; }
kernel void exchange(global uchar *p) {
  const size_t i = get_global_id(0);
  p[i] = 1;
  barrier(CLK_GLOBAL_MEM_FENCE);
  if (p[i ^ 1] != 1) printf("wrong\n");
}
END
  for kernel in update exchange; do
    for size in 16 256; do shadow $kernel $size; done
  done
else
  echo "skipped: the shadow of kernels needs launch and GNU time"
fi
