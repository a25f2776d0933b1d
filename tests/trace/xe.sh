# The Xe unit through the command line: traces, faults, warnings, statistics and --numerics all.
. "$(dirname "$0")/../lib/lib.sh"

TRACES=$TOP_SRCDIR/traces

# trace LINE...: writes t.tasm, whose third line is the first one given.
trace() {
  printf '%s\n' '.buffer m u8 8192 = random 1' '.surface S [m] width=128 height=32 pitch=128' "$@" >t.tasm
}

# refuses STATUS LINE TEXT...: that one statement ends the run so, with each text in the message.
refuses() {
  local text
  trace "$2"
  expect "$1" tileemu run t.tasm
  for text in "t.tasm:3:" "${@:3}"; do has err "$text"; done
}

test_every_trace_as_text_binary_and_disassembly() {
  local file form target backend
  for file in "$TRACES"/xe2_*.tasm "$TRACES"/conformance/xe2_*.tasm; do
    tileemu asm "$file" -o t.bin
    tileemu disasm t.bin >again.tasm
    for form in "$file" t.bin again.tasm; do
      for target in pvc bmg; do
        for backend in reference auto; do
          expect 0 tileemu run --target $target --backend $backend --json - "$form"
          has out "\"passed\": $(grep -c '^\.expect' "$file"),"
        done
      done
    done
  done
}

test_the_generated_traces_are_the_oracles() {
  need_numpy
  "$PYTHON" "$TOP_SRCDIR/tests/trace/xe_traces.py" .
  local file
  for file in xe2_gemm_{bf16,int8,tf32}.tasm conformance/xe2_dot.tasm; do cmp "$file" "$TRACES/$file"; done
}

test_the_examples_are_silent_under_check() {
  local file
  for file in "$TRACES"/xe2_*.tasm; do
    expect 0 tileemu run --check "$file"
    lacks err warning
  done
}

test_every_form_survives_the_binary_format() {
  cat >forms <<'END'
dpas.8x3 r1+32:f16, r9:f32, r16:f16, r30+32:f16
dpas.0x4294967295 r0:f64, null, r67108863+63:u2, r3:e4m3
load2d.b16.transform.transpose r300, [m + 2] width=30 height=0 pitch=4294967295, -2147483648, 7, 3r5x7c
store2d.b64 [m - 64] width=64 height=1 pitch=64, 1, -1, 1r8x1c, r5
prefetch2d.b8 [0xffffffffffffffc0] width=64 height=2 pitch=80, 0, 0, 32r16x4c
gather.b16.widen.zero r2, slm[-4], r1:s64, lanes=32, count=3, mask=0xf0f0
scatter.b64.block [m], r2, count=64, mask=0x0
load_matrix.b8.column_major.block_io r7, slm[12], 32x64, 1, 2, 3x4, block=16x8
store_matrix.b32 slm[0], 0x5, 0, 0, 0x0, r7
sdot.4x8 r0:s32, r1:u32, r2+4:u32
sudotaccsat.v3.4x8 r0:s64, r1:s16, r2:u16, r3:s64, lanes=5
END
  trace "$(cat forms)"
  tileemu asm t.tasm -o t.bin
  tileemu disasm t.bin >again.tasm
  local line
  while read -r line; do has again.tasm "$line"; done <forms
}

test_operands_take_expressions_and_any_case() {
  trace '.const H = 4' '.set r0 u32 = { 1 2 3 4 }' 'SCATTER.B32.BLOCK SLM[0], R0, COUNT=H' '.for i, 1, 3' \
    'LOAD2D.B16 r(8 * i), S, 2 * i, -i, (H * i)R16X1C' 'Load_Matrix.b32 r(i), slm[0], HxH, 0, i, 1Xi' \
    'DPAS.8X(i) r32:F32, NULL, r8:F16, r0+32 * i:f16' '.end' '.expect r1 u32 = { 2 }' '.expect r2 u32 = { 3 4 }'
  expect 0 tileemu run -v t.tasm
  has out "load2d.b16 r16, [m] width=128 height=32 pitch=128, 4, -2, 8r16x1c"
  has out "dpas.8x1 r32:f32, null, r8:f16, r0+32:f16"
}

