# oneDNN under exec: it must choose its AMX kernels, and get the results that plain C does.
. "$(dirname "$0")/lib.sh"

build_onednn() {
  echo '#include <dnnl.h>' | $CC -dM -E - >macros || skip "oneDNN is not installed"
  build onednn $CC -O2 "$PROGRAMS/onednn.c" -ldnnl -lm
}

# run_onednn [OPTION...] -- COMMAND...: on a dirty heap, unless oneDNN 3 needs zeros (see docs/libraries.md).
run_onednn() {
  local perturb=1
  if [[ $* = *'matmul int8'* ]] && ! grep -q 'DNNL_VERSION_MAJOR 2' macros; then perturb=255; fi
  MALLOC_PERTURB_=$perturb OMP_NUM_THREADS=2 OMP_WAIT_POLICY=passive expect 0 exec_on "$HOST" --require-amx "$@"
}

# primitive MACS ARGUMENT...: the tiles must have done at least the multiply-adds that the problem has.
primitive() {
  build_onednn
  run_onednn --permission strict --json report.json -- "$SCRATCH/onednn" "${@:2}"
  grep -q '^kernel .*amx' out || fail "not an AMX kernel: $(cat out)"
  has out right
  json report.json ".macs >= $1"
}

matmul() { primitive $(($2 * $3 * $4)) matmul "$@"; }

# The taps that fall on the padding need not be done.
convolution() { primitive $(($2 * $3 * ($4 - 2) * ($4 - 2) * 9)) convolution "$@"; }

# QEMU takes a second for each, so it gets only the cases with everything in them.
check_matmul() {
  local type
  for type in bf16 int8; do
    matmul $type 67 45 131 gelu
    [ "$HOST" = haswell ] || { matmul $type 64 64 128 && matmul $type 33 100 70; }
  done
}

check_convolution() {
  local type
  for type in bf16 int8; do
    convolution $type 35 19 21 gelu
    [ "$HOST" = haswell ] || convolution $type 64 32 14
  done
}

test_there_is_no_finding_and_the_recording_replays() {
  HOST=avx2
  need_host $HOST
  build_onednn
  local problem
  for problem in 'matmul int8 67 45 131' 'convolution bf16 35 19 9 gelu'; do
    run_onednn --check --record trace.bin -- "$SCRATCH/onednn" $problem
    expect 0 tileemu run --check trace.bin --json replay.json
    json replay.json '.expectations | .failed == 0 and .passed > 0'
  done
}

on_each_host matmul convolution
run_tests "$@"
