#!/bin/bash
# exec catches CPUID, XGETBV, XSAVE and system calls however they are coded, and leaves no other mark. Each case runs
# with and without the kernel's help, and with everything translated.
. "$(dirname "$0")/lib.sh"

holds() {
  both_ways passes "$@"
  ! host_has avx2 || run 0 --permission strict --host avx2 -- "./$1" "$2"
}

# cases PROGRAM CASE...
cases() {
  local name
  for name in "${@:2}"; do eval "test_$1_$name() { holds $1 $name; }"; done
}

cases hidden after_data after_data_that_decodes after_data_in_a_function look_alikes generated generated_late \
  generated_then_sealed generated_across_pages generated_through_another_view read_into_code moved copied \
  paged_out results_beside_code a_false_call_number
cases transparency unusual_flags traps_take_no_stack a_signal_takes_only_its_frame \
  a_handler_has_the_mask_of_the_wait a_restorer_of_its_own proc_shows_the_program freed_kernels_take_no_memory
cases xsave standard compacted initial_state other_components_leave_the_tiles

# The child is ended with a reason, unless the kernel has no dispatch to forbid.
test_a_filter_that_forbids_dispatch_hides_nothing() {
  program hidden
  run 0 -- ./hidden in_a_child_without_prctl
  [ ! -s out ] || { has out 'ended with 125' && has err 'a seccomp filter forbids prctl'; }
  TILEEMU_WITHOUT=dispatch run 0 -- ./hidden in_a_child_without_prctl
  [ ! -s out ]
}

test_xsave_carries_vectors() {
  host_has avx2 || skip "the host has no AVX2"
  holds xsave vectors
}

test_xsave_faults_as_the_chip_does() {
  program xsave
  run 132 --permission strict -- ./xsave data_needs_permission
  run 139 -- ./xsave must_be_aligned
}

test_the_environment_is_the_programs_own() {
  need_feature ZYDIS
  env -i A=1 LD_LIBRARY_PATH=/none GLIBC_TUNABLES=x "$TILEEMU" exec -q -- /bin/sh -c 'exec /usr/bin/env' | sort >under
  env -i A=1 LD_LIBRARY_PATH=/none GLIBC_TUNABLES=x /bin/sh -c 'exec /usr/bin/env' | sort | diff - under
}

run_tests "$@"
