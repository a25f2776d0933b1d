# exec --profile: threads and processes, recordings, and the names of generated kernels.
. "$(dirname "$0")/../lib/amx_programs.sh"

# profiled STATUS NAME [ARGUMENT...]: runs programs/NAME.c with the options in OPTIONS, into live.json.
profiled() {
  [ -x "$SCRATCH/$2" ] || build "$SCRATCH/$2" "../profile/programs/$2.c"
  expect "$1" tileemu exec --profile --json live.json ${OPTIONS:-} -- "$SCRATCH/$2" "${@:3}"
  grep '^/tmp/perf-' out | xargs rm -f
}

replays_alike() {
  expect 0 tileemu run --profile --json replay.json trace.bin
  diff <(jq .profile live.json) <(jq .profile replay.json)
}

# kernels LIST: the generated functions, by their multiplies.
kernels() {
  json live.json "[.profile.functions[] | select(.multiplies > 0) | [.multiplies, .function]] | sort == $1"
  json live.json "[.functions[] | select(.module == \"\") | [.multiplies, .name]] | sort == $1"
}

test_every_thread_counts_and_its_prefetches_too() {
  profiled 0 workers
  json live.json ".threads == 6 and (.profile | .multiplies == 6 * 64 and .prefetches == 6 * 1024 and .advice == [])"
  json live.json ".profile.lines[] | select(.line == $(line_of ../profile/programs/workers.c 'the load')) |
    .function == \"work\" and .loaded_from == {l1: 0, l2: (6 * 63 * 16), l3: 0, memory: (6 * 16)}"
  has err 'longest thread'
}

test_a_recording_gives_the_profile_of_the_live_run() {
  OPTIONS='--record trace.bin' profiled 0 workers
  replays_alike
  expect 0 tileemu exec --record trace.bin -- "$SCRATCH/workers"
  expect 0 tileemu run --profile --json replay.json trace.bin
  json replay.json '.profile.prefetches == 6 * 1024'
  OPTIONS='--record trace.bin' profiled 0 generator dump
  replays_alike
}

# A recording makes every instruction take te_step. These batches often fault part way.
test_plans_give_the_profile_of_single_steps() {
  build batches ../core/programs/batches.c
  local filter='.profile | del(.lines, .advice, .functions)'
  expect 0 tileemu exec --quiet --profile --json planned.json -- ./batches 1
  expect 0 tileemu exec --quiet --profile --json stepped.json --record trace.bin -- ./batches 1
  json planned.json '.profile.multiplies > 100'
  diff <(jq "$filter" planned.json) <(jq "$filter" stepped.json)
}

test_a_killed_program_keeps_its_profile() {
  OPTIONS='--record trace.bin --profile-out callgrind.out' profiled 137 workers dies
  json live.json '.profile | .multiplies == 6 * 64 and (.advice | map(.code)) == ["no-release"]'
  has callgrind.out "summary: $(jq .profile.estimated_cycles live.json) "
  replays_alike
}

test_a_program_without_tiles_has_an_empty_profile() {
  need_feature ZYDIS
  expect 0 tileemu exec --profile --json live.json -- true
  has err 'The profile is empty'
  json live.json '.profile | .estimated_cycles == 0 and .lines == [] and .advice == []'
  expect 2 tileemu exec --profile-out - --mix - -- true
  expect 125 tileemu exec --profile-out missing/callgrind.out -- touch ran
  [ ! -e ran ]
}

test_kernels_without_names_are_numbered() {
  profiled 0 generator plain
  kernels '[[1, "generated kernel 1"], [2, "generated kernel 2"], [3, "generated kernel 3"]]'
}

test_a_perf_map_names_kernels() {
  local how
  for how in map late; do
    profiled 0 generator $how
    kernels '[[1, "first k"], [2, "second"], [3, "second #2"]]'
  done
}

test_a_jitdump_file_gives_names_and_lines() {
  profiled 0 generator dump
  kernels '[[1, "first k"], [2, "second"], [3, "second #2"]]'
  json live.json '[.profile.lines[] | select(.function == "second") | [.file, .line, .instructions]] | sort ==
    [["gemm.py", 10, 1], ["gemm.py", 11, 2]]'
}

test_a_map_from_before_the_run_is_not_believed() {
  profiled 0 generator plain
  expect 0 tileemu exec --profile --json live.json -- bash -c 'echo /tmp/perf-$$.map; echo "0 7fffffffffff stale" >/tmp/perf-$$.map
    touch -d "1 hour ago" /tmp/perf-$$.map; exec "$0" plain 1' "$SCRATCH/generator"
  rm "$(cat out)"
  kernels '[[1, "generated kernel 1"]]'
}

test_kernels_at_one_address_keep_their_own_names() {
  profiled 0 generator churn 3
  kernels '[[1, "kernel_1"], [2, "kernel_2"], [3, "kernel_3"]]'
}

test_kernels_past_the_last_number_are_still_counted() {
  profiled 0 generator churn 2400
  json live.json '.amx.multiplies as $all | $all == 150 * 136 and (.profile | .multiplies == $all and (.lines | length) == 16384)'
  json live.json '.functions | length == 2048 + 2 and any(.name == "(generated code)")'
}

run_tests "$@"
