#!/bin/bash
# `tileemu debug`: scripts on small traces whose values can be worked out by eye, a terminal, and a recording.
. "$(dirname "$0")/../lib/lib.sh"

# debug TRACE COMMAND...
debug() {
  printf '%s\n' "${@:2}" >script
  expect 0 tileemu debug "$1" -x script
}

# in_order FILE TEXT...: each text is on a later line than the one before.
in_order() {
  local text at=0 next
  for text in "${@:2}"; do
    next=$(tail -n +$((at + 1)) "$1" | grep -nF -m1 -- "$text" | cut -d: -f1)
    [ -n "$next" ] || fail "$1 lacks '$text' after line $at:"$'\n'"$(head -n 80 "$1")"
    at=$((at + next))
  done
}

# C (2x2) += A (2x4) * B (4x2), three times. The logical B is 1 2 / 3 4 / 5 6 / 7 8.
amx() {
  cat >amx.tasm <<'EOF'
.tilecfg cfg tmm0=2x8 tmm1=2x8 tmm2=2x8
.buffer a bf16 2x4 = { 1 2 3 4  0.5 0 -1 0 }
.buffer b bf16 2x4 = { 1 3 2 4  5 7 6 8 }
.buffer c f32 2x2
ldtilecfg [cfg]
tileloadd tmm1, [a], 8
tileloadd tmm2, [b], 8
.for i, 0, 3
  tdpbf16ps tmm0, tmm1, tmm2
.end
tilestored [c], 8, tmm0
.expect c f32 = { 150 180 -13.5 -15 }
tilerelease
EOF
}

# Two threads take turns, each with its own memory at one address, as in a recording.
threads() {
  cat >threads.tasm <<'EOF'
.memory open
.tilecfg cfg tmm0=1x4
.for t, 1, 3
  .thread t
  ldtilecfg [cfg]
.end
.thread 1
.write [0x7000000] u32 = { 11 }
tileloadd tmm0, [0x7000000], 4
.thread 2
.write [0x7000000] u32 = { 22 }
tileloadd tmm0, [0x7000000], 4
tilestored [0x7000100], 4, tmm0
.exit
.thread 1
tilezero tmm0
EOF
}

test_stepping_both_ways() {
  amx
  debug amx.tasm frame 'step 4' 'print tmm0 f32' s 'p tmm0[0,1]' 'reverse-step 2' 'p tmm0[0,1]' 'rs 99' rs 'goto end'
  in_order out 'amx.tasm:5: before #1 ldtilecfg [cfg]' 'amx.tasm:9: before #5 tdpbf16ps' 'tmm0: 2x2 f32' \
    '0 |   50   60' '1 | -4.5   -5' 'tmm0[0,1] = 120 (0x42f00000)' 'before #4' 'tmm0[0,1] = 0 ' 'before #1' \
    'Already at the start' 'End of the trace, after 8 instructions. Expectations: 1 passed, 0 failed.'
  [ ! -s err ]
}

test_commands_from_a_pipe_or_options() {
  amx
  expect 0 tileemu debug amx.tasm <<<$'# a comment\n\nstep\nquit\nstep'
  has out 'before #2'
  lacks out 'before #3'
  expect 0 tileemu debug - -e step -e step <amx.tasm
  has out 'before #3'
  expect 0 tileemu debug amx.tasm -e step -i <<<step
  has out 'before #3'
  tileemu asm amx.tasm -o amx.bin
  expect 0 tileemu debug amx.bin -e 'break 11' -e continue
  has out 'amx.tasm:11: before #7'
}

test_printing() {
  amx
  debug amx.tasm 'goto 8' 'print tmm2' 'print tmm2 bf16 vnni' 'print/x tmm1[0,0:2]' 'p tmm1 u8' 'p c' 'x/3xh [a + 2]' \
    'x/2 c+8' 'p a[1,0]' 'p [b + 2] bf16 2x1 pitch=8' 'info tiles' 'info buffers'
  in_order out 'tmm2: 2x4 bf16, B of #' '0 | 1 3 2 4' 'tmm2: 4x2 bf16' '0 | 1 2' '1 | 3 4' '2 | 5 6' '3 | 7 8' \
    '0x3f80 0x4000' '0 | 128  63   0  64  64  64 128  64' '1 | -13.5   -15' '0x4000 0x4040 0x4080' '-13.5   -15' \
    'a[1,0] = 0.5 (0x3f00)' '0 | 3' '1 | 7' 'configured at amx.tasm:5' 'tmm1  2x8 bytes of bf16, A of' 'c  f32 2x2 at 0x'
}

