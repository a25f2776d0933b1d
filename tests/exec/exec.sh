#!/bin/bash
# exec as a command: what passes through it, detection, the report, faults and recordings.
. "$(dirname "$0")/lib.sh"

# place NAME [FILE]: the file and line that faults.c, or FILE, marks so.
place() { echo "${2:-faults.c}:$(grep -n "line: $1 " "$PROGRAMS/${2:-faults.c}" | cut -d: -f1)"; }

# wait_until COMMAND...
wait_until() {
  for _ in $(seq 2000); do "$@" && return || sleep 0.01; done
  fail "still false: $*"
}

test_streams_arguments_and_status_pass_through() {
  echo input >in
  run 42 --quiet -- sh -c 'cat; echo "$1|$2"; echo complaint >&2; exit 42' sh 'a b' --quiet <in
  [ "$(cat out)" = $'input\na b|--quiet' ] && [ "$(cat err)" = complaint ] || fail "$(cat out err)"
  json report.json '.exit_status == 42 and .signal == null'
}

test_the_program_gets_no_other_descriptor_or_signal_state() {
  local show='ls /proc/self/fd; grep ^SigIgn /proc/self/status'
  need_feature ZYDIS
  trap '' HUP
  sh -c "$show" >native 2>err
  expect 0 tileemu exec --record trace.bin -- sh -c "$show"
  cmp native out
}

test_a_fatal_signal_passes_through() {
  need python3
  run 138 -- sh -c 'kill -USR1 $$'
  json report.json '.exit_status == null and .signal == 10'
  python3 -c 'import subprocess, sys; sys.exit(subprocess.call(sys.argv[1:]) != -10)' \
    "$TILEEMU" exec -- sh -c 'kill -USR1 $$'
}

test_a_signal_to_tileemu_reaches_the_program() {
  local status=0
  need_feature ZYDIS
  "$TILEEMU" exec -- sh -c 'trap "exit 9" TERM; : >ready; while :; do sleep 0.01; done' &
  wait_until test -e ready
  kill -TERM $!
  wait $! || status=$?
  [ $status = 9 ] || fail "exit status $status"
}

test_programs_that_cannot_be_run() {
  run 127 -- ./missing
  has err 'missing: No such file'
  : >plain
  run 126 -- ./plain
  program detect
  run 127 -- detect
  has err 'write ./detect'
}

test_wrong_calls() {
  expect 2 tileemu exec
  expect 2 tileemu exec --permission strikt -- true
  has err strict
  expect 2 tileemu exec --target bmg --require-amx -- true
  expect 2 tileemu exec --record - -- true
  run 125 --record no/such/folder -- touch ran
  [ ! -e ran ] || fail "the program ran"
  run 125 --json no/such/folder -- touch ran
  [ ! -e ran ] || fail "the program ran"
}

test_setuid_programs_are_refused() {
  program detect
  cp -L detect privileged
  chmod u+s privileged
  run 126 -- ./privileged limits
  has err setuid
  has err '<tileemu/amxintrin.h>'
}

test_cpuid_shows_the_target() {
  program detect
  while read -r target features; do
    run 0 --target "$target" -- ./detect features
    has out "tile 1 int8 1 bf16 1 $features"
  done <<END
spr fp16 0 complex 0 fp8 0
emr fp16 0 complex 0 fp8 0
gnr fp16 1 complex 0 fp8 0
dmr fp16 1 complex 1 fp8 1
END
}

test_cpuid_and_xcr0_show_the_limits() { passes detect limits; }
test_raw_system_calls() { passes detect raw_system_call; }
test_arch_prctl_fails_as_linux_does() { passes detect permission_errors; }

test_builtin_cpu_supports() {
  need gcc
  CC=gcc compile detect detect.c
  passes detect builtin
}

test_strict_applies_the_rule_on_alternate_stacks() {
  for case in small_stack_first small_stack_later; do
    passes detect $case
    has err 8192
    has err 11952
    run 1 -- ./detect $case
  done
}

