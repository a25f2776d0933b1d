# Device memory that nothing has written.
. "$(dirname "${BASH_SOURCE[0]}")/lib.sh"
FILE=$TOP_SRCDIR/tests/opencl/unwritten.cl

# blames NAME KERNEL...: the one finding is on the line of kernel NAME, and there is none if that is "nobody".
blames() {
  host careless
  local lines status=1
  lines=$(grep -nE "(void |MULTIPLY\()$1[(,]" "$FILE" | cut -d: -f1)
  [ "$1" != nobody ] || status=0
  UNWRITTEN=1 expect $status gpu -q --check --json report.json -- "$SCRATCH/careless" "$FILE" 384 "${@:2}"
  json report.json "[.findings[] | select(.code == \"uninitialized\") | .line] == [$lines] and .launch.completed"
}

test_a_sum_that_starts_from_it() {
  blames accumulates accumulates
  has err "work-item (0, 0, 0) reads 4 bytes at offset 0 of 'data'"
  blames scales_by_zero scales_by_zero
  blames nobody masks accumulates
}

test_atomics() {
  blames counts counts
  blames takes_the_least takes_the_least
}

test_a_branch_that_decides_whether_to_store() { blames decides decides; }

test_a_value_that_is_dropped_or_only_copied() {
  blames nobody selects
  has out "first: $((0x3f800000))"
  blames accumulates copies accumulates
}

test_a_lone_dword() {
  blames accumulates all_but_the_last accumulates
  blames nobody all_but_one decides
  json report.json '[.gaps[].code] == ["unwritten-unchecked"]'
  has err "unwritten.cl:$(grep -n 'void decides' "$FILE" | cut -d: -f1): a result depends on one dword"
}

test_local_memory() {
  blames stages stages
  blames nobody stages_too_much
}

test_unused_rows_are_only_mentioned() {
  blames nobody five_rows floats
  has out "first: $((0x3f803f80))"
  json report.json '[.gaps[].code] == ["unused-lines"]'
  has err "taken for padding"
  blames nobody five_rows integers
  blames floats no_rows floats
}

test_zero_padding_cancels_only_integers() {
  blames nobody short_depth integers
  json report.json '.gaps == []'
  blames floats short_depth floats
}

test_new_memory_is_zero_without_the_check() {
  host careless
  UNWRITTEN=1 expect 0 gpu --check --disable uninitialized -- "$SCRATCH/careless" "$FILE" 8 counts
  has out "first: 2"
}

run_tests "$@"