test_breakpoints() {
  amx
  debug amx.tasm 'break tdpbf16ps' c c 'ignore 1 1' 'b amx.tasm:10' c 'p tmm0[0,0]' rc rc 'disable 1' rc 'tbreak count 3' c \
    'info b' delete run
  in_order out 'before #4' 'before #5' 'Breakpoint 2, amx.tasm:11' 'amx.tasm:11: before #7' 'tmm0[0,0] = 150' 'before #6' \
    'before #5' 'Start of the trace' 'Temporary breakpoint 3' 'before #3' 'Breakpoint 1, tdpbf16ps: hit 5 times, disabled' \
    'End of the trace'
  lacks out 'breakpoint 3, #3: hit'
}

test_watchpoints() {
  amx
  debug amx.tasm 'watch tmm0[1,0]' c c rc 'p tmm0[1,0]' d 'watch c[0,1]' c 'goto end' rc
  in_order out 'tmm0[1,0] changed from 0 (0x00000000) to -4.5' 'after #4' 'changed from -4.5 (0xc0900000) to -9' 'after #5' \
    'is about to change from -4.5' 'before #5' 'tmm0[1,0] = -4.5' 'c[0,1] changed from 0 (0x00000000) to 180' 'after #7' \
    'c[0,1] is about to change' 'before #7'
}

test_a_released_tile_is_watched_in_the_type_that_it_had() {
  amx
  echo tilerelease >>amx.tasm
  debug amx.tasm 'goto end' 'watch tmm0[1,0]' rc rc
  has out 'about to change from -9 (0xc1100000) to -13.5'
}

test_a_watchpoint_is_found_far_back() {
  printf '%s\n' '.tilecfg cfg tmm0=1x4 tmm1=1x4' '.buffer m u32 1 = { 9 }' 'ldtilecfg [cfg]' '.for i, 0, 300' 'tilezero tmm1' '.end' \
    'tileloadd tmm0, [m], 4' '.for i, 0, 700' 'tilezero tmm1' '.end' >far.tasm
  debug far.tasm 'goto end' 'watch tmm0' rc rc
  in_order out 'about to change from 0 (0x00000000) to 9' 'before #302' 'Start of the trace'
}

test_faults_and_failed_expectations_stop_it() {
  printf '%s\n' '.fault ud' 'tilezero tmm0' '.buffer m u8 1' '.expect m u8 = { 1 }' 'tilerelease' 'tilezero tmm1' 'tilerelease' >bad.tasm
  debug bad.tasm c c c 'break fault' run 'info problems'
  in_order out 'bad.tasm:4: expectation failed' 'before #2' 'bad.tasm:6: #UD' 'after #3' 'End of the trace' 'Breakpoint 1, fault' \
    'bad.tasm:2: #UD' 'after #1' 'After #3: bad.tasm:6: #UD'
}

test_the_first_nan_and_its_finding() {
  local trace=$TOP_SRCDIR/traces/amx_k_tail.tasm
  debug "$trace" 'break nan' continue 'explain tmm0[5,0]' 'explain tmm0[11,2]' d 'goto end' 'explain c[20,3]'
  # Row 5, column 217 of a 28x224 bf16 matrix is byte 2674.
  in_order out 'tmm0[5,0] became NaN, and so did 31 more' 'after #58 tdpbf16ps' \
    'At k = 25, a NaN in A times zero is NaN. It was loaded from a+2674 by' 'At k = 29, an infinity in A times zero is NaN' \
    'was last stored by' 'At k = 22, a NaN in A times zero'
  debug "$trace" 'break finding' continue
  in_order out '[nan-times-zero]' 'after #58'
  expect 0 tileemu debug --disable nan-times-zero "$trace" -e 'break finding' -e continue
  has out 'End of the trace'
}

test_explain_shows_each_rounding() {
  # 2^24 + 1 does not fit in an f32, and a denormal counts as zero.
  cat >round.tasm <<'EOF'
.tilecfg cfg tmm0=1x4 tmm1=1x8 tmm2=2x4
.buffer a bf16 4 = { 16777216 3 1 0x0001 }
.buffer b bf16 4 = { 1 1 1 1 }
ldtilecfg [cfg]
tileloadd tmm1, [a], 8
tileloadd tmm2, [b], 4
tdpbf16ps tmm0, tmm1, tmm2
EOF
  debug round.tasm c 'explain tmm0[0,0]' 'explain tmm1[0,2]'
  tr -s ' ' <out >tight
  in_order tight 'tmm0[0,0] = 16777220 (0x4b800002) comes from round.tasm:7' 'A, row 0 of tmm1 comes from round.tasm:5' \
    ' 1 3 1 3 odd 3 exact a+2 b+2' ' 2 1 1 1 even 16777216 -1 a+4 b+4' 'a denormal counts as zero' \
    'even + odd = 16777220 (0x4b800002), rounded by +1' 'tmm1[0,2] = 1 (0x3f80) was loaded from a+4 by round.tasm:5'
}

