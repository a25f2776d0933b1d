#!/bin/bash
# `exec --check`: each program in tests/check/mistakes is reported at its line, and its mended twin is not.
. "$(dirname "$0")/lib.sh"

test_tile_use_without_permission() {
  mistake no_permission 1 'SIGILL on Linux' 'ARCH_REQ_XCOMP_PERM /* 0x1023 */, 18)'
  silent --disable no-permission -- ./buggy
}

test_dropped_stores_to_the_configuration() {
  need gcc
  CC=gcc # Clang keeps the stores
  twins dropped_config
  silent -- ./mended
  checked 139 -- ./buggy
  has err "$(at mistakes/dropped_config.c 'faults here'): #GP"
  has err '5a 5a'
  if [ "$($CC -dumpversion | cut -d. -f1)" -le 13 ]; then has err 'GCC 12'; fi
}

test_another_library_changes_or_releases_the_configuration() {
  build libother.so mistakes/other_library.c -shared -fPIC
  twins foreign_config -L. -lother "-Wl,-rpath,$PWD"
  silent -- ./mended
  silent -- ./mended release
  checked 1 -- ./buggy
  only_finding mistakes/foreign_config.c
  has err 'replaced by another module, libother.so ('
  has err "$(at mistakes/other_library.c 'replaced here'))"
  checked 132 -- ./buggy release
  only_finding mistakes/foreign_config.c
  has err "$(at mistakes/other_library.c 'released here'))"
}

test_threads_race_on_one_configuration() {
  mistake config_race 139 'thread 1 loaded a configuration with rows = 0 and colsb = 64 for tmm1' 'thread 2 also'
}

test_a_small_tail_under_the_full_configuration() {
  mistake small_tail 1 'row 5 reads 64 bytes at offset 1344 of the 1344-byte heap block' 'allocated at' \
    "$(at mistakes/small_tail.c 'allocated here');"
}

test_a_freed_block() {
  mistake freed_block 1 'freed at' "$(at mistakes/freed_block.c 'if (!MENDED) free');"
}

test_garbage_in_the_k_tail() {
  mistake k_tail 1 'a NaN met a zero that pads B' 'A[3,25] in tmm1, from [0x' "$(at mistakes/k_tail.c '_tile_loadd(1');"
  has out 'c[3][0] = nan'
}

test_a_spill_reloaded_with_stride_zero() {
  mistake zero_stride 1 'stored with stride 64' "$(at mistakes/zero_stride.c '_tile_stored(0') and is loaded with stride 0"
}

test_a_small_alternate_stack() { mistake small_altstack 1 '8192 bytes' 'needs 11952'; }
test_an_integer_sum_that_wraps() { mistake long_sum 1 '2147385600 plus products of 4161600'; }
test_a_result_lost_to_ldtilecfg() { mistake reconfigured_tail 1 'ldtilecfg destroys tmm0'; }
test_a_tile_that_was_never_loaded() { mistake wrong_tile 1 'tmm2 is used as B'; }

test_an_unrolled_line_is_one_finding() {
  mistake element_stride 1 'stored with stride 16' '(4 times)'
  checked 1 -- sh -c './buggy; ./buggy; true'
  json report.json '[.findings[].count] == [8]'
  [ "$(grep -c warning: err)" = 1 ]
  has err '(8 times)'
}

test_a_finding_is_shown_before_the_program_ends() {
  build buggy mistakes/small_tail.c
  checked 1 -- sh -c './buggy; cp err so_far'
  has so_far "$(at mistakes/small_tail.c finding:): warning: "
}

test_wasted_work_is_in_the_statistics() {
  local stored loaded
  stored=$(line_of mistakes/wasted_work.c 'spilled here') loaded=$(line_of mistakes/wasted_work.c 'reloaded here')
  twins wasted_work
  silent -- ./buggy
  grep -q 'redundant ldtilecfg  *9 ' err
  grep -q 'spilled tiles  *9 ' err
  json report.json "[.amx.spills.by_site[] | [.store.line, .load.line]] | unique == [[$stored, $loaded]]"
  silent -- ./mended
  lacks err redundant
  lacks err spilled
}

test_gemm_is_silent() {
  build gemm ../exec/programs/gemm.c -march=x86-64-v3
  silent -- ./gemm bf16 128
  has out correct
  silent -- ./gemm int8 128
  lacks err allocator
}

