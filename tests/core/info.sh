# tileemu info, as text and as JSON.
. "$(dirname "$0")/../lib/lib.sh"

test_amx_targets_list_their_own_instructions() {
  expect 0 tileemu info
  has out "Sapphire Rapids"
  has out Battlemage
  lacks out tdpfp16ps
  expect 0 tileemu info GNR --json gnr.json
  has out tdpfp16ps
  lacks out tdpbf8ps
  json gnr.json '.target == "gnr" and .tiles == 8 and .max_rows == 16 and .bytes_per_row == 64'
  json gnr.json '[.multiplies[] | select(.mnemonic == "tdpbsud") | .a, .b, .c, .max_k] == ["s8", "u8", "s32", 64]'
  expect 0 tileemu info --target dmr --json -
  json out '(.instructions | index("tdpbf8ps")) and (.instructions | index("ttransposed") | not)'
}

test_xe_tables() {
  expect 0 tileemu info bmg
  has out "117 shapes"
  has out "128 KiB"
  expect 0 tileemu info pvc --json -
  json out '(.blocks | length) == 117 and (.dpas | length) == 39 and (.instructions | length) == 14'
  json out '.local_bytes == 131072 and .surface.pitch_multiple == 8 and .cycles.dpas_latency[7] == 29'
  expect 0 tileemu info --rules mlir --json -
  json out '.target == "bmg" and (.blocks | length) == 84'
}

test_the_hardware_rules_depend_on_the_target() {
  local widest='[.blocks[] | select(.kind == "transform" and .bits == 8) | .width] | max'
  expect 0 tileemu info pvc --rules hw --json -
  json out "($widest) == 16 and .gather_scatter[2].counts == [1, 2, 3, 4, 8]"
  expect 0 tileemu info bmg --rules hw --json -
  json out "($widest) == 64"
}

test_wrong_calls() {
  expect 2 tileemu info a770
  has err "unknown target 'a770'"
  expect 2 tileemu info pvc --target bmg
  expect 2 tileemu info pvc bmg
  expect 2 tileemu info pvc --json missing/info.json
  expect 0 tileemu info --help
  has out "tileemu info pvc"
}

run_tests "$@"
