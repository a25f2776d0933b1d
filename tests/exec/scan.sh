# tileemu scan, on files whose contents are known from their assembly source.
. "$(dirname "$0")/../lib/lib.sh"

assemble() {
  need_feature ZYDIS
  $CC -c -x assembler -o "$1" -
}

kernel() {
  assemble kernel.o <<'END'
  .type multiply, @function
multiply:
  ldtilecfg (%rdi)
  tileloadd (%rsi,%rdx), %tmm1
  tdpbf16ps %tmm2, %tmm1, %tmm0
  tdpbf16ps %tmm2, %tmm1, %tmm0
  vpaddd %zmm1, %zmm2, %zmm3
  vpaddd %ymm1, %ymm2, %ymm3
  kmovw %eax, %k1
  {vex} vpdpbusd %ymm1, %ymm2, %ymm3
  movabs $0xc24978e2c4, %rax
  ret
  .type ask, @function
ask:
  cpuid
  mov $0x1023, %edi
  mov $18, %esi
  syscall
  ret
  .section .note.GNU-stack, "", @progbits
END
}

test_lists_what_a_file_uses() {
  kernel
  $CC -shared -nostdlib kernel.o -o kernel.so
  for file in kernel.o kernel.so; do
    expect 0 tileemu scan --json report.json $file
    has out 'tdpbf16ps 2'
    has out 'in multiply'
    has out 'Nothing is unsupported'
    json report.json '.instructions == {total: 4, by_mnemonic: {ldtilecfg: 1, tileloadd: 1, tdpbf16ps: 2}}'
    json report.json '.avx512.by_mnemonic == {kmovw: 1, vpaddd: 1, vpdpbusd: 1}'
    json report.json '.cpuid == 1 and .requests_permission and .shown_avx512 and .unsupported == []'
    json report.json '[.functions[] | [.function, .count]] == [["multiply", 4]]'
  done
}

test_names_what_would_stop_it() {
  assemble later.o <<'END'
  .type later, @function
later:
  vexp2ps %zmm1, %zmm2
  .byte 0xc4, 0xe2, 0x6b, 0x5c, 0xc1             # tdpfp16ps
  .byte 0x62, 0xf5, 0x6d, 0x48, 0x58, 0x48, 0x01 # vaddbf16 of AVX10.2
  vexp2ps %zmm1, %zmm2
END
  expect 1 tileemu scan later.o
  has out 'vexp2ps (not emulated): 2, the first at 0x40 in later'
  has out 'tdpfp16ps (the target lacks it): 1, the first at 0x46 in later'
  expect 1 tileemu scan --target gnr --json - later.o
  json out '[.unsupported[] | [.mnemonic, .count, .address]] == [["vexp2ps", 2, "0x40"], ["unknown", 1, "0x4b"]]'
}

test_a_file_without_amx() {
  echo 'mov $0x1023, %eax; ret' | assemble plain.o
  expect 0 tileemu scan --json - plain.o
  json out '.instructions.total == 0 and (.requests_permission or .shown_avx512 | not)'
}

test_refuses_what_it_cannot_read() {
  kernel
  : >empty
  head -c 100 kernel.o >short.o
  expect 2 tileemu scan missing
  has err 'missing: No such file'
  expect 2 tileemu scan .
  has err 'not a regular file'
  expect 2 tileemu scan empty
  has err 'empty: not an ELF file'
  expect 2 tileemu scan short.o
  has err 'short.o: section header 0 lies past the end'
  expect 2 tileemu scan --target bmg kernel.o
  has err 'is a GPU'
}

test_survives_damage() {
  kernel
  local size round status
  size=$(wc -c <kernel.o)
  RANDOM=1
  for ((round = 0; round < 40; round++)); do
    cp kernel.o damaged.o
    printf '\xff\xff\xff\x7f' | dd of=damaged.o bs=1 seek=$((RANDOM % size)) conv=notrunc status=none
    status=0
    tileemu scan damaged.o >out 2>err || status=$?
    [ $status -le 2 ] && lacks err Sanitizer || fail "round $round: exit status $status"
  done
}

run_tests "$@"
