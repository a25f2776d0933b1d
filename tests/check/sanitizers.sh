#!/bin/bash
# `exec --check` with the sanitizers, which do not see tile rows by themselves.
. "$(dirname "$0")/lib.sh"
unset ASAN_OPTIONS LSAN_OPTIONS MSAN_OPTIONS TSAN_OPTIONS UBSAN_OPTIONS

# need_sanitizer NAME [COMPILER...]: sets CC to the first that can use it. Some do not start with some kernels'
# address layouts, nor does the leak check under a tracer.
need_sanitizer() {
  local compilers=("${@:2}")
  [ $# -gt 1 ] || compilers=("$CC")
  for CC in "${compilers[@]}"; do
    echo 'int main(void) { return 0; }' | $CC "-fsanitize=$1" -x c - -o empty 2>/dev/null && ./empty && ./empty && return
  done
  skip "-fsanitize=$1 does not work here"
}

sanitized() {
  need_sanitizer "$@"
  build sanitized programs/sanitized.c -O1 "-fsanitize=$1"
}

test_what_asan_does_not_see() {
  local name
  need_sanitizer address
  for name in small_tail freed_block; do
    twins $name -fsanitize=address
    ASAN_OPTIONS=detect_leaks=0 expect 0 tileemu exec -- ./buggy
    ASAN_OPTIONS=detect_leaks=0 silent -- ./mended
    ASAN_OPTIONS=detect_leaks=0 checked 1 -- ./buggy
    only_finding mistakes/$name.c
  done
}

# The leak check is on, and sets up a small signal stack of its own at each exit.
test_red_zones() {
  sanitized address
  finds sanitized sized_array out-of-bounds 'from its byte 63, row 15 writes' 'the red zone of a stack variable'
  finds sanitized poisoned_pool out-of-bounds 'from its byte 56, row 13 reads' 'the program has poisoned'
  finds sanitized past_a_global out-of-bounds 'from its byte 0, row 0 reads' 'the red zone of a static variable'
  silent --permission strict -- ./sanitized past_a_global mended
}

test_ubsan_keeps_the_heap_checks() {
  need_sanitizer undefined
  build buggy mistakes/small_tail.c -fsanitize=undefined
  checked 1 -- ./buggy
  only_finding mistakes/small_tail.c
  has err "$(at mistakes/small_tail.c 'allocated here');"
}

test_msan_shadow_is_read_and_written() {
  export MSAN_OPTIONS=exitcode=66:symbolize=0
  sanitized memory clang-22 clang
  finds sanitized half_filled uninitialized 'bytes 0-63 of row 0' "offset 128 of the 3072-byte stack variable 'wide'"
  silent -- ./sanitized unused_row mended
  checked 66 -- ./sanitized unused_row
  has err use-of-uninitialized-value
}

races() {
  local name
  sanitized thread "$@"
  for name in two_tiles ordinary_read; do
    silent -- ./sanitized $name mended
    checked 66 -- ./sanitized $name
    has err 'ThreadSanitizer: data race'
    if grep -q 'sanitized\.c:' err; then # Clang's needs llvm-symbolizer for lines
      has err "sanitized.c:$(wrong_line sanitized.c $name)"
      has err "$(at programs/sanitized.c 'the first store')"
    fi
  done
  silent -- ./sanitized between_the_rows
  json report.json 'all(.gaps[]; .code != "races-unchecked")'
  silent --disable data-race -- ./sanitized two_tiles
}

test_tsan_sees_tile_rows() { races; }
test_tsan_that_is_linked_statically() { races clang-22 clang; }

run_tests "$@"
