#!/bin/bash
# `exec --check` beyond the bounds of heap blocks: variables, unwritten memory, small stacks, and what it says
# that it could not check.
. "$(dirname "$0")/lib.sh"

# program NAME: links ./NAME to one build of programs/NAME.c for the whole script.
program() {
  [ -x "$SCRATCH/$1" ] || build "$SCRATCH/$1" "programs/$1.c" -ldl
  ln -s "$SCRATCH/$1" .
}

test_a_stack_array_is_named_before_the_crash() {
  twins stack_rows -fno-stack-protector
  silent -- ./mended
  checked 139 -- ./buggy
  only_finding mistakes/stack_rows.c
  has err "row 12 writes 64 bytes at offset 768 of the 768-byte stack variable 'tail'"
}

test_static_and_thread_local_variables() {
  program variables
  finds variables global out-of-bounds "row 15 reads 64 bytes at offset 961 of the 1024-byte static variable 'weights'"
  finds variables constant out-of-bounds "offset -1 of the 1024-byte static variable '" "table'; that is before its start"
  finds variables thread_local_array out-of-bounds "offset 1985 of the 2048-byte thread-local variable 'panel'" '(2 times)'
  echo 'unsigned char table[1024] = {1};' | $CC -shared -fPIC -s -x c - -o libtable.so
  finds variables library out-of-bounds "static variable 'table'"
}

stack_variables() {
  local name
  for name in caller aligned scopes fiber; do
    finds variables $name out-of-bounds "offset 961 of the 1024-byte stack variable 'packed' in the frame of '${name/fiber/caller}'"
  done
}

test_variables_in_the_frames_of_callers() {
  program variables
  stack_variables
  finds variables sized out-of-bounds "-byte stack frame of 'sized'; that runs past its end"
}

test_variables_without_optimisation() {
  build variables programs/variables.c -ldl -O0 -gdwarf-4 -static-libgcc -no-pie
  stack_variables
}

test_variables_as_clang_describes_them() {
  need clang-22
  CC=clang-22 build variables programs/variables.c -ldl
  stack_variables
  finds variables thread_local_array out-of-bounds "variable 'panel'"
  silent -- ./variables members
  has_gap bounds-unchecked "2 times, .*members"
}

# has_gap CODE TEXT: in the JSON, and printed.
has_gap() {
  json report.json "any(.gaps[]; .code == \"$1\" and (.message | test(\"$2\")))"
  grep -q "$2" err || fail "not printed: $2"
}

test_the_report_says_what_was_not_checked() {
  program variables
  silent -- ./variables global mended
  json report.json '.gaps == []'
  silent -- ./variables unchecked
  has_gap bounds-unchecked "3 times, first at .*$(at programs/variables.c 'in a mapping'), .*mmap"
  has_gap bounds-unchecked "2 times, first at .*$(at programs/variables.c 'of no fixed size'), .*stack memory"
  has_gap unwritten-unchecked "1 time, first at .*$(at programs/variables.c 'from the stack'), "
  silent -q -- ./variables unchecked
  [ ! -s err ]
  json report.json '.gaps | length == 3'
  silent -- ./variables members
  has_gap bounds-unchecked "2 times, first at .*$(at programs/variables.c 'into the next member'), .*members"
  silent -- ./variables thread_local_array mended
  has_gap races-unchecked 'fsanitize=thread'
  need strip
  strip -o stripped variables
  silent -- ./stripped constant
  has_gap bounds-unchecked 'no symbol'
  silent -- ./stripped caller
  has_gap bounds-unchecked 'build with -g'
}

test_gaps_between_packed_rows() {
  mistake scratch_pitch 1 'bytes 0-31 of row 1 were never written, at offset 64 of the 1536-byte heap block' \
    "$(at mistakes/scratch_pitch.c 'allocated here'); they become A[1,0] in tmm1" "$(at mistakes/scratch_pitch.c _tile_dp);"
  silent --disable uninitialized -- ./buggy
  MALLOC_PERTURB_=255 silent -- ./buggy
  has_gap unwritten-unchecked 'without the marker'
}

test_garbage_that_reaches_a_stored_result() {
  program unwritten
  finds unwritten float_tail uninitialized 'bytes 40-63 of row 0' 'A[0,20]' 'would not cancel a NaN'
  finds unwritten one_element uninitialized 'bytes 42-43 of row 3' 'A[3,21]'
  finds unwritten skipped_row uninitialized 'bytes 0-63 of row 7'
  finds unwritten short_b uninitialized 'bytes 0-63 of row 15' 'B[60,0] in tmm2'
  finds unwritten whole_tile uninitialized 'B[0,0]'
  finds unwritten accumulator uninitialized 'C[0,0] in tmm0' 'clear the accumulator'
  finds unwritten copied uninitialized "static variable '" 'A[0,33]'
  finds unwritten grown uninitialized 'bytes 4-19 of row 0'
  finds unwritten last_step uninitialized 'A[0,0]'
  silent -- ./unwritten unpadded mended
  checked 1 -- ./unwritten unpadded
  json report.json '[.findings[].message | capture("become (?<e>[^ ]*)").e] == ["A[0,40]", "B[40,0]"]'
}

test_a_tail_of_less_than_a_dword() {
  program unwritten
  finds unwritten ragged_a uninitialized 'bytes 61-63 of row 0' 'A[0,61]'
  finds unwritten ragged_b uninitialized 'bytes 2-3 of row 15' 'B[62,0]'
  silent -- ./unwritten one_byte
  has_gap unwritten-unchecked 'were data or had never been written'
  silent -- ./unwritten one_byte mended
  json report.json '.gaps == []'
  silent -- ./unwritten lookalikes
  has_gap unwritten-unchecked 'were data or had never been written'
}

test_unused_rows_may_run_into_the_next_part_of_a_pool() {
  program unwritten
  finds unwritten pooled uninitialized 'bytes 0-63 of row 5'
  silent -- ./unwritten pooled mended
  has_gap unwritten-unchecked 'go unused'
}

test_garbage_that_real_kernels_have() {
  local name
  program unwritten
  for name in unused_rows unused_columns unused_corner unused_tile interrupted_tile sliding_window; do
    silent -- ./unwritten $name
    has_gap unwritten-unchecked 'go unused'
  done
  for name in integer_tail never_stored; do
    silent -- ./unwritten $name
    json report.json '.gaps == []'
  done
}

test_a_probe_may_multiply_empty_tiles() {
  program unwritten
  silent -- ./unwritten probe
  finds unwritten stored_probe uninitialized 'tmm1 is used as A'
}

test_a_fiber_with_a_small_stack() {
  mistake fiber_signal 1 'of the 8192-byte stack' "$(at mistakes/fiber_signal.c 'made here');"
  has out damaged
}

test_stacks_that_are_switched_to_by_hand() {
  program small_stacks
  finds small_stacks heap_block small-stack 'of the 8192-byte heap block' "$(at programs/small_stacks.c 'allocated here');"
  STATUS=139 finds small_stacks guarded small-stack 'are left of the stack;'
  silent -- ./small_stacks on_alternate_stack
  silent -- ./small_stacks without_tile_data
}

run_tests "$@"
