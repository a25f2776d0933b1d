# The harness itself: a test that should fail does, and is counted once.
. "$(dirname "$0")/../lib/lib.sh"

SUITE=$TOP_BUILDDIR/tests/project/sample_suite

# write_script BODY...: sample.sh, with test_1, test_2 and so on.
write_script() {
  local body number=0
  {
    echo ". '$TOP_SRCDIR/tests/lib/amx_programs.sh'"
    for body; do echo "test_$((++number))() { $body; }"; done
    echo 'run_tests "$@"'
  } >sample.sh
}

by_hand() { env -u UNDER_TAP_DRIVER "$@"; }

# driven COMMAND...: the results that automake's driver counts, on one line.
driven() {
  UNDER_TAP_DRIVER=1 AM_TAP_AWK=awk sh "$TOP_SRCDIR/build-aux/tap-driver.sh" --test-name sample --log-file log \
    --trs-file trs -- "$@" >/dev/null
  sed -n 's/^:test-result: //p' trs | xargs
}

need_suite() { [ -x "$SUITE" ] || skip "tests/project/sample_suite is not built"; }

test_a_script_exits_with_its_result() {
  write_script true false 'skip because'
  expect 1 by_hand bash sample.sh
  [ "$(grep -v '^#' out | xargs)" = "ok 1 - test_1 not ok 2 - test_2 ok 3 - test_3 # SKIP because 1..3" ]
  expect 0 by_hand bash sample.sh test_1 test_3
  [ "$(driven bash sample.sh)" = "PASS FAIL SKIP" ]
  for name in test_4 true; do
    expect 2 bash sample.sh test_1 $name
    has err "no test named $name"
  done
}

test_each_check_can_fail() {
  need jq
  local body
  for body in 'lacks absent x' 'mkdir d; lacks d x' 'echo x >f; lacks f x' 'has absent x' 'echo x >f; has f y' \
    'echo x >f; has f ""' 'json absent true' ': >f; json f true' 'echo 1 >f; json f ". == 2"' 'expect 1 true' \
    'need_feature MISSPELT' 'echo "$(at mistakes/small_tail.c "no such text")"' '(exit 77)' 'false; true'; do
    write_script "$body"
    by_hand bash sample.sh >out && fail "this passes: $body"
    has out "not ok 1"
  done
  write_script 'echo 1 >f; has f 1; lacks f 2; json f ". == 1"; expect 1 false; [ "$(line_of mistakes/small_tail.c "/*")" = 1 ]'
  expect 0 by_hand bash sample.sh
}

test_a_unit_test_exits_with_its_result() {
  need_suite
  expect 1 by_hand ${EMULATOR:-} "$SUITE"
  [ "$(cut -d: -f1 out | xargs)" = "ok 1 - skipped # SKIP on purpose ok 2 - passes ok 3 - fails_once[3] \
not ok 4 - fails_once[4] ok 5 - fails_once[5] not ok 6 - dies 1..6" ]
  has out "sample_suite.c:11: "
  expect 0 by_hand ${EMULATOR:-} "$SUITE" passes
  [ "$(xargs <out)" = "ok 1 - passes 1..1" ]
  [ "$(driven ${EMULATOR:-} "$SUITE")" = "SKIP PASS PASS FAIL PASS FAIL" ]
  expect 2 ${EMULATOR:-} "$SUITE" passes pases
  has err "no test named pases"
}

run_tests "$@"
