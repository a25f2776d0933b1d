#!/bin/bash
# `tileemu diff`: a trace against copies with one thing changed.
. "$(dirname "$0")/../lib/lib.sh"

original() {
  cat >a.tasm <<'EOF'
.tilecfg cfg tmm0=2x8 tmm1=2x4 tmm2=1x8
.buffer a bf16 2x2 = { 1 2  3 4 }
.buffer b bf16 4 = { 1 0 0 1 }
.buffer c f32 3x2 = { 1 1  1 1  0 0 }
ldtilecfg [cfg]
tileloadd tmm0, [c], 8
tileloadd tmm1, [a], 4
tileloadd tmm2, [b], 8
tdpbf16ps tmm0, tmm1, tmm2
tilestored [c], 8, tmm0
EOF
}

# differs SED-SCRIPT TEXT...: against a.tasm, the changed copy gives each text.
differs() {
  local text
  sed "$1" a.tasm >b.tasm
  expect 1 tileemu diff a.tasm b.tasm
  for text in "${@:2}"; do has out "$text"; done
}

test_the_same_trace_in_either_form() {
  original
  tileemu asm a.tasm -o a.bin
  expect 0 tileemu diff a.tasm - <a.bin
  has out 'No difference in 6 instructions.'
  local trace
  for trace in "$TOP_SRCDIR"/traces/{xe2_local,conformance/xe2_block2d,conformance/amx_faults}.tasm; do
    tileemu disasm "$trace" >again.tasm
    expect 0 tileemu diff --quiet "$trace" again.tasm
    [ ! -s out ]
  done
}

test_each_kind_of_difference() {
  original
  differs 's/3 4 }/5 4 }/' 'differ at instruction 3' 'a.tasm:7: #3 tileloadd tmm1' 'b.tasm:7: #3' 'tmm1[1,0] as bf16' \
    'first:  3 (0x4040) from a+4' 'second: 5 (0x40a0) from a+4' '1 of 4 elements differs'
  differs 's/tdpbf16ps/tdpbssd/' 'instruction 5' 'not the same instruction'
  differs 's/tmm2=1x8/& tmm3=1x4/' 'instruction 1' 'tmm3 is 0x0 in the first, 1x4 in the second'
  differs 's/tilestored \[c\]/tilestored [c + 8]/' 'instruction 6' 'different places'
  differs 's/\[b\], 8/[b + 4], 8/' 'instruction 4' 'the first completes, the second faults (pf)'
  differs '$d' 'instruction 6' 'b.tasm: ends after 5 instructions'
  differs '$a tilerelease' 'instruction 7' 'a.tasm: ends after 6 instructions'
}

test_a_tolerance() {
  original
  # C[0,1] starts 4 ulp above 1. Adding 2 doubles the ulp, so the result is 2 apart.
  differs 's/{ 1 1  1/{ 1 0x3f800004  1/' 'instruction 2' 'tmm0[0,1] as f32, 4 ulp apart'
  expect 1 tileemu diff --ulp 3 a.tasm b.tasm
  expect 0 tileemu diff --ulp 4 a.tasm b.tasm
  has out 'beyond 4 ulp'
  sed 's/{ 1 1  1/{ 1 nan  1/' a.tasm >nan.tasm
  sed 's/{ 1 1  1/{ 1 0x7fc00001  1/' a.tasm >payload.tasm
  expect 1 tileemu diff --ulp 1G a.tasm nan.tasm
  expect 1 tileemu diff nan.tasm payload.tasm
  expect 0 tileemu diff --ulp 1 nan.tasm payload.tasm
}

test_data_that_is_only_moved_needs_a_type() {
  printf '%s\n' '.target bmg' '.buffer m u32 1' '.set r0 u32 = { 0x3f800000 }' 'scatter.b32.block [m], r0, count=1' >a.tasm
  differs 's/0x3f800000/0x3f800001/' 'r0 as u32' 'to m'
  expect 1 tileemu diff --ulp 1 a.tasm b.tasm
  expect 0 tileemu diff --ulp 1 --type f32 a.tasm b.tasm
}

test_dpas() {
  printf '%s\n' '.target bmg' '.set r0 s8 = { 3 }' '.set r8 s8 = { 0 0 0 0  2 }' 'dpas.8x2 r16:s32, null, r8:s8, r0:s8' >a.tasm
  differs 's/{ 3 }/{ -3 }/' 'r16[0,1] as s32' 'first:  6 ' 'second: -6 '
}

# turns ADDRESS THREAD:VALUE...: each thread loads its value, in that order.
turns() {
  local turn
  printf '%s\n' '.memory open' '.tilecfg cfg tmm0=1x4'
  for turn in "${@:2}"; do
    printf '%s\n' ".thread ${turn%:*}" 'ldtilecfg [cfg]' ".write [$1] u32 = { ${turn#*:} }" "tileloadd tmm0, [$1], 4" \
      "tilestored [$1 + 64], 4, tmm0"
  done
}

test_threads_whatever_their_order_numbers_and_addresses() {
  turns 0x7000000 1:10 2:20 1:11 2:21 >a.tasm
  turns 0x9000000 1:20 1:21 2:10 2:11 >b.tasm
  expect 0 tileemu diff a.tasm b.tasm
  expect 1 tileemu diff --thread 1 a.tasm b.tasm
  expect 0 tileemu diff --thread 1:2 a.tasm b.tasm
  turns 0x9000000 1:20 1:98 2:10 2:99 >b.tasm
  expect 1 tileemu diff a.tasm b.tasm
  has out 'instruction 5 of a thread'
  has out 'first:  11 '
  has out 'second: 99 '
  turns 0x9000000 1:20 1:21 2:10 2:11 3:0 >b.tasm
  expect 1 tileemu diff a.tasm b.tasm
  has out 'a.tasm: has no such thread'
}

test_wrong_calls() {
  original
  echo 'tilezero tmm' >broken.tasm
  expect 2 tileemu diff a.tasm
  expect 2 tileemu diff a.tasm missing.tasm
  expect 2 tileemu diff - -
  expect 2 tileemu diff --thread 0 a.tasm a.tasm
  expect 2 tileemu diff --thread 7 a.tasm a.tasm
  has err 'there is no thread 7'
  expect 2 tileemu diff a.tasm broken.tasm
  has err 'broken.tasm:1:'
}

run_tests "$@"
