# run, asm and disasm on AMX traces: results, messages and statistics.
. "$(dirname "$0")/../lib/lib.sh"

TRACES=$TOP_SRCDIR/traces
FIRST=$TRACES/conformance/amx_first.tasm

backends() {
  local backend
  for backend in reference avx2 avx512 neon; do
    if tileemu run -q --backend $backend "$FIRST" 2>/dev/null; then echo $backend; fi
  done
}

# passes FILE COUNT OPTION...: the trace runs, and that many expectations hold.
passes() {
  expect 0 tileemu run --json - "${@:3}" "$1"
  has out "\"passed\": $2,"
}

test_conformance_as_text_binary_and_disassembly() {
  local file form backend all
  all=$(backends)
  [[ $all = reference* ]]
  for file in "$TRACES"/conformance/amx_*.tasm; do
    # On the reference, the benchmark takes a minute at its full size.
    sed 's/N = 1024/N = 64/; s/-384/-24/g' "$file" >t.tasm
    tileemu asm t.tasm -o t.bin
    tileemu disasm t.bin >again.tasm
    for form in t.tasm t.bin again.tasm; do
      for backend in $all; do passes $form "$(grep -c '^\.expect' t.tasm)" --backend "$backend"; done
    done
  done
}

test_frozen_traces_still_open() {
  passes "$TRACES/frozen/version1.bin" 6
  has out '"total": 11,'
  passes "$TRACES/frozen/version1_xe.bin" 4
  passes "$TRACES/frozen/version1.tasm" 6
  passes "$TRACES/frozen/version1_xe.tasm" 4
  tileemu disasm --locations "$TRACES/frozen/version1.bin" >again.tasm
  has again.tasm '.loc "kernel.c", 41, "multiply"'
  passes again.tasm 6
}

test_pipes() {
  tileemu asm - -o - <"$FIRST" | tileemu disasm - | tileemu run - >out
  has out "1  passed, 0 failed"
}

test_a_failed_expectation_shows_numbers_bits_and_ulp() {
  sed 's/2.75 16/2.7500005 17/' "$FIRST" >t.tasm
  tileemu asm t.tasm -o t.bin
  for form in t.tasm t.bin; do
    expect 1 tileemu run --json report.json $form
    has err "t.tasm:18: expectation failed: 2 of 4 f32 elements differ"
    has err "c[0,0]: got 2.75 (0x40300000), expected 2.7500005 (0x40300002), 2 ulp apart"
    has report.json '"failed": 1'
  done
}

test_integers_go_by_i8_too_and_differ_by_plain_numbers() {
  printf '%s\n' '.buffer a i8 2 = { -3 1 }' '.expect a I8 = { 4 1 }' >t.tasm
  expect 1 tileemu run t.tasm
  has err "1 of 2 s8 elements differs"
  has err "a[0]: got -3 (0xfd), expected 4 (0x04), 7 apart"
}

test_a_fault_names_the_line_the_rule_and_the_values() {
  sed 's/tmm2=2x8/tmm2=3x8/; s/b bf16 2x4 =.*/b bf16 3x4 = { 0 0 0 0 0 0 0 0/' "$FIRST" >t.tasm
  expect 1 tileemu run t.tasm --dump c=c.raw
  has err "t.tasm:14: #UD: tdpbf16ps tmm0, tmm1, tmm2"
  has err "tmm1 is 8 bytes wide, which is K = 2, but tmm2 has 3 rows"
  has err "configured at t.tasm:10: tmm0 2x8, tmm1 2x8, tmm2 3x8"
  [ ! -e c.raw ]
  sed 's/\[a\], 8/[a + 1], 8/' "$FIRST" >t.tasm
  expect 1 tileemu run t.tasm
  has err "t.tasm:11: #PF"
  has err "row 1: cannot read 8 bytes at [a + 9]; buffer 'a' has 16 bytes"
}

