#!/bin/bash
# `exec --gdb`, with gdb in batch mode.
. "$(dirname "$0")/../lib/amx_programs.sh"
SOURCE=../debug/debuggee.c

need_gdb() {
  need gdb
  gdb -nx -batch -ex 'python print(6 * 7)' -ex run /bin/true >probe 2>&1 || true
  grep -q '^42$' probe || skip "gdb has no Python"
  grep -q 'exited normally' probe || skip "gdb cannot trace a process here"
  touch "$SCRATCH/gdb-works"
}

# debug [OPTION...] -- PROGRAM... <COMMANDS: gdb's output and the emulator's are in `out`. gdb gets the flags in
# GDB_FLAGS, and all of it is run by the command in UNDER.
debug() {
  [ -f "$SCRATCH/gdb-works" ] || need_gdb
  cat >commands
  ${UNDER:-} timeout -s KILL 60 "$TILEEMU" exec --gdb-command "gdb -nx -batch ${GDB_FLAGS:-} -x commands" "$@" \
    >out 2>&1 </dev/null || fail "gdb failed: $(cat out)"
  lacks out Exception
  lacks out 'Error in'
}

# debuggee: sets DEBUGGEE to the program, built with the flags in OPTIMIZE and LINK.
debuggee() {
  DEBUGGEE=$SCRATCH/debuggee${OPTIMIZE:=-O0}${LINK:-}${CC//[ \/]/}
  [ -x "$DEBUGGEE" ] || build "$DEBUGGEE" $SOURCE "$OPTIMIZE" ${LINK:-}
}

# session ARGUMENT [OPTION...] <COMMANDS
session() {
  debuggee
  debug "${@:2}" -- "$DEBUGGEE" "$1"
}

line() { line_of $SOURCE "/* $1 */"; }

# stops MARK...: the lines with these marks are all that gdb showed, in this order, leaving out unmarked ones.
stops() {
  local IFS=,
  [ "$(sed -n 's|^[0-9]*\t.*/\* \(.*\) \*/$|\1|p' out | paste -sd,)" = "$*" ] || fail "not $*: $(cat out)"
}

count() { [ "$(grep -cF -- "$2" out)" = "$1" ] || fail "not $1 of '$2': $(cat out)"; }

emulation_does_not_stop_the_program() {
  local name
  for name in threads fork generated calls "it's two words"; do
    session "$name" <<<run
    has out "done with '$name'"
    has out 'status 0'
    has out 'exited normally'
    lacks out SIG
  done
  has out ' 10 tile multiplies'
}
test_emulation_does_not_stop_the_program() { both_ways emulation_does_not_stop_the_program; }

test_next_and_step_go_from_line_to_line() {
  for OPTIMIZE in -O0 -O2; do
    session '' <<END
tbreak debuggee.c:$(line 'load B')
run
$(printf 'next\n%.0s' 1 2 3 4 5)
$(printf 'step\n%.0s' 1 2 3 4 5)
continue
END
    has out "done with '': -3840"
    lacks out '?? ()'
    # Clang's intrinsics are functions at -O0, and an optimizer spreads the loop's own line about.
    [ $OPTIMIZE = -O2 ] || stops 'load B' multiply store 'load A' 'load B' multiply store 'load A' 'load B'
  done
}

test_next_passes_over_inlined_functions() {
  for OPTIMIZE in -O0 -O2; do
    session inlined <<END
break inlined
run
while !\$_caller_is("main", 0)
next
end
END
    has out '/* release */'
    has out ' 12 tile multiplies'
    lacks out '?? ()'
    lacks out te_on_signal
  done
}

test_a_breakpoint_on_a_tile_instruction_is_hit_once_a_pass() {
  session '' <<END
break debuggee.c:$(line multiply)
ignore 1 3
run
tile print tmm0[0,0] s32
continue
tile print tmm0[0,0] s32
ignore 1 100
continue
info breakpoints
END
  has out '-1152'
  has out '-1536'
  has out 'already hit 10 times'
  has out "done with '': -3840"
}

test_a_breakpoint_set_after_the_code_was_patched() {
  session threads <<END
break threads
run
break debuggee.c:$(line store) if step == 7
continue
print step
tile print tmm0[0,0] s32
delete
continue
END
  has out '= 7'
  has out '-3072'
  has out ' 3010 tile multiplies'
}

test_threads_pass_a_conditional_breakpoint_together() {
  session threads <<END
break debuggee.c:$(line multiply) if step == 20
run
continue
continue
delete
continue
END
  count 3 'hit Breakpoint 1'
  has out ' 3010 tile multiplies'
}

stepping_over_cpuid_and_running_again() {
  session '' <<END
break debuggee.c:$(line 'ask CPUID')
run
next
print edx >> 24 & 1
run
next
continue
END
  stops 'ask CPUID' 'read the answer' 'ask CPUID' 'read the answer'
  has out '= 1'
  has out "done with ''"
}
test_stepping_over_cpuid_and_running_again() { both_ways stepping_over_cpuid_and_running_again; }

stepping_over_system_calls() {
  session calls <<END
break debuggee.c:$(line call)
ignore 1 100
run
info breakpoints
delete
tbreak debuggee.c:$(line number)
run
while pass < 11
next
end
next
next
END
  has out 'already hit 12 times'
  stops $(printf 'number call result %.0s' {1..12})
  lacks out SIG
}
test_stepping_over_system_calls() { both_ways stepping_over_system_calls; }

test_a_function_with_the_name_of_one_in_the_runtime() {
  session '' <<<$'break te_step\nrun\nfinish\ncontinue'
  has out 'exited normally'
}

test_tile_config_and_tile_print() {
  session '' <<END
break configure
run
tile config
finish
next
tile config
tile print tmm1 s8
tile print/x tmm2[0,0:2] u8
tile print tmm2 s8 vnni
END
  has out 'palette 0: the tiles are not configured'
  has out 'palette 1, start_row 0'
  has out 'tmm7  16x64 bytes'
  has out 'tmm1: 16x64 s8'
  has out '0xfd 0xfd'
  has out 'tmm2: 64x16 s8, unpacked'
}

test_each_thread_has_its_own_tiles() {
  session idle <<END
break idle
run
tile config
tile print tmm0[0,0] s32
thread 1
tile print tmm0[0,0] s32
END
  has out 'tmm0  16x64 bytes'
  [ "$(sed -n 's/^tmm0.0,0. = \([^ ]*\).*/\1/p' out | paste -sd,)" = 0,-3840 ] || fail "$(cat out)"
}

test_wrong_tile_commands_get_an_answer() {
  session '' <<'END'
python
def attempt(command):
    try:
        gdb.execute(command)
    except gdb.error as error:
        print(error)
attempt("tile config")
attempt("break configure")
attempt("run")
attempt("tile print tmm0 f32")
attempt("finish")
for words in ("print", "print tmm9 f32", "print tmm0 bf61", "frob"):
    attempt("tile " + words)
end
END
  has out 'not running under the emulator'
  has out 'not configured'
  has out 'Name a tile'
  has out 'only tmm0 to tmm7'
  has out "bf61"
  has out 'Undefined tile command: "frob"'
}

test_a_real_fault_stops_once_at_its_line() {
  session shapes <<<$'run\ntile config\ncontinue'
  has out "$(line multiply): #UD"
  stops multiply
  has out 'tmm2  8x64 bytes'
  count 1 'received signal SIGILL'
  has out 'terminated with signal SIGILL'

  session guard <<<$'run\ntile config\ncontinue\nrun lifted\ncontinue'
  stops 'page fault' 'page fault'
  has out 'start_row 5'
  count 2 'received signal SIGSEGV'
  has out 'terminated with signal SIGSEGV'
  has out "done with 'lifted'"
}

test_a_watchpoint_shows_the_store_that_wrote() {
  session '' <<<$'break te_step\nrun\nwatch c[3][5]\ncontinue\nbacktrace'
  has out 'New value = -384'
  grep -q "in te_step (steps=10) at .*debuggee.c:$(line store)" out || fail "$(cat out)"
  has out ' in main ('
}

test_findings_are_shown_as_they_happen() {
  need_gdb
  build k_tail mistakes/k_tail.c -O0
  printf 'break k_tail.c:%s\nrun\necho stopped\\n\nkill\n' "$(line_of mistakes/k_tail.c _tile_stored)" >commands
  expect 1 tileemu exec --check --gdb-command 'gdb -nx -batch -x commands >&2' -- ./k_tail
  [ "$(grep -o 'nan-times-zero\]\|^stopped' err | paste -sd,)" = 'nan-times-zero],stopped' ] || fail "$(cat err)"
}

test_plain_gdb_reads_its_commands_from_standard_input() {
  need_gdb
  build debuggee $SOURCE
  HOME=$PWD tileemu exec --gdb -- ./debuggee >out 2>err <<<$'run\nquit'
  has out 'exited normally'
  lacks err 'No symbol'
  HOME=$PWD tileemu exec --gdb -- ./debuggee >out 2>err <<<quit
  expect 127 tileemu exec --gdb-command no-such-gdb -- ./debuggee
  has err no-such-gdb
  expect 2 tileemu exec --gdb-command '' -- ./debuggee
}

own_faults_stop_once() {
  session null <<END
run
continue
break debuggee.c:$(line 'before the store')
run
next
next
continue
delete
break debuggee.c:$(line 'before UD2')
run undefined
next
next
next
run sent
backtrace
continue
END
  stops 'null store' 'before the store' 'null store' 'null store' 'before UD2' UD2 UD2
  count 2 'received signal SIGSEGV'
  count 2 'terminated with signal SIGSEGV'
  count 1 'received signal SIGILL'
  count 1 'terminated with signal SIGILL'
  count 1 'received signal SIGSYS'
  count 1 'terminated with signal SIGSYS'
  grep -q "in go_wrong .*debuggee.c:$(line send)" out || fail "$(cat out)"
}
test_the_programs_own_faults_stop_once() { both_ways own_faults_stop_once; }

test_a_fault_at_a_breakpoint() {
  session shapes <<END
break debuggee.c:$(line multiply) if steps == 1
run
continue
continue
END
  stops multiply multiply
  count 1 'received signal SIGILL'
  has out 'terminated with signal SIGILL'
}

handlers() {
  session caught <<END
break leave_handler
run
call te_step(2)
continue
backtrace
continue
break lift_guard
run lifted
continue
next
step
continue
END
  has out '<signal handler called>'
  grep -q " go_wrong .*debuggee.c:$(line 'null store')" out || fail "$(cat out)"
  has out 'caught signal 11'
  has out ' 22 tile multiplies'
  [ "$(grep -c '^\(0x.* in \)\?page_fault (' out)" = 2 ] || fail "$(cat out)"
  has out "done with 'lifted'"
}
test_in_and_out_of_the_programs_handler() { both_ways handlers; }

test_handle_applies_to_the_programs_signals_alone() {
  session caught <<<$'handle SIGSEGV noprint\nrun\nhandle SIGSEGV SIGILL SIGSYS print\nrun\nhandle SIGILL nopass\nrun calls'
  count 1 'received signal'
  count 2 'caught signal 11'
  has out "done with 'calls'"
}

# The other program has other addresses.
other_program() { OPTIMIZE=-Os debuggee && cp "$DEBUGGEE" other; }

through_execve() {
  session exec <<END
break debuggee.c:$(line multiply)
ignore 1 9
run
next
backtrace
ignore 1 9
continue
tile print tmm0[0,0] s32
backtrace
delete
continue
run
END
  has out "loaded '$PWD/other'"
  count 2 'Breakpoint 1, te_step'
  has out '/* store */'
  count 2 ' in main ('
  has out '-3456'
  count 2 "done with ''"
  lacks out SIG
}
test_breakpoints_carry_over_execve() { other_program && both_ways through_execve; }

test_following_children() {
  other_program
  debuggee
  debug -- /bin/sh -c './other spawn; true' <<END
set follow-fork-mode child
tcatch exec
run
break configure
continue
continue
backtrace
continue
END
  count 2 'hit Breakpoint 2'
  count 2 "loaded '$PWD/other'"
  has out "done with ''"
  session fork <<<$'set detach-on-fork off\nset follow-fork-mode child\nbreak work\nrun\nnext\nnext\ncontinue\ninferior 1\ncontinue'
  has out ' 1010 tile multiplies'
  count 2 'exited normally'
}

test_a_process_without_the_emulator_is_named() {
  [ "$(id -u)" = 0 ] || skip "only root can make a setuid program of another user's"
  other_program
  chown 1 other
  chmod u+s other
  session exec <<<run
  has out 'this process runs without the emulator'
}

# linked_with FLAG
linked_with() {
  echo 'int main(void) { return 0; }' >empty.c
  { $CC empty.c -o empty $1 && ./empty; } || skip "$CC $1 does not work here"
  other_program
  LINK=$1 both_ways through_execve
}
test_static() { linked_with -static; }
test_static_pie() { linked_with -static-pie; }
test_musl() { need musl-gcc && CC=musl-gcc linked_with -pie; }

go_session() {
  debug -- ./built <<END
tbreak dot_amd64.s:$(grep -n tdpbssd goroutines/dot_amd64.s | cut -d: -f1)
run
next
tile config
backtrace
continue
END
  has out '// tilestored'
  has out 'tmm2  1x4 bytes'
  has out ' in main.work ('
  has out 'exited normally'
  has out ' 1600 tile multiplies'
}

test_go() {
  need_feature ZYDIS
  need go
  cp -R "$TOP_SRCDIR/tests/exec/programs/goroutines" .
  (cd goroutines && GOCACHE=$SCRATCH/go GOFLAGS=-buildvcs=false GOPROXY=off go build -o ../built)
  both_ways go_session
}

test_a_kernel_that_keeps_the_loaders_auxiliary_vector() {
  $CC "$TOP_SRCDIR/tests/debug/no_checkpoints.c" -o no_checkpoints
  ./no_checkpoints true || skip "there is no seccomp"
  other_program
  UNDER=./no_checkpoints through_execve
  UNDER=./no_checkpoints session abort <<<$'break main\nrun\ninfo auxv\nprint/x (long) &_start\ncontinue\nbacktrace'
  grep -q "AT_ENTRY" out && lacks <(grep AT_ENTRY out) "$(sed -n 's/^\$1 = //p' out)"
  grep -q "in go_wrong .*debuggee.c:$(line abort)" out || fail "$(cat out)"
}

test_attaching() {
  need_gdb
  debuggee
  mkfifo input
  tileemu exec -- sh -c 'echo $$; exec "$0" wait' "$DEBUGGEE" <input >said 2>&1 &
  exec 5>input
  until grep -qs waiting said; do sleep 0.05 && kill -0 $!; done
  GDB_FLAGS="-p $(head -n 1 said)"
  gdb -nx -batch $GDB_FLAGS </dev/null 2>&1 | grep -q detached || skip "gdb may not attach here"
  session '' <<<$'backtrace\ntile print tmm0[0,0] s32'
  grep -q "in wait_for_input .*debuggee.c:$(line wait)" out || fail "$(cat out)"
  has out -3840
  session '' <<<$'shell echo >input\nbreak te_step\ncontinue\ncontinue\ncontinue'
  count 1 'Breakpoint 1, te_step'
  count 1 'received signal'
  has out '/* null store */'
  wait $! || [ $? = 139 ]
}

test_a_core_dump() {
  need_gdb
  debuggee
  [[ $(</proc/sys/kernel/core_pattern) = core* ]] && ulimit -S -c unlimited || skip "cores are not dumped here"
  export ASAN_OPTIONS=${ASAN_OPTIONS:-}:disable_coredump=0 # or a sanitized tileemu would lower that limit
  expect 132 tileemu exec -- "$DEBUGGEE" shapes
  mv core* fault
  gdb -nx -batch "$DEBUGGEE" fault >out 2>&1
  stops multiply
  expect 134 tileemu exec -- "$DEBUGGEE" abort
  mv core* aborted
  GDB_FLAGS='-c aborted' session '' <<<$'backtrace\ntile print tmm0[0,0] s32'
  grep -q "in go_wrong .*debuggee.c:$(line abort)" out || fail "$(cat out)"
  has out -3840
}

test_gdb_as_the_program_is_not_silent() {
  need_feature ZYDIS
  need_gdb
  expect 0 timeout -s KILL 60 "$TILEEMU" exec -- gdb -nx -batch -ex run /bin/true
  has err 'without the emulator'
}

test_all_code_translated() {
  session shapes --host avx2 <<<$'run\ntile config'
  has out 'at no breakpoint'
  stops multiply
}

run_tests "$@"