test_permission_modes() {
  program detect
  run 0 -- sh -c './detect never_asks && ./detect never_asks'
  [ "$(grep -c no-permission err)" = 1 ] || fail "$(cat err)"
  json report.json '[.findings[].code] == ["no-permission"]'
  multiplies 4
  run 0 --permission granted --quiet -- ./detect never_asks
  [ ! -s err ] || fail "$(cat err)"
  run 132 --permission strict -- ./detect never_asks
  has err 'arch_prctl(ARCH_REQ_XCOMP_PERM, 18)'
}

test_fallbacks_can_be_reached() {
  program detect
  run 0 --require-amx -- ./detect falls_back
  [ "$(cat out)" = AMX ]
  run 0 --xcr0 off -- ./detect falls_back
  has out 'no AMX in XCR0'
  run 0 --permission denied -- ./detect falls_back
  has out 'no permission'
  run 132 --xcr0 off -- ./detect only_configures
  has err XCR0
  run 132 --permission denied -- ./detect never_asks
}

test_require_amx_says_why_nothing_ran() {
  program detect
  why() {
    run 125 --require-amx "${@:2}"
    has err "$1"
  }
  why 'never looked for AMX' -- sh -c 'exit 77'
  why 'status 127' -- sh -c ./missing
  why 'never asked for the permission' -- ./detect features
  why 'took another path' -- ./detect raw_system_call
  why 'only configured' -- ./detect only_configures
  why '--xcr0 off' --xcr0 off -- ./detect falls_back
  why '--permission denied' --permission denied -- ./detect falls_back
  run 134 --require-amx -- sh -c 'kill -ABRT $$'
  has err 'died first, of signal 6'
}

# Each process: ldtilecfg, then twice two loads, tilezero, a multiply and a store.
test_the_report_covers_the_process_tree() {
  program detect
  run 0 -- sh -c './detect falls_back & env -i ./detect falls_back | cat; wait'
  has err 'spr: 4 tile multiplies, 22 tile instructions, 2 threads in 2 processes'
  json report.json '.instructions == {total: 22, by_mnemonic: {ldtilecfg: 2, tileloadd: 8, tilezero: 4, tdpbssd: 4, tilestored: 4}}'
  json report.json '.macs == 4 * 16 * 16 * 64 and .bytes_loaded == 8192 and .bytes_stored == 4096 and .findings == []'
  run 0 -- true
  has err 'no tile instructions ran'
}

test_counts_by_function() {
  need_feature DW
  program detect
  run 0 -- ./detect falls_back
  grep -Eq '^ +2 +2  multiply_and_check in detect$' err || fail "$(cat err)"
  json report.json '[.functions[] | [.name, .multiplies, .instructions]] ==
    [["multiply_and_check", 2, 2], ["load_operands", 0, 6], ["accumulator", 0, 2], ["configure", 0, 1]]'
}

test_a_program_is_rebuilt_between_its_runs() {
  need_feature DW
  program detect
  program faults
  for replace in 'cp --remove-destination' cp; do
    run 132 -- sh -c "cp detect same && ./same falls_back && $replace faults same && ./same released"
    has err "$(place after-release): #UD"
    multiplies 3
  done
  run 0 -- sh -c 'cp detect same && ./same falls_back && : >same'
  multiplies 2
}

test_exec_within_exec() {
  program detect
  run 0 -- "$TILEEMU" exec --target gnr --json inner.json -- ./detect falls_back
  json inner.json '.target == "gnr" and .instructions.by_mnemonic.tdpbssd == 2'
  multiplies 0
}

test_a_process_that_outlives_tileemu_still_runs() {
  program processes
  run 0 -- sh -c '(until [ -e go ]; do sleep 0.01; done; ./processes every_exec; echo $? >status) >late 2>&1 &'
  : >go
  wait_until test -s status
  [ "$(cat status)" = 0 ] || fail "$(cat late)"
}

test_killing_tileemu_leaves_no_process_waiting_for_it() {
  need_feature ZYDIS
  program faults
  "$TILEEMU" exec --record trace.bin -- \
    sh -c '(: >ready; until [ -e go ]; do sleep 0.01; done; ./faults released; ./faults killed; echo $? >status) & wait' &
  wait_until test -e ready
  kill -KILL $!
  wait $! || true
  : >go
  wait_until test -s status
  [ "$(cat status)" = 137 ]
}

