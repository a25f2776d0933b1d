# A 1024^3 bf16 GEMM as an OpenCL C kernel, against the same DPAS and block instructions as a binary trace.
set -e
. "$(dirname "${BASH_SOURCE[0]}")/../launch/lib.sh"
SCRATCH=$(mktemp -d)
trap 'rm -rf "$SCRATCH"' EXIT
cd "$SCRATCH"
SIZE=1024
for PYTHON in python3 /usr/bin/python3 ''; do [ -z "$PYTHON" ] || ! "$PYTHON" -c 'import numpy' 2>/dev/null || break; done
if [ -z "$PYTHON" ] || ! command -v jq >/dev/null; then
  echo "skipped: needs NumPy and jq"
  exit 0
fi
"$PYTHON" -c "
import numpy as np
for seed, name in enumerate('ab'):
    gaussian = np.random.RandomState(seed).randn($SIZE, $SIZE).astype(np.float32)
    np.save(name, (gaussian.view(np.uint32) >> 16).astype(np.uint16))
weights = np.minimum(1, np.exp(6 * gaussian - 18))
np.save('softmax', (weights.view(np.uint32) >> 16).astype(np.uint16))"

# trace HEIGHT WIDTH: what a kernel of gemm.cl does when each sub-group has HEIGHT x WIDTH blocks of C.
trace() {
  local i j c
  cat <<END
.target bmg
.buffer a bf16 ${SIZE}x$SIZE = file "a.npy"
.buffer b bf16 ${SIZE}x$SIZE = file "b.npy"
.buffer c f32 ${SIZE}x$SIZE
.surface A [a] width=$((2 * SIZE)) height=$SIZE pitch=$((2 * SIZE))
.surface B [b] width=$((2 * SIZE)) height=$SIZE pitch=$((2 * SIZE))
.surface C [c] width=$((4 * SIZE)) height=$SIZE pitch=$((4 * SIZE))
.for row, 0, $SIZE, $((8 * $1))
.for column, 0, $SIZE, $((16 * $2))
END
  for c in null sum; do
    if [ $c = null ]; then echo ".for k, 0, 16, 16"; else echo ".for k, 16, $SIZE, 16"; fi
    echo "load2d.b16 r0, A, k, row, $((8 * $1))r16x1c"
    echo "load2d.b16.transform r16, B, column, k, 16r16x$2c"
    for ((i = 0; i < $1; i++)); do for ((j = 0; j < $2; j++)); do
      local sum=r$((32 + 8 * (i * $2 + j))):f32
      echo "dpas.8x8 $sum, ${c/sum/$sum}, r$((16 + 8 * j)):bf16, r$((4 * i)):bf16"
    done; done
    echo .end
  done
  for ((i = 0; i < $1; i++)); do for ((j = 0; j < $2; j++)); do
    echo "store2d.b32 C, column + $((16 * j)), row + $((8 * i)), 8r16x1c, r$((32 + 8 * (i * $2 + j)))"
  done; done
  printf '.end\n.end\n'
}

least() { sort -g | head -n 1; }

# compare KERNEL HEIGHT WIDTH
compare() {
  local TIMEFORMAT='%U %S'
  trace "$2" "$3" >gemm.tasm
  tileemu asm gemm.tasm -o gemm.bin
  rm -f ./*.times
  local launch=(launch "$KERNELS/gemm.cl" --kernel "$1" --global $((SIZE / $3)),$((SIZE / 8 / $2)) --quiet
    --arg in:a.npy --arg in:b.npy --arg out:kernel.raw:f32:${SIZE}x$SIZE --arg i32:$SIZE --arg i32:$SIZE --arg i32:$SIZE)
  for _ in 1 2 3 4 5; do
    [ -z "${BASELINE:-}" ] || "$BASELINE" "${launch[@]}" --json - | jq .launch.run_seconds >>baseline.times
    tileemu "${launch[@]/in:a.npy/in:softmax.npy}" --threads 1 --json - | jq .launch.run_seconds >>softmax.times
    tileemu "${launch[@]}" --threads 1 --json kernel.json
    jq .launch.run_seconds kernel.json >>kernel.times
    jq .launch.compile_seconds kernel.json >>compile.times
    { time tileemu run --quiet --json trace.json --dump c=trace.raw gemm.bin; } 2>&1 | awk '{ print $1 + $2 }' >>trace.times
  done
  cmp kernel.raw trace.raw
  json kernel.json ".instructions == $(jq -c .instructions trace.json)"
  awk -v name="$1" -v kernel="$(least <kernel.times)" -v trace="$(least <trace.times)" -v compile="$(least <compile.times)" \
    -v softmax="$(least <softmax.times)" \
    'BEGIN { printf "%-12s %9.3f %9.3f %7.2f %9.3f %9.2f\n", name, kernel, trace, kernel / trace, compile, softmax / kernel }'
  [ -z "${BASELINE:-}" ] || awk -v kernel="$(least <kernel.times)" -v baseline="$(least <baseline.times)" \
    'BEGIN { printf "  %.2f times as fast as the baseline\n", baseline / kernel }'
}

echo "CPU seconds, the best of five; the last column is the time with softmax weights for A over that with Gaussian ones"
printf '%-12s %9s %9s %7s %9s %9s\n' '' kernel trace ratio compile softmax
compare gemm_bf16 1 1
compare gemm_tiled 4 2
