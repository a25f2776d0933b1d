#!/bin/bash
# Libraries under exec beside their own native speed, in CPU time on one thread: the best of three runs, taken in
# turns. PYTHON names an interpreter that has PyTorch, if python3 has not.
. "$(dirname "$0")/../lib/lib.sh"
set -e -o pipefail
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export OMP_NUM_THREADS=1
TIMEFORMAT='%3U %3S'

# compare LABEL NATIVE EMULATED: each is a command that prints milliseconds.
compare() {
  for _ in 1 2 3; do $2 && $3 || exit 1; done | paste - - | awk -v label="$1" '
    NR == 1 || $1 < native { native = $1 } NR == 1 || $2 < emulated { emulated = $2 }
    END { printf "%-52s %7.1f ms native %7.1f ms %5.2f times\n", label, native, emulated, emulated / native }'
}

matmul() { "${@:2}" "$work/onednn" time "$1" 1024 1024 1024 | sed -n 's/^milliseconds //p'; }

import_torch() {
  { time "$@" "${PYTHON:-python3}" -c 'import torch'; } 2>&1 | awk '{ print 1000 * ($1 + $2) }'
}

if ! grep -q '^#define HAVE_ZYDIS 1' "$TOP_BUILDDIR/config.h" || ! grep -qw avx2 /proc/cpuinfo; then
  echo "skipped: it needs exec and AVX2"
  exit
fi

if $CC -O2 "$TOP_SRCDIR/tests/exec/avx512/programs/onednn.c" -ldnnl -lm -o "$work/onednn" 2>/dev/null; then
  for type in bf16 int8; do
    compare "oneDNN 1024^3 $type against f32" "matmul f32" "matmul $type tileemu exec -q --require-amx --"
    grep -qw avx512f /proc/cpuinfo || continue
    compare "oneDNN 1024^3 $type against f32, both on AVX2 alone" "matmul f32 env ONEDNN_MAX_CPU_ISA=AVX2" \
      "matmul $type tileemu exec -q --require-amx --host avx2 --"
  done
else
  echo "skipped: oneDNN is not installed"
fi

if "${PYTHON:-python3}" -c 'import torch' 2>/dev/null; then
  compare "import torch" import_torch "import_torch tileemu exec -q --"
else
  echo "skipped: PyTorch is not installed"
fi
