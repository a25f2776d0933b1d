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

# Without VNNI, oneDNN's own int8 saturates, and the program then ends with 1 for its wrong result.
native_matmul() { matmul "$@" || [ $? = 1 ]; }

# against TYPE ISA OPTIONS: the native matmul is of the same type, without AMX, unless oneDNN has none for the ISA.
against() {
  local native=$1 held="env ONEDNN_MAX_CPU_ISA=${2:-AVX512_CORE_BF16}"
  native_matmul "$1" $held >/dev/null 2>&1 || native=f32
  compare "oneDNN 1024^3 $1 against $native${2:+, both on $2 alone}" "native_matmul $native $held" \
    "matmul $1 tileemu exec -q --require-amx $3 --"
}

import_torch() {
  { time "$@" "${PYTHON:-python3}" -c 'import torch'; } 2>&1 | awk '{ print 1000 * ($1 + $2) }'
}

if ! grep -q '^#define HAVE_ZYDIS 1' "$TOP_BUILDDIR/config.h" || ! grep -qw avx2 /proc/cpuinfo; then
  echo "skipped: it needs exec and AVX2"
  exit
fi

if $CC -O2 "$TOP_SRCDIR/tests/exec/avx512/programs/onednn.c" -ldnnl -lm -o "$work/onednn" 2>/dev/null; then
  for type in bf16 int8; do
    against "$type" "" ""
    if grep -qw avx512f /proc/cpuinfo; then against "$type" AVX2 "--host avx2"; fi
  done
else
  echo "skipped: oneDNN is not installed"
fi

if "${PYTHON:-python3}" -c 'import torch' 2>/dev/null; then
  compare "import torch" import_torch "import_torch tileemu exec -q --"
else
  echo "skipped: PyTorch is not installed"
fi
