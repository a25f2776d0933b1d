#!/bin/bash
# `run --check`: each mistake is reported at its line, and its mended twin is not.
#
# In tests/check/mistakes, "# finding: CODE" marks the line to be reported, and "# mended: TEXT" gives what a
# line reads in the twin.
. "$(dirname "$0")/../lib/lib.sh"

MISTAKES=$TOP_SRCDIR/tests/check/mistakes

silent() {
  expect 0 tileemu run --check --json report.json "$@"
  json report.json '.findings == []'
  lacks err warning
}

# says NAME TEXT...: the mistake's message has each text.
says() {
  local text
  expect 1 tileemu run --check "$MISTAKES/$1.tasm"
  for text in "${@:2}"; do has err "$text"; done
}

test_each_mistake_is_reported_at_its_line_and_nowhere_else() {
  local trace line code
  for trace in "$MISTAKES"/*.tasm; do
    line=$(grep -n '# finding:' "$trace" | cut -d: -f1)
    code=$(sed -n 's/.*# finding: \([a-z-]*\).*/\1/p' "$trace")
    expect 1 tileemu run --check --json report.json "$trace"
    has err "$trace:$line: warning: "
    json report.json "[.findings[] | [.code, .file, .line]] == [[\"$code\", \"$trace\", $line]]"
  done
}

