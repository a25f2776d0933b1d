# GEMMs through the OpenCL driver: against launch, on two threads, with --check, and beside PoCL. Times are those
# of the launch on the clock, the best of five taken in turns.
set -e
. "$(dirname "${BASH_SOURCE[0]}")/../opencl/lib.sh"
SCRATCH=$(mktemp -d)
trap 'rm -rf "$SCRATCH"' EXIT
cd "$SCRATCH"
if ! command -v jq >/dev/null || ! $CC -O2 "$HOSTS/gemm.c" -o gemm -lOpenCL 2>/dev/null; then
  echo "skipped: needs jq and an ICD loader"
  exit 0
fi

# take NAME COMMAND...: adds the host's seconds and MiB to that series.
take() { "${@:2}" | sed -n 's/^correct in \(.*\) s, with \(.*\) MiB/\1 \2/p' | grep . >>"$1"; }
best() { sort -g "$1" | awk -v column="${2:-1}" 'NR == 1 { print $column }'; }
show() { awk -v label="$1" -v x="$(best "$2")" -v y="$(best "$3")" 'BEGIN { printf "  %-36s %7.3f s %7.3f s %6.2f\n", label, x, y, x / y }'; }

# measure FILE KERNEL SIZE ROWS COLUMNS
measure() {
  local host=(./gemm "$1" "$2" "$3" "$3" "$3" "$4" "$5") buffers=$((8 * $3 * $3 >> 20))
  rm -f one two checked launched pocl
  for _ in 1 2 3 4 5; do
    SAVE_FACTORS=1 take one gpu -q --threads 1 -- "${host[@]}"
    take two gpu -q --threads 2 -- "${host[@]}"
    take checked gpu -q --check -- "${host[@]}"
    tileemu launch -q "$1" -k "$2" --threads 1 --global $(($3 * 16 / $5)),$(($3 / $4)) --local 16,1 --json - --arg in:1.raw \
      --arg in:2.raw --arg out:c.raw:f32:$(($3 * $3)) --arg "i32:$3" --arg "i32:$3" --arg "i32:$3" | jq .launch.run_seconds >>launched
    [ "$2" != sgemm ] || [ ! -e $POCL ] || OCL_ICD_VENDORS=$POCL POCL_MAX_PTHREAD_COUNT=1 take pocl "${host[@]}"
  done
  echo "$2, $3^3"
  show "the driver over launch" one launched
  show "one thread over two" one two
  show "--check over one thread" checked one
  if [ -e pocl ]; then
    show "one thread over one of PoCL" one pocl
  elif [ "$2" = sgemm ]; then
    echo "  skipped: PoCL, since there is no $POCL (Debian: pocl-opencl-icd)"
  fi
  echo "  MiB beyond the $buffers of buffers: $(($(best two 2) - buffers)) on two threads, and $(($(best checked 2) - $(best one 2))) more with --check"
}

POCL=/etc/OpenCL/vendors/pocl.icd
measure "$KERNELS/gemm.cl" gemm_bf16 1024 8 16
measure "$KERNELS/gemm.cl" gemm_tiled 2048 32 32
measure "$TOP_SRCDIR/tests/bench/sgemm.cl" sgemm 512 8 16