test_a_program_in_its_own_pid_namespace() {
  unshare -Urpf true || skip "namespaces are not allowed here"
  program faults
  CATCH=1 run 0 -- unshare -Urpf ./faults released
  has err '#UD: tilezero'
}

test_an_inner_exec_is_a_gap_of_the_outer() {
  run 0 -- "$TILEEMU" exec --quiet -- true
  json report.json '[.gaps[].code] == ["uncounted"]'
}

test_a_descendant_out_of_reach_is_named() {
  unshare -Uri true || skip "namespaces are not allowed here"
  run 0 -- unshare -Uri true
  has err 'is not counted, checked or recorded'
  run 0 -- unshare -Ur true
  lacks err 'is not counted'
}

test_a_descendant_without_room_to_record_is_ended() {
  program processes
  run 125 --record trace.bin -- sh -c './processes fresh && ulimit -v 800000 && ./processes fresh'
  grep -Eq 'too little address space|out of memory' err || fail "$(cat err)"
}

test_a_fault_is_explained() {
  need_feature DW
  program faults
  run 132 --quiet -- ./faults shapes
  has err "$(place mismatch): #UD: tdpbssd tmm0, tmm1, tmm2 (thread 2)"
  has err 'tmm1 is 64 bytes wide, which is K = 16, but tmm2 has 8 rows'
  grep -q "configured at .*$(place short-b): tmm0 16x64, tmm1 16x64, tmm2 8x64" err || fail "$(cat err)"
  run 132 -- ./faults released
  has err "$(place after-release): #UD: tilezero tmm0"
  grep -q "released at .*$(place release)\$" err || fail "$(cat err)"
  run 139 -- ./faults bad_config
  has err "$(place bad-config): #GP"
  has err 'tmm3 has 17 rows'
  run 139 -- ./faults bad_address
  has err "$(place bad-address): #PF"
  has err 'row 3: cannot read 64 bytes'
  run 132 --permission strict -- ./faults no_permission
  has err "$(place no-permission): #NM"
  run 132 --permission strict -- ./faults nothing_prepared
  has err "$(place nothing-prepared): #UD"
}

test_an_unconfigured_tile_is_no_use_of_tile_data() {
  program signals
  for mode in warn granted strict; do
    run 0 --permission $mode -- ./signals unconfigured
    lacks err no-permission
  done
}

test_a_fault_names_a_target_that_has_the_instruction() {
  program faults
  run 132 -- ./faults fp16
  has err 'try --target gnr or dmr'
  run 0 --target gnr -- ./faults fp16
}

test_a_fault_without_debug_information_names_module_and_offset() {
  compile faults faults.c -s
  run 132 -- ./faults released
  grep -Eq '/faults\+0x[0-9a-f]+: #UD' err || fail "$(cat err)"
}

# nested COMPILER FLAG...: builds nested.cc.
nested() {
  need_feature DW
  need "$1"
  "$@" -mamx-tile "$PROGRAMS/nested.cc" -o nested || skip "$* does not work here"
}

test_an_intrinsic_is_placed_at_its_call() {
  for flags in -O0 -O2 '-O2 -gsplit-dwarf'; do
    nested g++ -g -fopenmp $flags
    for case in member lambda parallel; do
      run 132 --permission granted -- ./nested $case
      grep -q "released at .*$(place $case nested.cc)\$" err || fail "$flags: $(cat err)"
    done
  done
}

test_cxx_symbols_are_demangled() {
  nested g++ -O0
  run 132 --permission granted -- ./nested member
  json report.json '[.functions[].name] == ["kernels::block<3>::run"]'
}

test_functions_of_one_name_are_counted_apart() {
  need_feature DW
  need g++
  for level in -O0 -O2; do
    g++ -g $level "$PROGRAMS/namesakes.cc" -o namesakes
    run 0 --permission granted -- ./namesakes
    json report.json '[.functions[].instructions] == [8, 3, 2, 1, 1] and ([.functions[].name] | unique | length) == 5'
    json report.json '[.functions[2, 3].name] == ["second::run", "first::run"]'
  done
}

