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
  .byte 0x62, 0xf7, 0x6d, 0x48, 0x58, 0xc1       # of a map that has no vector instruction yet
END
  expect 1 tileemu scan later.o
  has out 'vexp2ps (not emulated): 2, the first at 0x40 in later'
  has out 'tdpfp16ps (the target lacks it): 1, the first at 0x46 in later'
  expect 1 tileemu scan --target gnr --json - later.o
  json out '[.unsupported[] | [.mnemonic, .count, .address]] == [["vexp2ps", 2, "0x40"], ["unknown", 1, "0x58"], ["avx10_2", 1, "0x4b"]]'
  expect 1 tileemu scan --target dmr --json - later.o
  json out '[.unsupported[].mnemonic] == ["vexp2ps", "unknown"] and .avx512.by_mnemonic == {vaddbf16: 1}'
}

test_tile_instructions_in_the_encoding_of_apx() {
  echo '.byte 0x62, 0xf2, 0x7f, 0x08, 0x4b, 0x04, 0x08' | assemble rax.o # {evex} tileloadd (%rax,%rcx), %tmm0
  echo '.byte 0x62, 0xfa, 0x7f, 0x08, 0x4b, 0x04, 0x08' | assemble r16.o
  for file in rax.o r16.o; do
    expect 1 tileemu scan $file
    has out 'apx (the target lacks this feature): 1'
    expect 0 tileemu scan --target dmr $file
  done
}

test_names_features_that_exec_does_not_provide() {
  echo 'extrq %xmm1, %xmm0; vprotb %xmm1, %xmm2, %xmm3; monitor; clzero; femms; serialize; ret' | assemble other.o
  expect 0 tileemu scan --json report.json other.o
  has out 'sse4a: 1, the first at 0x40'
  lacks out 'Nothing is unsupported'
  json report.json '.absent_features | keys == ["3dnow", "clzero", "monitor", "sse4a", "xop"]'
}

test_goes_on_past_what_it_cannot_decode() {
  assemble data.o <<'END'
  .type skips, @function
skips:
  jmp 1f
  .byte 0x48, 0xb8 # the start of a ten-byte MOV
1:
  cpuid
  tilezero %tmm0
  tilezero %tmm1
  ret
  .type runs_into, @function
runs_into:
  .byte 0x06, 0x07, 0x0e # no instructions in 64-bit mode
  tilerelease
  vexp2ps %zmm1, %zmm2
END
  expect 1 tileemu scan --json report.json data.o
  has out '3 from 0x51 in runs_into'
  json report.json '.cpuid == 1 and .instructions.by_mnemonic == {tilezero: 2, tilerelease: 1}'
  json report.json '[.unsupported[].mnemonic] == ["vexp2ps"] and .complete == false'
  json report.json '[.unread[] | [.function, .count, .address]] == [["skips", 2, "0x42"], ["runs_into", 3, "0x51"]]'
}

test_vouches_only_for_what_it_read() {
  echo '.byte 0x06; ret' | assemble unknown.o
  echo '.data; .byte 1' | assemble no_code.o
  for file in unknown.o no_code.o; do
    expect 1 tileemu scan --json report.json $file
    lacks out 'Nothing is unsupported'
    json report.json '.complete == false and .unsupported == []'
  done
  has out 'no machine code'
  echo 'je 1f; lock; 1: cmpxchg %eax, (%rdi); ret; .byte 0, 0, 0' | assemble padded.o
  expect 0 tileemu scan padded.o
}

# The data is the start of an eleven-byte MOV, which would end just where the hidden code does.
test_data_that_decodes_hides_nothing() {
  local data='ret; .byte 0x48, 0xc7, 0x84, 0x24' code='vexp2ps %zmm1, %zmm2; nop; ret'
  echo "$data; nop; .globl untyped; untyped: $code" | assemble labelled.o
  expect 1 tileemu scan labelled.o
  has out 'vexp2ps (not emulated): 1, the first at 0x46 in untyped'
  echo "$data; 1: $code; jmp 1b" | assemble backward.o
  expect 1 tileemu scan --json - backward.o
  json out '[.unread[].address] == ["0x45"] and .complete == false'
}

# As in glibc, where it would spoil the verdict on every static program.
test_an_unwind_entry_that_starts_in_padding() {
  echo 'ret; .byte 0x0f, 0x1f, 0x40; .cfi_startproc; .byte 0; cpuid; ret; .cfi_endproc' | assemble early.o
  $CC -shared -nostdlib -Wl,--eh-frame-hdr,-z,noexecstack early.o -o early.so
  expect 0 tileemu scan --json - early.so
  json out '.cpuid == 1 and .complete'
}

test_files_without_symbols_or_sections() {
  need strip
  kernel
  $CC -static -nostdlib -Wl,-e,0,--build-id=none,-z,noseparate-code kernel.o -o static
  strip static -o stripped
  cp stripped no_sections
  head -c 8 /dev/zero | dd of=no_sections bs=1 seek=40 conv=notrunc status=none # e_shoff
  head -c 4 /dev/zero | dd of=no_sections bs=1 seek=60 conv=notrunc status=none # e_shnum and e_shstrndx
  head -c -100 stripped >cut_short
  for file in static stripped no_sections cut_short; do
    expect 0 tileemu scan --json - $file
    json out '.instructions.total == 4 and .cpuid == 1 and .complete'
  done
}

test_more_sections_than_the_header_can_count() {
  { seq -f '.section .text.%g, "ax"; ret' 66000 && echo tilerelease; } | assemble many.o
  expect 0 tileemu scan --json - many.o
  json out '.instructions.total == 1'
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
