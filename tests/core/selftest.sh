# selftest. Under exec, its silicon half compares tileemu with itself: that proves the harness, not the silicon.
. "$(dirname "$0")/../lib/lib.sh"

has_amx() { [ -z "${EMULATOR:-}" ] && grep -qw amx_tile /proc/cpuinfo; }

need_exec() {
  need_feature ZYDIS
  ! has_amx || skip "this CPU has AMX of its own"
}

test_without_amx_it_says_what_was_not_run() {
  ! has_amx || skip "this CPU has AMX"
  expect 0 tileemu selftest --cases 16
  has out "Silicon: not run"
  lacks out FAILED
  [ ! -e selftest-silicon.bin ]
}

test_a_target_narrows_the_backends_cases() {
  ! has_amx || skip "this CPU has AMX"
  expect 0 tileemu selftest --cases 2 --target gnr
  grep -q 'Backends: not run' out && skip "this CPU has only the reference"
  has out tdpfp16ps
  lacks out tdpbf8ps
  lacks out dpas
  expect 0 tileemu selftest --cases 2 --target bmg
  has out dpas
  lacks out tdp
}

test_this_cpus_amx_agrees() {
  has_amx || skip "this CPU has no AMX"
  local status=0
  tileemu selftest --cases 16 >out 2>&1 || status=$?
  grep -q 'Silicon: not run' out && skip "$(tail -n 1 out)"
  [ $status = 0 ] || fail "$(cat out)"
}

test_the_silicon_half_saves_a_trace_that_replays() {
  need_exec
  local target
  for target in spr dmr; do
    expect 0 tileemu exec -q --target $target --permission strict -- "$TILEEMU" selftest --cases 8 -o $target.bin
    has out "against target $target"
    has out ", 0 of them different"
    has out "a NaN in A against one in B"
    lacks out "NOT as emulated"
    [ $target = spr ] || grep -q "NaNs in both parts of A.* 0x7fc04000 " out
    [ $target = spr ] || grep -q "opposite fp8 infinities.* 0xffc00000 " out
    expect 0 tileemu run --backend reference --json report.json $target.bin
    json report.json ".target == \"$target\" and .expectations.passed > 100 and .faults > 10"
  done
}

test_the_silicon_half_notices_other_arithmetic() {
  need_exec
  expect 1 tileemu exec -q --numerics llvm --permission strict -- "$TILEEMU" selftest --cases 8 -o other.bin
  lacks out ", 0 of them different"
  expect 1 tileemu run -q other.bin
  expect 0 tileemu run -q --numerics llvm other.bin
}

run_tests "$@"
