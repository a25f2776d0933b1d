# tileemu stands between the program and whoever started it: signals, job control and descriptors pass through.
. "$(dirname "$0")/lib.sh"

signals() {
  need python3
  program echo_signals
  python3 "$TOP_SRCDIR/tests/exec/supervision.py" "$TILEEMU" "$1"
}

test_each_signal_arrives_once() { signals group_leader; }
test_each_signal_arrives_once_in_a_new_session() { signals session_leader; }
test_each_signal_follows_a_program_that_leaves_the_group() { signals program_in_another_group; }
test_bursts_and_values() { signals bursts; }
test_a_signal_for_a_group_from_outside_the_pid_namespace() {
  need pgrep
  unshare -Urpf --mount-proc true || skip "there are no PID namespaces here"
  signals pid_namespace
}
test_job_control() { signals job_control; }
test_signals_from_the_terminal() { signals terminal; }
test_a_signal_for_each_child_hides_no_later_one() { need pgrep && signals every_child; }

# The program goes on only when the other end has seen the pipe closed.
WAIT='for i in $(seq 3000); do [ -e seen ] && exit; sleep 0.01; done; exit 1'

test_a_closed_output_gives_its_reader_the_end() {
  need_feature ZYDIS
  set -o pipefail
  "$TILEEMU" exec --json report.json -- sh -c "echo one; exec >&-; $WAIT" | { cat >out && : >seen; }
  rm seen
  "$TILEEMU" exec -- sh -c "echo two >&7; exec 7>&-; $WAIT" 7>&1 >/dev/null | { cat >>out && : >seen; }
  [ "$(cat out)" = $'one\ntwo' ]
}

test_a_closed_input_stops_its_writer() {
  need_feature ZYDIS
  { yes || : >seen; } | "$TILEEMU" exec -- sh -c "exec <&-; $WAIT"
}

test_a_report_on_standard_output_outlasts_the_programs() {
  need_feature ZYDIS
  for name in - /dev/stdout; do
    tileemu exec --json $name -- sh -c 'exec >&-' | cat >out
    json out '.exit_status == 0'
  done
}

test_descriptors_that_were_closed_from_the_start() {
  program detect
  tileemu exec --json report.json --record trace.bin -- sh -c './detect falls_back >/dev/null' <&- >&-
  multiplies 2
  expect 0 tileemu run trace.bin
}

test_a_closed_standard_stream_stays_closed() {
  need_feature ZYDIS
  "$TILEEMU" exec --json report.json -- sh -c '[ ! -e /proc/self/fd/0 ] && [ ! -e /proc/self/fd/2 ]' <&- 2>&-
  json report.json '.exit_status == 0'
}

test_a_descendant_that_outlives_the_program_is_reported() {
  run 0 --quiet -- sh -c "($WAIT) &"
  : >seen
  has err 'has outlived the program'
  json report.json '[.gaps[].code] == ["outlived"]'
}

run_tests "$@"