test_a_missing_or_wrong_fault_fails() {
  printf '.fault ud\ntilerelease\n' >t.tasm
  expect 1 tileemu run t.tasm
  printf '.fault gp\ntilezero tmm0\n' >t.tasm
  expect 1 tileemu run t.tasm
  has err "t.tasm:2: #UD"
}

test_the_target_option_overrides_the_trace() {
  expect 1 tileemu run --target SPR "$TRACES/conformance/amx_fp16.tasm"
  has err "AMX-FP16"
  expect 2 tileemu run --target knl "$FIRST"
  has err "spr"
}

test_verbose_lists_each_instruction() {
  expect 0 tileemu run -q -v "$FIRST"
  [ "$(wc -l <out)" = 7 ]
  has out "amx_first.tasm:12: tileloadd tmm2, [b], 8"
}

# C = -2^24, and the products are 2^24 and 1. The 1 survives only if C goes in first.
test_llvm_numerics_differ_from_silicon() {
  printf '%s\n' '.tilecfg cfg tmm0=1x4 tmm1=1x4 tmm2=1x4' 'ldtilecfg [cfg]' '.write tmm0 f32 = { -16777216 }' \
    '.write tmm1 bf16 = { 16777216 1 }' '.write tmm2 bf16 = { 1 1 }' 'tdpbf16ps tmm0, tmm1, tmm2' \
    '.expect tmm0 f32 = { 0 }' >t.tasm
  passes t.tasm 1
  expect 1 tileemu run --numerics llvm t.tasm
  has err "got 1 (0x3f800000)"
}

# statistics BODY: runs the body 1000 times on full tiles and a half-height tmm3 and tmm4.
statistics() {
  printf '%s\n' '.tilecfg cfg tmm0=16x64 tmm1=16x64 tmm2=16x64 tmm3=8x64 tmm4=8x64' '.buffer m u8 1024' \
    'ldtilecfg [cfg]' '.for i, 0, 1000' "$@" '.end' >t.tasm
  expect 0 tileemu run t.tasm --json report.json
}

test_statistics() {
  statistics 'tileloadd tmm1, [m], 64' 'tdpbssd tmm0, tmm1, tmm2' 'tdpbf16ps tmm3, tmm4, tmm2'
  json report.json '.version == 1 and .target == "spr" and .instructions.total == 3001
    and .instructions.by_mnemonic == {ldtilecfg: 1, tileloadd: 1000, tdpbssd: 1000, tdpbf16ps: 1000}
    and .macs == 1000 * (16384 + 4096) and .bytes_loaded == 1024000 and .bytes_stored == 0
    and .operations_per_byte == 40 and .amx.tile_fill == 0.75 and .findings == []'
  has out "cycles (estimate)"
  # A chain into one accumulator runs at 16 cycles a step, not at the latency of 52.
  statistics 'tdpbf16ps tmm0, tmm1, tmm2'
  json report.json '.amx | .bottleneck == "multiplies" and .estimated_cycles >= 16000 and .estimated_cycles < 16400'
  statistics 'tileloaddt1 tmm1, [m], 64' 'tdpbf16ps tmm0, tmm1, tmm2'
  json report.json '.amx | .bottleneck == "loads" and .estimated_cycles >= 33000 and .estimated_cycles < 33400'
  statistics 'ldtilecfg [cfg]'
  json report.json '.amx | .bottleneck == "configuration" and .redundant_config_loads == 1000'
}

# The pause is the writer's, so this does not depend on the speed of the host.
test_progress_shows_only_on_a_terminal() {
  need script
  printf '.for i, 0, 10000\ntilerelease\n.end\n' | tileemu asm - -o t.bin
  local slowly="(head -c 12 t.bin; sleep 2.5; tail -c +13 t.bin) | ${EMULATOR:-} '$TILEEMU' run -"
  sh -c "$slowly" >plain 2>&1 &
  script -qec "$slowly" /dev/null >terminal
  wait $!
  has terminal "4096 instructions in"
  lacks plain "instructions in"
}

run_tests "$@"