test_syntax_errors() {
  refuses 2 'dpas r24:f32, null, r8:f16, r0:f16' dpas.8x8
  refuses 2 'dpas.8x8 r24, null, r8:f16, r0:f16' "the register's type"
  refuses 2 'load2d r0, S, 0, 0, 8r16x1c' "element width"
  refuses 2 'load2d.b16.vnni r0, S, 0, 0, 8r16x1c' "'vnni'"
  refuses 2 'load2d.b16 r0, S, 0, 0, 8x16' 8r16x1c
  refuses 2 'load2d.b16 r0, S, 0, 0, 99999999999r16x1c' "block height"
  refuses 2 'load2d.b16 r0, m, 0, 0, 8r16x1c' "is a buffer"
  refuses 2 'scatter.b32.zero [m], r0:s32, r1' "'zero'"
  refuses 2 'gather.b32 r1, [m], r0:s32, lanes=1, lanes=2' "end of the line"
  refuses 2 'load_matrix.b16 r0, [m], 8x8, 0, 0, 8x8' "slm[0]"
  refuses 2 'sdot.v2.v3 r0:s32, r1:s8, r2:s8' "vector length"
}

test_an_illegal_shape_lists_the_nearest_legal_ones() {
  refuses 1 'load2d.b16 r0, S, 0, 0, 12r16x1c' "--rules hw allows it" \
    "nearest legal: load2d.b16 16r16x1c, load2d.b16 8r16x1c"
  expect 0 tileemu run --rules hw t.tasm
  refuses 1 'load2d.b16.transpose r0, S, 0, 0, 16r16x1c' "nearest legal: load2d.b32.transpose 16r8x1c"
  refuses 1 'store2d.b16 S, 0, 0, 16r16x1c, r0' "nearest legal: store2d.b16 8r16x1c"
  refuses 1 'dpas.8x8 r24:f32, r16:f16, r8:tf32, r0:tf32' "C is f16" "A): (f32, f32, tf32, tf32)"
  refuses 1 'dpas.8x8 r24:f32, null, r8:bf16, r0:f16' "(f32, null, f16, f16), (f32, null, bf16, bf16)"
  refuses 1 'dpas.8x8 r24:s32, null, r8:f16, r0:u4' "bmg multiplies that A only by: u8 s8 u4 s4 u2 s2"
  refuses 1 'dpas.8x8 r24:f32, null, r8:e5m2, r0:e5m2' "bmg multiplies only: u8 s8 f16 bf16 tf32 u4 s4 u2 s2"
  refuses 1 'dpas.8x9 r24:s32, null, r8:s8, r0:s8' "nearest legal: dpas.8x8"
  refuses 1 'gather.b32 r1, [m], r0:s32, count=17' "nearest legal: count=16"
  trace 'load2d.b32 r0, S, 0, 0, 8r8x1c'
  expect 1 tileemu run --rules mlir t.tasm
  has err "--rules uarch allows it"
}

test_other_faults() {
  refuses 1 'load2d.b16 r126, S, 0, 0, 8r16x1c' "reaches r129" ".registers 256"
  refuses 1 'dpas.8x8 r24:f32, null, r8:f16, r0+32:f16' "A must start on a multiple of 64"
  refuses 1 'gather.b32 r1, [m], r0:f32' "the offsets are f32"
  refuses 1 'gather.b32 r1, [m + 8190], r0:s32, mask=4' "#PF" "lane 2"
  refuses 1 'load_matrix.b16 r0, slm[131000], 8x16, 0, 0, 8x16' "#PF" "131072 bytes"
  refuses 1 'load_matrix.b16 r0, slm[0], 32x64, 0, 0, 8x16, block=5x16' "must divide"
  refuses 1 'load_matrix.b16 r0, slm[0], 32x64, 0, 0, 32x16' "512 elements"
  refuses 1 'load_matrix.b16 r0, slm[0], 32x64, 0, 0, 16x16, block=2x2' "more than 32 blocks"
  refuses 1 'sdot r0:s32, r1:u32, r2:u32' "need the packed format"
  refuses 1 'sdot.v4 r0:s8, r1:s16, r2:s16' "narrower"
  refuses 1 'sdot.v4 r0:s32, r1:s8, r2:s8, lanes=33' "33 lanes"
  trace '.registers 256' 'load2d.b16 r252, S, 0, 0, 8r16x1c'
  expect 0 tileemu run t.tasm
  expect 1 tileemu run --target spr "$TRACES/xe2_gemm_int8.tasm"
  has err "try --target pvc or bmg"
}

