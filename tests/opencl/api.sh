# The OpenCL API. The cases are in hosts/api.c.
. "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

# holds CASE [STATUS]
holds() {
  host api
  expect "${2:-0}" gpu --json report.json -- "$SCRATCH/api" "$1"
  is out "as specified"
}

test_buffers() { holds buffers; }
test_mapping() { holds mapping; }
test_unified_and_virtual_memory() { holds pointers; }
test_events_and_callbacks() { holds events; }
test_program_scope_variables() { holds variables; }
test_structures_offsets_and_ragged_groups() { holds arguments; }
test_wrong_handles() { holds wrong_handles; }
test_the_hosts_rounding() { holds the_hosts_rounding; }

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
  json report.json '.processes == 2 and .kernels[0].launches == 200'
}

run_tests "$@"
