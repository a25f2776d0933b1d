#!/bin/bash
# Diamond Rapids under exec: APX, and what CPUID says. tests/exec/avx512 has the vector instructions.
# APX_CASES and CSMITH_SEEDS in the environment ask for more.
. "$(dirname "$0")/../avx512/lib.sh"
HERE=$TOP_SRCDIR/tests/exec/dmr
ulimit -c 0

# for_dmr NAME ARGUMENT...: builds $SCRATCH/NAME.
for_dmr() {
  need clang-22
  build "$1" clang-22 -D_GNU_SOURCE -O2 -g -march=diamondrapids "${@:2}"
}

on_dmr() { expect 0 exec_on "$HOST" --quiet --target dmr --avx512 all -- "$@"; }

test_encodings_are_llvms() {
  need_feature ZYDIS
  need python3 llvm-config-22
  expect 0 python3 "$HERE/encodings.py" "$TOP_BUILDDIR/tileemu-disassembler" "$(llvm-config-22 --bindir)"
  # Each name of the table has been through the assembler.
  echo '#define TE_NEWER_NAME(NAME, name) name
#define TE_NEWER_FORM(...)
#include "exec/code/newer.def"' | $CC -E -P -I"$TOP_SRCDIR/src" - | grep -oE '[a-z0-9]+' >names
  [ "$(wc -l <names)" -gt 100 ]
  for name in $(sed -E 's/^(ccmp|ctest|cfcmov|setzu)$/&e/; s/^cmpcc/cmpe/' names); do grep -qx "$name" out || fail "no $name"; done
}

build_sequences() {
  need python3
  [ -e "$SCRATCH/sequences.s" ] || python3 "$HERE/sequences.py" 1 "${APX_CASES:-500}" >"$SCRATCH/sequences.s"
  for_dmr sequences -mno-apxf -mno-avx "$HERE/programs/sequences.c" "$SCRATCH/sequences.s"
}

check_every_form_equals_older_instructions() {
  build_sequences
  on_dmr "$SCRATCH/sequences" 8
}

check_signals_land_anywhere() {
  build_sequences
  on_dmr "$SCRATCH/sequences" 1 signals
}

check_hazards() {
  for_dmr hazards -pthread "$HERE/programs/hazards.c"
  for case in threads forks signals save_and_restore faults compare_and_add tiles_and_vectors generated \
    patches_itself keeps_old_values hemmed_in callbacks; do
    on_dmr "$SCRATCH/hazards" $case
  done
}

check_exceptions() {
  for_dmr exceptions --driver-mode=g++ "$PROGRAMS/exceptions.cc"
  on_dmr "$SCRATCH/exceptions"
}

check_ciphers() {
  for_dmr ciphers "$HERE/programs/ciphers.c"
  for case in sha512 sm3 sm4; do on_dmr "$SCRATCH/ciphers" $case; done
}

check_compiled_loops() {
  for_dmr loops -O3 -ffp-contract=off -fno-math-errno -mprefer-vector-width=512 "$PROGRAMS/loops.c" -lm
  build plain_loops $CC -O0 -ffp-contract=off "$PROGRAMS/loops.c" -lm
  on_dmr "$SCRATCH/loops"
  "$SCRATCH/plain_loops" | diff - out
}

check_csmith() {
  local seed levels=(-O1 -O2 -O3 -Os)
  need csmith
  for seed in ${CSMITH_SEEDS:-1 2 3 4}; do
    csmith --seed "$seed" >random.c
    for_dmr "csmith$seed" -w -g0 "${levels[seed % 4]}" -I/usr/include/csmith random.c
    build "plain$seed" $CC -w -I/usr/include/csmith random.c
    on_dmr "$SCRATCH/csmith$seed"
    "$SCRATCH/plain$seed" | diff - out
  done
}

# QEMU is left out: some of its versions take REX2 for AAD.
HOSTS='native avx2' on_each_host every_form_equals_older_instructions signals_land_anywhere hazards exceptions ciphers compiled_loops csmith