test_findings_can_be_left_out_and_the_programs_status_comes_first() {
  build buggy mistakes/small_tail.c
  silent --disable out-of-bounds -- ./buggy
  silent --suppress "$(at mistakes/small_tail.c finding:)" -- ./buggy
  silent --suppress out-of-bounds:main -- ./buggy
  checked 1 --suppress zero-stride:main -- ./buggy
  checked 7 -- sh -c './buggy; exit 7'
  expect 0 tileemu exec -- ./buggy
  lacks err warning
}

test_suppressed_findings_take_no_room() {
  {
    printf '#include "amx.h"\nstatic uint8_t m[1024];\n__attribute__((noinline)) static void known(void) {\n'
    printf '_tile_stored(0, m, 4);\n%.0s' {1..300}
    printf '}\nint main(int argc, char **argv) {\nrequest_amx();\nconst tile_config c = uniform_config(2, 64);\n'
    printf 'LOAD_CONFIG(c);\nknown();\nif (argc > 1) _tile_stored(0, m, 8);\n}\n'
  } >many.c
  PROGRAMS=. build many many.c -I"$PROGRAMS/mistakes"
  silent --suppress known -- ./many
  checked 1 --suppress known -- ./many wrong
  json report.json '[.findings[] | [.code, .line]] == [["overlapping-store", 310]] and .findings_dropped == 0'
}

heap() {
  [ -x "$SCRATCH/heap" ] || build "$SCRATCH/heap" programs/heap.c
  checked "$1" -- "$SCRATCH/heap" "$2"
}

test_every_allocator_is_known_to_the_byte() {
  heap 0 fits
  heap 1 short
  json report.json '[.findings[] | .code == "out-of-bounds" and (.message | test("^row 15 .*heap.c:"))] | length == 8 and all'
}

test_a_tile_that_starts_past_the_end() {
  heap 1 past
  has err 'row 0 reads 64 bytes at offset 1088 of the 1024-byte heap block'
}

test_a_tile_that_starts_before_the_block() {
  heap 1 before
  has err 'row 0 reads 64 bytes at offset -4 of the 1024-byte heap block'
  has err 'offset -16 of the 1048576-byte heap block'
}

test_the_allocator_behaves_as_it_did() {
  heap 1 refusals
  has err 'offset 961 of the 1024-byte'
  heap 134 double-free
  has err 'double free'
  heap 0 remapped
}

test_threads_forks_and_signals_round_the_heap() {
  heap 1 threads
  json report.json '[.findings[].count] == [80]'
  heap 0 signals
}

test_fork_handlers_of_a_library_may_allocate() {
  build libhandlers.so programs/fork_handlers.c -shared -fPIC
  build heap programs/heap.c -Wl,--no-as-needed -L. -lhandlers "-Wl,-rpath,$PWD"
  checked 1 -- ./heap threads
}

test_heap_blocks_are_known_in_a_cleared_environment() {
  build buggy mistakes/small_tail.c
  checked 1 -- env -i /bin/sh -c ./buggy
  only_finding mistakes/small_tail.c
}

test_a_vector_is_placed_where_it_was_declared() {
  need g++
  local flags
  for flags in -O2 '-O0 -DALIGNMENT=64'; do
    CC=g++ build buggy programs/vector.cc -std=c++17 $flags
    checked 1 -- ./buggy
    only_finding programs/vector.cc
    has err "$(at programs/vector.cc 'allocated here');"
    json report.json ".findings[0].message | contains(\"$(at programs/vector.cc 'allocated here');\")"
  done
}

test_another_allocator_is_left_alone_and_said_so() {
  build libown.so programs/own_malloc.c -shared -fPIC -fno-builtin
  build linked mistakes/small_tail.c "$PROGRAMS/programs/own_malloc.c" -fno-builtin
  build loaded mistakes/small_tail.c -L. -lown "-Wl,-rpath,$PWD"
  for program in ./linked ./loaded; do
    silent -- $program
    has err 'not checked against heap blocks'
  done
}

test_a_recording_can_be_checked_later() {
  build buggy mistakes/k_tail.c
  tileemu exec --record run.bin -- ./buggy
  expect 1 tileemu run --check --json report.json run.bin
  only_finding mistakes/k_tail.c
}

run_tests "$@"