test_xe() {
  cat >xe.tasm <<'EOF'
.target bmg
.buffer a f16 1x32 = fill 2
.buffer b f16 14x32 = fill 0.5
.buffer c f32 1x16
.write [b + 3 * 64 + 5 * 2] f16 = { 4 }
.surface A [a] width=64 height=1 pitch=64
.surface B [b] width=64 height=14 pitch=64
.surface C [c] width=64 height=1 pitch=64
load2d.b16 r0, A, 0, 0, 1r16x1c
load2d.b16.transform r8, B, 0, 0, 16r16x1c
dpas.8x1 r16:f32, null, r8:f16, r0:f16
store2d.b32 C, 0, 0, 1r16x1c, r16
EOF
  debug xe.tasm 'watch r16[5]' 'break dpas' c 'p r8[3,5] vnni' c 'explain r16[5]' 'info registers' c 'explain c[4]' 'p tmm0'
  tr -s ' ' <out >tight
  in_order tight 'before #3 dpas' 'r8[3,5] = 4 ' 'r16[5] changed from 0 (0x00000000) to 21 ' ' 3 2 4 8 a+6 b+202' \
    ' 15 2 0 0 a+30 clipped' 'D = 21 (0x41a80000), exact' 'r8 16x16 f16, B of #3' 'c[4] = 14 (0x41600000) was last stored by xe.tasm:12'
  has err 'bmg has no tmm0'
  debug xe.tasm 'break load2d.trans' 'break load2d.TRANSFORM' 'break dpas.8x1' c c
  in_order out 'before #2 load2d.b16.transform' 'before #3 dpas'
  has err 'the trace has no load2d.trans'
}

test_registers_take_the_shape_of_their_own_multiply() {
  printf '%s\n' '.target bmg' '.buffer a f16 128' 'gather.b32.block r0, [a], count=64' '.set r8 u32 = { 1 }' \
    'dpas.8x8 r16:f32, null, r8:f16, r0:f16' 'prefetch2d.b16 [a] width=64 height=4 pitch=64, 0, 0, 1r16x1c' \
    '.set r8 u32 = { 2 }' 'dpas.8x8 r16:s32, null, r8:s8, r0:s8' >reuse.tasm
  debug reuse.tasm step 'info registers' step 'info registers'
  in_order out '8x16 f16, A of #2' 'before #3' 'f16, B of #2'
}

test_an_integer_product_has_no_negative_zero() {
  printf '%s\n' '.target bmg' '.set r0 s8 = { -1 }' 'dpas.8x1 r16:s32, null, r8:s8, r0:s8' >zero.tasm
  debug zero.tasm c 'explain r16[0]'
  tr -s ' ' <out >tight
  has tight ' 0 -1 0 0'
}

test_a_gather_is_traced_after_its_offsets_have_changed() {
  printf '%s\n' '.target bmg' '.buffer t u32 4 = { 10 11 12 13 }' '.set r0 s32 = { 12 4 }' 'gather.b32 r0, [t], r0:s32, lanes=2' >gather.tasm
  debug gather.tasm c 'explain r0[0]'
  has out 'r0[0] = 13 (0x0000000d) was loaded from t+12'
}

test_threads() {
  threads
  debug threads.tasm 'info threads' step 'thread 1' s 'p tmm0 u32' 'thread 2' 'p tmm0 u32' 'x/1uw 0x7000000' rs 'thread all' start \
    'break tileloadd thread 2' c d 'watch 0x7000100 u32' c 'thread 3'
  in_order out '* thread 1: 3 instructions, #1 to #6' 'thread 2: 3 instructions' 'Switching to thread 2' 'before #2' \
    'before #3 tileloadd' 'before #6 tilezero' 'tmm0[0,0] = 11' 'Thread 2 has finished' 'tmm0[0,0] = 22' '0x7000000: 22' \
    'before #5 tilestored' 'Breakpoint 1, tileloadd on thread 2' 'before #4' 'changed from 0 (0x00000000) to 22' 'after #5'
  has err 'there is no thread 3'
}