test_each_mended_twin_is_silent() {
  local trace twin
  for trace in "$MISTAKES"/*.tasm; do
    twin=$(basename "$trace")
    sed 's/.*# mended://' "$trace" >"$twin"
    silent "$twin"
  done
}

test_correct_kernels_that_look_suspicious_are_silent() {
  local trace
  for trace in "$TOP_SRCDIR"/tests/check/correct/*.tasm; do silent "$trace"; done
}

test_sample_gemms_are_silent() {
  local trace
  for trace in "$TOP_SRCDIR"/traces/conformance/amx_{first,gemm,faults}.tasm "$TOP_SRCDIR"/traces/*gemm*.tasm; do
    [ ! -f "$trace" ] || silent "$trace"
  done
}

test_messages_give_the_values_and_the_other_place() {
  says amx_small_tail "row 5 reads 64 bytes at offset 1344 of the 1344-byte buffer 'a'"
  says amx_next_buffer "row 1 writes 64 bytes at offset 32768 of the 128-byte buffer 'c'"
  says amx_undefined_tail 'A[0,20] in tmm1, from [packed_a + 40]' 'amx_undefined_tail.tasm:15' 'pad both'
  says amx_undefined_copy 'B[0,0] in tmm2, from [copy + 3]'
  says amx_unloaded_tile 'tmm2 is used as B' 'amx_unloaded_tile.tasm:7'
  says amx_zero_stride 'stored with stride 64 at' 'amx_zero_stride.tasm:7 and is loaded with stride 0'
  says amx_overlapping_store '64 bytes wide but are stored with stride 16' '(3 times)'
  says amx_k_tail 'a NaN met a zero that pads B' 'A[1,3] in tmm1, from [a + 14]' 'amx_k_tail.tasm:7'
  says amx_infinite_mask 'an infinity met a zero in A' 'B[1,1] in tmm2, from [b + 6]'
  says amx_int_overflow '2146435072 plus products of 1048576 does not fit in s32'
  says amx_reconfigured_tail 'ldtilecfg destroys tmm0' 'amx_reconfigured_tail.tasm:9'
  says xe_surface_too_tall "row 4 reads 32 bytes at offset 768 of the 768-byte buffer 'a'"
  says xe_undefined_b 'B[0,0] in r8, from [b + 32]'
  says xe_k_tail 'A[0,5] in r0, from [a + 74]'
  says xe_undefined_local 'in r1, from offset 32 of local memory'
  says xe_null_accumulator 'dpas destroys r16'
  says xe_unsigned_overflow '4294967264 plus products of 32 does not fit in u32'
  says xe_misaligned_read 'a 1D block is read at [a + 66], which is not a multiple of 4 bytes'
  says xe_misaligned_write 'a 1D block is written at [m + 8], which is not a multiple of 16 bytes'
  says xe_misaligned_local 'at offset 4 of local memory, which is not a multiple of 16 bytes'
  says xe_misaligned_lane 'lane 3 reads at [table + 6], which is not a multiple of 4 bytes'
  says xe_unportable_pitch 'pitch 72 is not a multiple of 16, which OpenCL'
}

test_the_rules_of_the_hardware_leave_out_those_of_opencl() {
  local name
  for name in misaligned_write misaligned_local unportable_pitch; do silent --rules hw "$MISTAKES/xe_$name.tasm"; done
  for name in misaligned_read misaligned_lane; do expect 1 tileemu run --check --rules hw "$MISTAKES/xe_$name.tasm"; done
}

test_nothing_is_reported_without_check() {
  expect 0 tileemu run --json report.json "$MISTAKES/amx_k_tail.tasm"
  json report.json '.findings == []'
}

test_a_binary_trace_gives_the_same_findings() {
  local name
  for name in amx_undefined_tail xe_undefined_b; do
    tileemu asm "$MISTAKES/$name.tasm" -o trace.bin
    expect 1 tileemu run --check --json text.json "$MISTAKES/$name.tasm"
    expect 1 tileemu run --check --json binary.json trace.bin
    json binary.json ".findings == $(jq -c .findings text.json)"
  done
}

# Two findings: overlapping-store at line 5, and zero-stride at line 7.
write_two_mistakes() {
  mkdir kernels
  cat >kernels/two.tasm <<'END'
.tilecfg cfg tmm0=16x64
.buffer m u8 16x64 = random 1
ldtilecfg [cfg]
tileloadd tmm0, [m], 64
tilestored [m], 32, tmm0
tilestored [m], 64, tmm0
tileloadd tmm0, [m], 0
END
}

# leaves LINES OPTION...
leaves() {
  expect "$([ "$1" = '[]' ] && echo 0 || echo 1)" tileemu run --check --json report.json "${@:2}" kernels/two.tasm
  json report.json "[.findings[].line] == $1"
}

test_codes_can_be_turned_off() {
  write_two_mistakes
  leaves '[5, 7]'
  leaves '[5]' --disable zero-stride
  lacks err zero-stride
  leaves '[]' --disable zero-stride,overlapping-store
  leaves '[]' --disable zero-stride --disable overlapping-store
  silent --disable surface-rule "$MISTAKES/xe_surface_narrow.tasm"
}

test_sites_can_be_suppressed() {
  write_two_mistakes
  leaves '[7]' --suppress two.tasm:5
  leaves '[5]' --suppress zero-stride:kernels/two.tasm
  leaves '[5, 7]' --suppress zero-stride:two.tasm:5 --suppress wo.tasm --suppress other/two.tasm
  leaves '[]' --suppress 'kernels/*'
  printf '# known\n\n  overlapping-store:*.tasm:5  # on purpose\r\ntwo.tasm:7' >known.txt
  leaves '[]' --suppressions known.txt
  printf '\xef\xbb\xbftwo.tasm:7 # as other editors save it\rtwo.tasm:5\r' >known.txt
  leaves '[]' --suppressions known.txt
}

test_findings_that_do_not_fit_are_counted_and_still_fail() {
  {
    printf '.tilecfg cfg tmm0=2x64\n.buffer m u8 128\nldtilecfg [cfg]\n'
    printf 'tilestored [m], 4, tmm0\n%.0s' {1..300}
  } >many.tasm
  expect 1 tileemu run --check --json report.json many.tasm
  json report.json '(.findings | length) == 256 and .findings_dropped == 44'
  has err '44 more at sites beyond the first 256'
  silent --disable overlapping-store many.tasm
  silent --suppress overlapping-store:many.tasm many.tasm
  echo 'tileloadd tmm0, [m], 0' >>many.tasm
  expect 1 tileemu run --check --json report.json --suppress overlapping-store:many.tasm many.tasm
  json report.json '[.findings[] | [.code, .line]] == [["zero-stride", 304]] and .findings_dropped == 0'
}

test_a_wrong_rule_is_refused() {
  local trace=$MISTAKES/amx_k_tail.tasm
  expect 2 tileemu run --check --disable zero-strid "$trace"
  has err zero-stride
  expect 2 tileemu run --check --disable zero-stride, "$trace"
  expect 2 tileemu run --check --suppress zero-stride "$trace"
  has err "write 'zero-stride:*'"
  expect 2 tileemu run --check --suppress a.c:99999999999 "$trace"
  has err 'not a line number'
  expect 2 tileemu run --check --suppress '' "$trace"
  expect 2 tileemu run --check --suppressions missing.txt "$trace"
  has err 'missing.txt: No such file'
  printf 'a.c\nnonsense:a.c\n' >rules.txt
  expect 2 tileemu run --check --suppressions rules.txt "$trace"
  has err "rules.txt:2: unknown finding code 'nonsense'"
  echo a.c | iconv -t UTF-16 >rules.txt
  expect 2 tileemu run --check --suppressions rules.txt "$trace"
  has err 'rules.txt:1: this file is UTF-16'
  seq -f 'a.c:%g' 300 >rules.txt
  expect 2 tileemu run --check --suppressions rules.txt "$trace"
  has err 'rules.txt:257: too many'
}

test_spills_are_statistics_and_not_findings() {
  cat >spills.tasm <<'END'
.tilecfg cfg tmm0=16x64 tmm1=16x64
.buffer m u8 16x64 = random 1
.buffer slot u8 16x64
ldtilecfg [cfg]
.for i, 0, 5
  tileloadd tmm0, [m], 64
  tilestored [slot], 64, tmm0
  tileloadd tmm1, [slot], 64
.end
tilestored [slot], 64, tmm0
tileloadd tmm1, [slot], 32
END
  silent spills.tasm
  json report.json '.amx.spills | .total == 5 and [.by_site[] | [.store.line, .load.line, .count]] == [[7, 8, 5]]'
  has out 'spills.tasm:7'
  has out 'spills.tasm:8'
}

test_a_spill_is_the_newest_of_the_last_sixteen_stores_to_its_address() {
  cat >spills.tasm <<'END'
.tilecfg cfg tmm0=2x64 tmm1=2x64 tmm2=1x64
.buffer m u8 64x128
.buffer other u8 128 = fill 1
ldtilecfg [cfg]
.for i, 0, 20
  tilestored [m + 128 * (i * 7 % 20)], 64, tmm0
.end
.for i, 0, 40 # twice over, and the first four are forgotten
  tileloadd tmm1, [m + 128 * (i * 7 % 20)], 64
.end
tileloadd tmm1, [other], 64
tilestored [m + 4096], 64, tmm1 # the next one takes its place
tilestored [m + 4096], 64, tmm1
tileloadd tmm0, [m + 4096], 64
tileloadd tmm0, [m + 4096], 64
tilestored [m + 5120], 64, tmm0
tilestored [m + 5120], 64, tmm2 # another shape
tileloadd tmm0, [m + 5120], 64
tilestored [m + 6144], 64, tmm1
tilestored [m + 6144 + 32], 64, tmm2 # changes the first row
tileloadd tmm0, [m + 6144], 64
END
  expect 0 tileemu asm spills.tasm -o spills.bin
  for trace in spills.tasm spills.bin; do
    expect 0 tileemu run --json report.json $trace
    json report.json '[.amx.spills.by_site[] | [.store.line, .load.line, .count]] == [[6, 9, 16], [13, 14, 1]]'
  done
}

run_tests "$@"