test_a_fault_is_then_delivered_as_hardware_would() {
  program faults
  while read -r case delivered; do
    CATCH=1 run 0 --permission strict --quiet -- ./faults "$case"
    [ "$(cat out)" = "$delivered" ] || fail "$case: $(cat out)"
    [ "$(tail -n 1 err)" = 'in the handler' ] && head -n 1 err | grep -q ': #' || fail "$case: $(cat err)"
  done <<END
shapes SIGILL code 2 trap 6 address instruction
bad_encoding SIGILL code 2 trap 6 address instruction
no_permission SIGILL code 1 trap 0 address instruction
bad_config SIGSEGV code 128 trap 13 address null
non_canonical SIGSEGV code 128 trap 13 address null
bad_address SIGSEGV code 2 trap 14 address data
END
  CATCH=1 run 132 -- ./faults while_blocked
  lacks err 'in the handler'
}

test_other_faults_are_left_to_the_program() {
  program faults
  run 132 --quiet -- ./faults not_a_tile_instruction
  lacks err '#UD'
  run 139 --quiet -- ./faults ordinary_load
  lacks err '#PF'
  json report.json '.instructions.by_mnemonic.tilezero == 1'
  CATCH=1 run 0 -- ./faults ordinary_load
  has out 'SIGSEGV code 1 trap 14 address data'
}

test_the_hint_about_gcc_12() {
  need_feature DW
  need gcc-12
  CC=gcc-12 compile dropped ../../check/mistakes/dropped_config.c -mamx-tile -mamx-int8 -mamx-bf16
  tileemu exec -- ./dropped 2>err && fail "it did not fault"
  has err "GCC 12's _tile_loadconfig"
  CC=gcc-12 compile faults faults.c -O0
  run 139 -- ./faults bad_config
  lacks err 'GCC 12'
}

# replays STATUS PROGRAM CASE: the recording verifies, with the counts of the run, when the program is gone.
replays() {
  program "$2"
  run "$1" --record trace.bin -- "./$2" "$3"
  rm "$2"
  expect 0 tileemu run trace.bin --json replay.json
  jq -s . report.json replay.json >both.json
  json both.json 'map({instructions, macs, bytes_loaded, bytes_stored}) | .[0] == .[1] and .[0].instructions.total > 0'
  json replay.json '.expectations.failed == 0 and .expectations.passed >= .instructions.by_mnemonic.tilestored'
}

test_a_recording_of_threads() { replays 0 threads side_by_side; }
test_a_recording_of_processes() {
  replays 0 processes every_exec
  replays 0 processes forking
}
test_a_recording_of_generated_code() { replays 0 jit configures_itself; }
test_a_recording_of_signal_handlers() {
  replays 0 signals nested
  replays 0 signals state_in_frame
}
test_a_recording_of_resumed_loads_and_stores() {
  replays 0 guard_pages load
  replays 0 guard_pages store
  replays 0 guard_pages pointer
}
test_a_recording_of_odd_addresses() { replays 0 registers addressing; }

test_a_recording_survives_a_crash() {
  replays 132 faults released
  expect 0 tileemu disasm trace.bin
  has out '.fault ud'
  replays 139 faults bad_address
  replays 132 faults fp16
  replays 132 faults bad_encoding
}

# It is several times the size of the buffer between the program and tileemu.
test_a_recording_survives_sigkill() {
  replays 137 faults killed
  json replay.json '.instructions.by_mnemonic.tdpbssd == 2000'
}

test_a_recording_holds_the_results() {
  replays 0 detect falls_back
  tileemu disasm trace.bin | sed 's/^\( *\)tdpbssd/\1tdpbusd/; s/tmm0, tmm1, tmm2/tmm0, tmm1, tmm3/' >changed.tasm
  expect 1 tileemu run changed.tasm
}

test_the_yardstick_is_right_on_every_backend() {
  host_has avx2 || skip "the host has no AVX2"
  compile gemm gemm.c -march=x86-64-v3 -mamx-tile -mamx-int8 -mamx-bf16
  for backend in auto reference; do
    run 0 --backend $backend --require-amx -- ./gemm bf16 64
    has out correct
    json report.json '.macs == 7 * 64 * 64 * 64'
  done
}

run_tests "$@"
