# The OpenCL API. The cases are in hosts/api.c.
. "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

# holds CASE [STATUS [OPTION...]]
holds() {
  host api
  expect "${2:-0}" gpu --json report.json "${@:3}" -- "$SCRATCH/api" "$1"
  is out "as specified"
}

test_buffers() { holds buffers; }
test_mapping() { holds mapping; }
test_unified_and_virtual_memory() { holds pointers; }
test_events_and_callbacks() { holds events; }
test_program_scope_variables() { holds variables; }
test_the_hosts_rounding() { holds the_hosts_rounding; }
test_a_mapping_is_a_copy() { holds a_mapping_is_a_copy; }

test_structures_offsets_and_ragged_groups() {
  holds arguments
  has err "kernel 'k': argument 2, 'room', has not been set"
  has err "the 1048576 bytes of 'room', after 0 of others, do not fit"
}

test_wrong_handles() {
  holds wrong_handles 0 -q
  has err "tileemu: a launch failed: "
  has err "2 does not divide the 3 work-items of dimension 0"
  has err "the buffer of argument 0, 'data', has been released"
  json report.json '(.failed_launches | length) == 3'
}

test_access_flags() {
  holds access_flags 1 --check
  json report.json '[.findings[] | [.code, .line]] == ([3, 4, 5, 7, 8] | map(["forbidden-access", .]))'
  has err "reads 4 bytes at offset 0 of 'out' (64 bytes"
  holds access_flags
}

test_printf_of_a_string_in_a_buffer() {
  host api
  expect 0 gpu -- "$SCRATCH/api" strings_in_buffers
  is out $'ab\n;ab\nas specified'
}

test_a_process_that_outlives_the_program_is_a_gap() {
  mkfifo pipe
  exec 7<>pipe
  holds a_child_that_stays <pipe 7>&-
  exec 7>&-
  json report.json '[.gaps[].code] == ["outlived"]'
  has err "outlives the program"
}

test_a_sub_buffer_has_its_own_bounds() {
  holds beyond_a_sub_buffer 1
  has err "reads 4 bytes at offset 64 of 'data' (64 bytes"
}

test_a_late_stop_reaches_the_host() { holds a_late_stop 1; }

test_linking_and_binaries() {
  holds linking
  json report.json '(.failed_builds | length) == 4 and .launch.completed'
  has err "is damaged"
}

test_threads_and_forks() {
  holds threads_and_forks
  json report.json '.processes == 2 and .kernels[0].launches == 200 and .gaps == []'
}

run_tests "$@"