test_a_dpas_like_the_last_is_still_validated() {
  local operands
  for operands in 'r121:f32, r16:f32, r8:f16, r0:f16' 'r24:f32, r121:f32, r8:f16, r0:f16' \
    'r24:f32, r16:f32, r8+32:f16, r0:f16' 'r24:f32, r16:f32, r8:f16, r125:f16' 'r24:f32, r16:s32, r8:f16, r0:f16'; do
    trace 'dpas.8x8 r24:f32, r16:f32, r8:f16, r0:f16' '.fault illegal' "dpas.8x8 $operands"
    expect 0 tileemu run t.tasm
  done
}

test_a_broken_surface_rule_warns_once_and_the_run_goes_on() {
  trace '.write [m + 72] u16 = { 7 8 }' '.for i, 0, 5' \
    'load2d.b16 r0, [m] width=32 height=8 pitch=72, 0, 1, 8r16x1c' '.end' '.expect r0 u16 = { 7 8 }'
  expect 0 tileemu run --json r.json t.tasm
  has err "t.tasm:5: warning: surface width 32 is under the minimum of 64, and pitch 72 is not a multiple of 16"
  json r.json '[.findings[] | .code, .line, .count] == ["surface-rule", 5, 5] and .expectations.passed == 1'
  expect 0 tileemu run --target pvc t.tasm
  lacks err pitch
  expect 1 tileemu run --check t.tasm
}

test_undefined_results_warn() {
  trace '.set r0 s8 = { 1 1 100 100 }' 'sdotaccsat.v2 r2:s8, r0:s8, r0:s8, r1:s8, lanes=2' \
    '.set r3 s32 = { 0 8 2 }' '.set r4 u32 = { 1 2 3 }' 'scatter.b32 [m], r3:s32, r4, lanes=3' \
    'load_matrix.b16 r0, slm[0], 32x64, 30, 0, 8x16' 'scatter.b32 [m], r5:s32, r6'
  expect 0 tileemu run --json r.json t.tasm
  has err "t.tasm:4: warning: in lane 1, the products of sdotaccsat overflow 8 bits"
  has err "t.tasm:7: warning: lanes 0 and 2"
  has err "t.tasm:8: warning: the 8x16 tile at row 30"
  json r.json '[.findings[].code] == ["undefined-result", "undefined-result", "undefined-result"]'
}

test_denormal_modes() {
  local target flush type tiny result
  while read -r target flush type tiny result; do
    trace ".flush $flush" ".set r0 $type = { $tiny }" ".set r8 $type = { 1 }" \
      "dpas.8x1 r16:f32, null, r8:$type, r0:$type" ".expect r16 f32 = { $result }"
    expect 0 tileemu run --target "$target" t.tasm
  done <<'END'
bmg none bf16 0x0001 0x00010000
pvc none bf16 0x0001 0
bmg bf16 bf16 0x0001 0
bmg f32 bf16 0x0001 0
bmg none tf32 0x00003fff 0x00002000
pvc none tf32 0x00002000 0
pvc none f16 0x0001 0x33800000
bmg bf16 f16 0x0001 0x33800000
bmg f16 f16 0x0001 0
END
}

