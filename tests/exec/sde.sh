# The call forms of Intel SDE, and the options of exec that a CI script uses.
. "$(dirname "$0")/lib.sh"

test_each_chip() {
  program detect
  for pair in -spr:spr -emr:emr -gnr:gnr -dmr:dmr -future:dmr :dmr; do
    expect 0 tileemu ${pair%:*} -- ./detect falls_back
    has err "${pair#*:}: 2 tile multiplies"
  done
}

test_every_module_sees_the_whole_cpu() {
  need_feature ZYDIS
  host_has avx2 || skip "the host has no AVX2"
  echo 'int main(void) { return !__builtin_cpu_supports("avx512bw"); }' | $CC -x c - -o asks
  expect 0 tileemu -spr --host avx2 -- ./asks
  expect 1 tileemu -spr --host avx2 --avx512 none -- ./asks
}

test_own_options_mix_with_those_of_sde() {
  program detect
  expect 0 tileemu --js -mix -ptr_check -gnr -q -chip-check-exe-only 1 --require-amx ./detect falls_back
  json ./-mix '.target == "gnr"'
  [ ! -s err ] && [ ! -e sde-mix-out.txt ]
}

test_the_environment() {
  need_feature ZYDIS
  expect 0 tileemu -env A 'b c=d' -spr -env EMPTY '' -env N -1 -- sh -c 'echo "$A|${EMPTY-unset}|$N|$1"' sh -mix
  [ "$(cat out)" = 'b c=d||-1|-mix' ]
  expect 2 tileemu -env A -- true
  has err '-env needs NAME VALUE'
  expect 2 tileemu exec --env A -- true
  has err "'A' is not NAME=VALUE"
}

test_the_mix() {
  program detect
  expect 0 tileemu -spr -mix -- ./detect falls_back
  grep -Eqx 'TDPBSSD +2' sde-mix-out.txt
  lacks sde-mix-out.txt TDPBF16PS
  rm sde-mix-out.txt
  expect 0 tileemu -spr -omix named -mix -- ./detect falls_back
  grep -Eqx 'TDPBSSD +2' named
  [ ! -e sde-mix-out.txt ]
  expect 2 tileemu -omix detect -- ./detect falls_back
  has err 'would replace the input'
}

test_version_and_help() {
  expect 0 tileemu -version
  tileemu --version | cmp - out
  expect 0 tileemu -help
  has out '-omix FILE'
}

test_the_rest_is_refused_by_its_whole_name() {
  for option in -skx -hsw -pvc -quark -iform -cpuid-in -mix_omit_per_function_stats; do
    expect 2 tileemu -spr $option -- touch ran
    has err "'$option'"
  done
  expect 2 tileemu -follow-child 0 -- touch ran
  has err "'-follow-child 0'"
  expect 2 tileemu -ptr-check true -- touch ran
  has err "'true' stands before --"
  for call in 'exec -q -spr -- touch ran' 'exec --json -x -spr true' 'run trace.bin -spr' 'run - -spr'; do
    expect 2 tileemu $call
    has err "unknown option '-spr'"
  done
  [ ! -e ran ]
}

test_must_run() {
  program detect
  run 0 --must-run tdpbssd,LDTILECFG -- ./detect falls_back
  run 125 --must-run tdpbf16ps,tdpbssd --must-run tdpfp16ps -- ./detect falls_back
  has err 'tdpbf16ps did not run: other tile instructions did'
  has err 'tdpfp16ps did not run: spr lacks it'
  lacks err 'tdpbssd did not'
  run 125 --must-run tdpbssd --xcr0 off -- ./detect falls_back
  has err 'tdpbssd did not run: --xcr0 off'
  run 2 --must-run tdpbsdd -- true
  has err "unknown tile instruction 'tdpbsdd'; did you mean 'tdpbssd'?"
  run 2 --must-run dpas -- true
  run 2 --must-run tdpbssd, -- true
}

run_tests "$@"