test_threads_come_back_after_their_end() {
  printf '%s\n' '.target bmg' '.memory open' '.for t, 1, 101' '.thread t' '.set r0 u32 = { 5 }' \
    'scatter.b32.block [0x7000000 + t * 4], r0, count=1' 'gather.b32.block r1, [0x7000000 + t * 4], count=1' .exit .end >many.tasm
  debug many.tasm c 'p r0[0]' rs 'p 0x7000000 u32 [99:101]' 'goto 180' 'p 0x7000000 u32 [90]'
  has err 'thread 100 has ended'
  in_order out 'before #200' '0 |   0   5' '(thread 90)' '[90] = 5 '
}

test_mistakes_get_an_answer_and_it_goes_on() {
  amx
  debug amx.tasm contineu 'break tdpbf16p' 'print tmm0' step 'print tmm0 f23' 'print tmm0[2,0] f32' 'info thraeds' 'break 99' 'x 0x10' \
    'step x' di 'explain tmm0' step
  in_order err "did you mean 'continue'" "did you mean 'tdpbf16ps'" 'tmm0 is not configured' "unknown type 'f23'" \
    'the rows go from 0 to 1' "did you mean 'threads'" 'no instruction comes from line 99' 'cannot access memory at 0x10' \
    "expected a count, not 'x'" "'di' could be" 'name one element'
  has out 'before #3'
}

test_wrong_calls_and_damaged_traces() {
  amx
  expect 2 tileemu debug missing.tasm
  has err missing.tasm
  expect 2 tileemu debug amx.tasm -x missing.script
  has err missing.script
  echo step | iconv -t UTF-16 >script
  expect 2 tileemu debug amx.tasm -x script
  has err 'script:1: this file is UTF-16'
  expect 2 tileemu debug - <amx.tasm
  printf '%s\n' tilerelease tilerelease '.buffer m u8 1' '.expect m u8 = { 1 2 }' >cut.tasm
  expect 2 tileemu debug cut.tasm -e continue -e rs
  has err 'cut.tasm:4:'
  has out 'before #2'
  TMPDIR=$PWD/nowhere expect 2 tileemu debug "$TOP_SRCDIR/traces/conformance/amx_gemm.tasm" -e continue
  has err 'nowhere: cannot keep a temporary file'
}

test_at_a_terminal() {
  need python3
  need_feature EDIT
  amx
  printf '%s\n' '.for i, 0, 1000000000' tilerelease '.end' >long.tasm
  echo leak:libedit >leaks # libedit never frees the names that EL_ADDFN gives it
  export LSAN_OPTIONS=suppressions=$PWD/leaks:fast_unwind_on_malloc=0
  XDG_STATE_HOME=$PWD HOME=$PWD python3 "$TOP_SRCDIR/tests/debug/terminal.py" ${EMULATOR:-} "$TILEEMU"
}

test_a_recording_of_a_threaded_program() {
  need_feature ZYDIS
  need_feature DW
  [ -z "${EMULATOR:-}" ] || skip "exec needs a native build"
  cp "$TOP_SRCDIR/tests/debug/two_threads.c" .
  $CC -g -O1 -I"$TOP_SRCDIR/tests/debug" -pthread -mamx-tile -mamx-int8 two_threads.c -o program
  tileemu exec --record run.bin -- ./program 2>/dev/null
  local line
  line=$(grep -n _tile_dpbssd two_threads.c | cut -d: -f1)
  debug run.bin "break two_threads.c:$line thread 2" c list step 'explain tmm0[0,0]' 'info threads'
  in_order out "two_threads.c:$line: before #" '_tile_dpbssd(0, 1, 2);' "=> $(printf %4d "$line")" 'The products are added to C' \
    'thread 1: ' 'thread 2: '
  tileemu exec --record again.bin -- ./program 2>/dev/null
  expect 0 tileemu diff run.bin again.bin
  tileemu exec --record other.bin -- ./program spoil 2>/dev/null
  expect 1 tileemu diff run.bin other.bin
  in_order out 'tileloadd tmm1' 'tmm1[2,3] as s8' 'first:  2 ' 'second: -7 '
}

test_a_script_as_other_editors_save_it() {
  amx
  printf '\xef\xbb\xbfstep\r# a comment\rstep\r\nstep' >script
  expect 0 tileemu debug amx.tasm -x script
  has out 'before #4'
}

run_tests "$@"