test_statistics() {
  trace 'prefetch2d.b16 S, 0, 0, 8r16x1c' 'prefetch2d.b16 S, 16, 0, 8r16x1c' 'prefetch2d.b16 S, 0, 32, 8r16x1c' \
    'load2d.b16 r0, S, 0, -2, 8r16x1c' 'dpas.8x2 r16:f32, null, r8:f16, r0:f16' 'store2d.b32 S, 24, 0, 2r16x1c, r16'
  expect 0 tileemu run --json r.json t.tasm
  has out "unused prefetches"
  json r.json '.macs == 512 and .bytes_loaded == 192 and .bytes_stored == 64 and .instructions.total == 6'
  json r.json '.xe | .dpas_fill == 0.25 and .bytes_clipped == 128 and .unused_prefetches == 2'
  json r.json '.xe | .block_bytes_prefetched == 512 and .matrix_cycles == {pvc: 2, bmg: 4}'
  # Three prefetches, 3 + 45 for the load, 23 for the DPAS and 1 for the store.
  json r.json '.xe.estimated_cycles == {pvc: 75, bmg: 75}'
  expect 0 tileemu run --json - "$TRACES/xe2_local.tasm"
  json out '.xe.bank_conflicts == 15'
}

test_independent_multiplies_issue_back_to_back() {
  trace '.for i, 0, 10' 'dpas.8x8 r(16 + 8 * i):s32, null, r8:s8, r0:s8' '.end'
  expect 0 tileemu run --json - t.tasm
  json out '.xe.estimated_cycles == {pvc: (9 * 8 + 29), bmg: (9 * 16 + 33)}'
}

# The second load overwrites the middle of the first one's registers, and is ready at 8 + 2 + 45.
test_a_read_waits_for_the_last_writer_of_each_register() {
  local read cycles
  while read -r read cycles; do
    trace 'load2d.b32 r8, S, 0, 0, 8r16x1c' 'load2d.b32 r12, S, 0, 0, 2r16x1c' "store2d.b32 S, 0, 0, $read"
    expect 0 tileemu run --json - t.tasm
    json out ".xe.estimated_cycles.bmg == $cycles"
  done <<'END'
4r16x1c,r8 53+4
4r16x1c,r9 55+4
4r16x1c,r13 55+4
4r16x1c,r14 53+4
END
}

test_selftest_covers_dpas_and_block_loads() {
  expect 0 tileemu selftest --seed 3 --cases 64
  grep -q '^Backend ' out || skip "this host has no fast backend"
  grep -q 'dpas, tf32, wide  *ok$' out
  grep -q 'load2d.transpose  *ok$' out
}

# 1 + 2^-24 + 2^-24 twice over: chain loses all four small products, and the others none.
test_all_numerics_measures_finished_results() {
  trace '.set r0 f16 = { 1 0 0x0c00 0x0c00 }' '.set r8 f16 = { 1 }' '.set r9 f16 = { 0x0c00 0x0c00 }' \
    'dpas.8x1 r16:f32, null, r8:f16, r0:f16' '.set r0 f16 = { 0 }' 'dpas.8x1 r17:f32, r16:f32, r8:f16, r0:f16' \
    '.expect r17 f32 = { 0x3f800002 }'
  expect 0 tileemu run --numerics all --json r.json t.tasm
  has out "or with 2 ulp"
  json r.json '.models | .results == 16 and .stage.differing == 0 and .wide.failed_expectations == 0'
  json r.json '.models.chain | .differing == 1 and .max_ulp == 2 and .failed_expectations == 1'
  json r.json '.models.chain.max_absolute * 4194304 | . > 0.999 and . < 1.001'
  expect 1 tileemu run --numerics chain t.tasm
}

test_all_numerics_with_nothing_to_compare() {
  expect 0 tileemu run --numerics all "$TRACES/xe2_gemm_int8.tasm"
  has out "cannot differ"
  expect 2 tileemu run --numerics all "$TRACES/conformance/amx_first.tasm"
  has err "models of DPAS"
}

test_the_manuals_instructions_are_legal() {
  printf '.buffer %s u8 8192\n' a c table >t.tasm
  awk '/^```/ { plain = !open && $0 == "```"; open = !open; next } plain' "$TOP_SRCDIR/docs/xe.md" >>t.tasm
  expect 0 tileemu run --json - t.tasm
  json out '.instructions.total == 14'
}

run_tests "$@"
