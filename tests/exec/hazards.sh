#!/bin/bash
# exec against what real processes do: threads, fork, dlopen, generated code, signals and sanitizers.
. "$(dirname "$0")/lib.sh"

test_threads_have_their_own_tiles() {
  passes threads side_by_side 4000
  json report.json '.threads == 8 and .processes == 1'
}
test_a_thread_inherits_the_configuration_alone() { passes threads inheritance 2; }
test_more_threads_than_can_be_counted_at_once() { passes threads one_after_another 1500; }
test_a_thread_is_cancelled_in_a_kernel() { passes threads cancellation; }
test_the_main_thread_ends_first() { passes threads main_ends_first 1; }

test_fork_inherits_the_configuration_and_permission() {
  passes processes forking 2
  json report.json '.processes == 2'
}
test_every_exec_starts_afresh() { passes processes every_exec 6; }
test_a_failed_exec_changes_nothing() { passes processes failed_exec 1; }
test_exec_keeps_blocked_and_ignored_signals() { passes processes exec_keeps_signals 1; }
test_fork_beside_a_busy_thread() { passes processes fork_beside_threads; }
test_a_program_closes_every_file() { passes processes closes_every_file 3; }
test_a_child_of_vfork_is_traced() {
  program processes
  ./processes traced_after_vfork || skip "a child cannot be traced here"
  both_ways passes processes traced_after_vfork
}
test_a_traced_child_runs_its_own_program_again() { both_ways passes processes traced_runs_itself; }

test_a_deleted_program_cannot_run_itself_again() {
  program processes
  cp -L processes deleted
  run 125 -- ./deleted runs_its_deleted_self
  has err 'its file is gone'
}

test_valgrind_runs_without_the_emulator() {
  need valgrind
  valgrind -q --tool=none /bin/true || skip "valgrind does not work here"
  run 0 -- valgrind -q --tool=none /bin/true
  has err 'ran without the emulator'
}

test_libraries_are_loaded_and_unloaded() {
  compile plugin1.so plugin.c -shared -fPIC -DFACTOR=1
  compile plugin2.so plugin.c -shared -fPIC -DFACTOR=2
  passes loading in_turns 18
  json report.json '[.functions[] | select(.multiplies > 0).module | sub(".*/"; "")] | unique == ["plugin1.so", "plugin2.so"]'
  passes loading own_namespace 3
}

test_a_linked_library_runs_amx_before_main() {
  compile libplugin.so plugin.c -shared -fPIC
  compile detect detect.c -Wl,--no-as-needed ./libplugin.so
  passes detect only_configures 1
}

test_code_is_rewritten_in_place() { passes jit writable_and_executable 3600; }
test_code_lies_across_pages() { passes jit across_pages 7200; }
test_one_field_of_code_is_rewritten() { passes jit one_field 3600; }
test_code_is_writable_or_executable() { passes jit write_xor_execute 3600; }
test_code_is_written_through_another_view() { passes jit two_views 3600; }
test_code_is_mapped_anew() { passes jit mapped_anew 3600; }
test_code_is_moved() { passes jit moved 1800; }
test_a_mapping_of_code_grows() { passes jit grown 1200; }
test_code_is_added_beside_running_code() { passes jit beside_running_code; }
test_code_lies_in_a_large_reservation() { passes jit far_from_everything 600; }
test_generated_code_configures_the_tiles() { passes jit configures_itself 2; }

test_every_signal_is_blocked() { passes signals all_blocked 2; }
test_the_program_handles_sigill() { passes signals own_sigill_handler 9; }
test_a_blocked_sigill_waits() { passes signals sent_sigill_waits 2; }
test_handlers_start_unconfigured_and_nest() { passes signals nested 7; }
test_handlers_on_an_alternate_stack() { passes signals alternate_stack 7; }
test_a_handler_edits_the_saved_tiles() { passes signals state_in_frame 1; }
test_longjmp_keeps_the_tiles_of_the_handler() { passes signals long_jump 6; }
test_a_timer_interrupts_kernels() { passes signals timer_storm; }
test_a_handler_unwinds_through_a_kernel() { passes signals profiler; }
test_a_wait_has_its_own_mask() { passes signals waits_with_a_mask 3; }
test_a_handler_resets_itself() { passes signals one_shot 2; }
test_a_handler_forks() { passes signals fork_in_handler 1; }
test_a_stack_overflow_is_caught() { passes signals stack_overflow 1; }

test_a_load_resumes_at_its_row() { passes guard_pages load; }
test_a_store_resumes_at_its_row() { passes guard_pages store; }
test_the_gaps_between_rows_are_not_touched() { passes guard_pages gaps; }
test_a_load_resumes_after_sigbus() { passes guard_pages end_of_file; }
test_a_pointer_load_between_tile_instructions_resumes() {
  passes guard_pages pointer 8
  host_has avx2 || return 0
  run 0 --host avx2 -- ./guard_pages pointer
  multiplies 8
}

test_registers_flags_and_the_red_zone_are_kept() { passes registers general 300; }
test_ymm_registers_are_kept() {
  host_has avx || skip "the host has no AVX"
  passes registers ymm
}
test_zmm_and_mask_registers_are_kept() {
  host_has avx512bw || skip "the host has no AVX-512"
  passes registers zmm
}
test_mxcsr_is_kept_and_ignored() { passes registers mxcsr; }
test_segments_and_short_addresses() { passes registers addressing; }

# The gate saves as much of the vectors as the host has. Under QEMU the runtime works alone, and counts nothing.
test_registers_are_kept_on_older_hosts() {
  need qemu-x86_64-static
  program registers
  on() { expect 0 qemu-x86_64-static -cpu "$1" "$TOP_BUILDDIR/tileemu-loader" "" ./registers "$2"; }
  on Haswell ymm
  on Haswell general
  on Nehalem general
}

# sanitized COMPILER SANITIZER. A sanitizer may not work on this kernel even without tileemu.
sanitized() {
  need "$1"
  echo 'int main(void) { return 0; }' >empty.c
  { "$1" -fsanitize="$2" empty.c -o empty && ./empty; } || skip "$1 -fsanitize=$2 does not work here"
  CC=$1 compile threads threads.c -fsanitize="$2"
  passes threads side_by_side 4000
  CC=$1 compile processes processes.c -fsanitize="$2"
  passes processes forking 2
}
test_gcc_address_sanitizer() { sanitized gcc address; }
test_clang_address_sanitizer() { sanitized clang address; }
test_gcc_thread_sanitizer() { sanitized gcc thread; }

test_the_leak_check_with_a_librarys_thread_local_storage() {
  echo '__thread void *slot; void keep(void *block) { slot = block; }' | $CC -shared -fPIC -x c - -o libslot.so
  printf '%s\n' '#include <stdlib.h>' 'void keep(void *);' \
    'int main(int argc, char **argv) { for (int i = 0; i < argc * argc; i++) keep(malloc(100)); }' >keeper.c
  { $CC -fsanitize=address keeper.c "$PWD/libslot.so" -o keeper && ./keeper; } || skip "LeakSanitizer does not work here"
  run 0 -- ./keeper
  run 0 -- env -i ./keeper
  run 1 -- ./keeper leaking
  has err "detected memory leaks"
}

run_tests "$@"