# Some 30,000 calls would otherwise trap twice each.
test_short_entries_stop_trapping() {
  need_host native
  need strace
  strace -o /dev/null true 2>/dev/null || skip "strace cannot trace a process here"
  for linking in -pie -no-pie; do
    for_dmr hazards$linking $linking -pthread "$HERE/programs/hazards.c"
    ASAN_OPTIONS=detect_leaks=0 expect 0 strace -f -o log -e trace=none "$TILEEMU" exec --target dmr -- "$SCRATCH/hazards$linking" callbacks
    [ "$(grep -c SIGILL log)" -lt 500 ] || fail "$(grep -c SIGILL log) traps"
  done
}

test_a_gemm_built_for_it() {
  need_host native
  HOST=native
  for_dmr gemm "$TOP_SRCDIR/tests/exec/programs/gemm.c"
  on_dmr "$SCRATCH/gemm" int8 64
  has out correct
  expect 0 tileemu scan --target dmr --json report.json "$SCRATCH/gemm"
  json report.json '.apx.total > 20 and .apx.by_mnemonic.push2p + .apx.by_mnemonic.pushp > 0 and .instructions.by_mnemonic.tdpbssd >= 4'
  expect 1 tileemu scan --target gnr "$SCRATCH/gemm"
  has out 'apx (the target lacks this feature)'
  ! grep -qw apx /proc/cpuinfo || return 0 # then nothing traps
  expect 132 tileemu exec --target gnr -- "$SCRATCH/gemm" int8 64
  has err 'target gnr (Granite Rapids) has no apx (Intel APX); try --target dmr'
}

test_rex2_on_cpuid_is_named() {
  need_host native
  echo 'int main(void) { __asm__(".byte 0xD5, 0x80, 0xA2"); }' | $CC -xc - -o prefixed
  expect 125 tileemu exec --target dmr -- ./prefixed
  has err "is not emulated with APX's REX2 prefix"
  expect 1 tileemu scan --target dmr prefixed
  has out 'cpuid (not emulated)'
}

# The bits are those of Intel's reference; Granite Rapids's leaf 24h is from a dump of the chip.
test_cpuid_has_each_targets_features() {
  local options wanted
  need_host native
  $CC -D_GNU_SOURCE "$HERE/programs/features.c" -o features
  while IFS='|' read -r options wanted; do
    expect 0 tileemu exec --quiet --avx512 all $options -- ./features
    [ "$(cat out)" = "$wanted" ] || fail "$options: $(cat out)"
  done <<END
--target emr|c06f2: 7.1 00001c30 00000000, avx10 00000, apx 0 0
--target gnr|a06d1: 7.1 00201c30 00084000, avx10 70001, apx 0 0
--target gnrd|a06e1: 7.1 00201c30 00084100, avx10 70001, apx 0 0
--target dmr|400f10: 7.1 80a01cb7 00284530, avx10 70002, apx 1 1
--target dmr --feature -apx,-avx10_2|400f10: 7.1 80a01cb7 00084530, avx10 70001, apx 0 0
--target dmr --feature -avx512f|400f10: 7.1 80a01c97 00204530, avx10 00000, apx 1 1
--target spr --feature +apx|806f8: 7.1 00001c30 00200000, avx10 00000, apx 1 1
END
}

test_gdb_stops_in_apx_and_shows_it() {
  need_host native
  need gdb
  gdb -nx -batch -ex 'python import gdb.disassembler' -ex run /bin/true >probe 2>&1 || true
  ! grep -q -e Error -e 'not supported' probe && grep -q 'exited normally' probe || skip "gdb is too old, or cannot trace here"
  cat >stepped.s <<'END'
  .globl main, one, last
main: pushp %rbx
one:  mov $41, %r16d
two:  add $1, %r16, %r17
last: vcvtph2hf8 %ymm1, %xmm2
  popp %rbx
  lea -42(%r17), %eax
  ret
  .section .note.GNU-stack, "", @progbits
END
  for_dmr stepped -g0 stepped.s
  printf '%s\n' 'break one' 'break last' run 'x/3i $pc' continue 'info apx' 'print $apx(17)' continue >commands
  expect 0 timeout -s KILL 60 "$TILEEMU" exec --target dmr --gdb-command 'gdb -nx -batch -x commands' -- "$SCRATCH/stepped"
  grep -Eq '<two>:\s+add r17, r16, 0x1$' out && grep -Eq '<last>:\s+vcvtph2hf8 xmm2, ymm1$' out || fail "$(cat out)"
  grep -Eq '^r16 +0x29 +41$' out
  has out '$1 = 42'
  has out 'exited normally'
}

run_tests "$@"
