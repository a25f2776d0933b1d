# Threads, lanes, structures and interruption.
. "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

numbers() { od -An -v -td4 -w4 "$1" | tr -d ' '; }

# on_any_threads STATUS ARGUMENT...: all that a user sees is the same on 1, 2 and 5 threads.
on_any_threads() {
  need jq
  local threads
  for threads in 1 2 5; do
    rm -f o.raw
    expect "$1" tileemu launch "${@:2}" --threads $threads --json report.json
    {
      cat out err
      jq 'del(.launch.compile_seconds, .launch.run_seconds)' report.json
      [ ! -e o.raw ] || numbers o.raw
    } >seen.$threads
    cmp seen.1 seen.$threads || fail "$(diff seen.1 seen.$threads | head -n 20)"
  done
}

# in_order KERNEL EXPECTED: 200 work-groups of one.
in_order() {
  on_any_threads 0 "$KERNELS/order.cl" -q -k "$1" --global 200 --local 1 --arg out:o.raw:i32:"$(wc -l <<<"$2")"
  [ "$(numbers o.raw)" = "$2" ] || fail "$1 gave" $(numbers o.raw)
}

test_atomics_keep_their_order() { in_order tickets "$(echo 200 && seq 0 199)"; }

test_races_keep_their_order() {
  in_order late_chain "$(seq 0 149 && seq 151 2 249)"
  in_order last_writer 199
}

test_a_buffer_that_is_read_and_then_written_changes_once() { in_order in_place "$(seq 0 3 597)"; }

test_a_work_group_that_ran_too_early_does_not_hang() {
  in_order endless_if_early "$(yes 1 | head -n 200)"
  in_order waits_for_the_one_before "$(seq 200)"
}

test_printing_keeps_its_order() {
  in_order prints "$(seq 0 199)"
  is out "$(seq 49 50 199)"
}

test_the_first_stop_and_the_first_finding_are_reported() {
  on_any_threads 1 "$KERNELS/order.cl" -k stops_late --global 200 --local 1 --arg out:o.raw:i32:200
  has err "work-item (120, 0, 0) writes"
  json report.json '.launch.work_items == 121'
  on_any_threads 0 "$KERNELS/order.cl" -k warns_late --global 640 --arg out:o.raw:i32:640
  has err "work-item (152, 0, 0) passes another argument"
  json report.json '.findings[0].count == 31'
}

test_a_gemm_has_the_same_counts_and_cycles() {
  printf '.buffer A bf16 64x48 = fill 0.5\n.buffer B bf16 48x64 = fill 2\n' | tileemu run -q - --dump A=A.npy --dump B=B.npy
  on_any_threads 0 "$KERNELS/gemm.cl" -k gemm_bf16 --global 64,8 --arg in:A.npy --arg in:B.npy \
    --arg out:o.raw:f32:64x64 --arg i32:64 --arg i32:64 --arg i32:48
  json report.json '.macs == 64 * 64 * 48'
  [ "$(od -An -v -tf4 -w4 o.raw | sort -u)" -eq 48 ]
}

test_lanes() {
  expect 0 tileemu launch "$KERNELS/order.cl" -k sizes --global 40 --local 40 --lanes 32 --arg out:o.raw:i32:40
  [ "$(numbers o.raw | uniq | xargs)" = "32496 32028" ]
  expect 0 tileemu launch "$KERNELS/order.cl" -k sizes --global 40 --local 40 --arg out:o.raw:i32:40
  [ "$(numbers o.raw | uniq | xargs)" = "16120 16028" ]
  sed 's/^kernel void sizes/__attribute__((intel_reqd_sub_group_size(32))) &/' "$KERNELS/order.cl" >wide.cl
  expect 0 tileemu launch wide.cl -k sizes --global 32 --lanes 16 --arg out:o.raw:i32:32
  [ "$(numbers o.raw | uniq)" = 32496 ]
  expect 2 tileemu launch wide.cl --lanes 8
  has err "16 or 32"
  expect 2 tileemu launch wide.cl --threads 0
}

test_a_structure_argument() {
  local call=(tileemu launch "$KERNELS/order.cl" -k structure --global 3 --arg out:o.raw:i32:3 --arg)
  expect 0 "${call[@]}" struct:i8:7,i64:100,f32:2,-1
  [ "$(numbers o.raw | xargs)" = "207 -94 211" ]
  expect 2 "${call[@]}" struct:i8:7,i64:100
  has err "the structure has 24 bytes, and these values take 16"
  expect 2 "${call[@]}" i32:1
  has err "such as struct:"
}

test_a_signal_keeps_the_report_and_the_recording() {
  need stdbuf
  local status=0
  ASAN_OPTIONS=verify_asan_link_order=0 stdbuf -oL "$TILEEMU" launch "$KERNELS/order.cl" -k endless --global 16 \
    --arg out:o.raw:i32:1 --json report.json --record r.bin >out 2>err &
  until grep -q looping out; do kill -0 $! && sleep 0.05; done
  kill $!
  wait $! || status=$?
  [ $status = 143 ] || fail "the status is $status"
  has err "order.cl:$(line_of order.cl 'while (get_global_id(0) == 5)'): error: the kernel was interrupted"
  has err "work-item (5, 0, 0)"
  json report.json '.launch.completed == false and .macs == 16 * 32'
  replays_alike r.bin report.json
}

run_tests "$@"
