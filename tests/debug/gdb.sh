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

# session ARGUMENT [OPTION...] <COMMANDS: gdb's output and the emulator's are in `out`. The program is built
# with the flag in OPTIMIZE.
session() {
  local program=$SCRATCH/debuggee${OPTIMIZE:=-O0}
  [ -f "$SCRATCH/gdb-works" ] || need_gdb
  [ -x "$program" ] || build "$program" $SOURCE "$OPTIMIZE"
  cat >commands
  timeout -s KILL 60 "$TILEEMU" exec "${@:2}" --gdb-command 'gdb -nx -batch -x commands' -- "$program" "$1" \
    >out 2>&1 </dev/null || fail "gdb failed: $(cat out)"
  lacks out Exception
}

line() { line_of $SOURCE "/* $1 */"; }

# stops MARK...: the lines with these marks are all that gdb showed, in this order, leaving out unmarked ones.
stops() {
  local IFS=,
  [ "$(sed -n 's|^[0-9]*\t.*/\* \(.*\) \*/$|\1|p' out | paste -sd,)" = "$*" ] || fail "not $*: $(cat out)"
}

count() { [ "$(grep -cF -- "$2" out)" = "$1" ] || fail "not $1 of '$2': $(cat out)"; }

test_emulation_does_not_stop_the_program() {
  local name
  for name in threads fork generated "it's two words"; do
    session "$name" <<<run
    has out "done with '$name'"
    has out 'status 0'
    has out 'exited normally'
    lacks out SIG
  done
  has out ' 10 tile multiplies'
}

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

test_stepping_over_cpuid_and_running_again() {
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

run_tests "$@"
