# bash tests/fuzz/run.sh BUILD TARGET [libFuzzer options]
# Runs a target of a build made with --enable-fuzzing. Its corpus stays in BUILD/fuzz/TARGET, and an input that
# fails is saved beside that.
set -euo pipefail
top=$(cd "$(dirname "$0")/../.." && pwd)
build=$(cd "$1" && pwd)
target=$2
corpus=$build/fuzz/$target
traces=("$top"/traces/*.tasm "$top"/traces/frozen/*.tasm "$top"/tests/check/*/*.tasm "$top"/traces/conformance/amx_faults.tasm)
mkdir -p "$corpus"
cd "$corpus"

npy() { printf '\x93NUMPY\x01\x00\x76\x00%-117s\n%s' "{'descr': '$1', 'fortran_order': $2, 'shape': ($3), }" "$4"; }

case $target in
assembler) for i in "${!traces[@]}"; do cp -f "${traces[i]}" "$i.tasm"; done ;;
binary)
  for trace in "${traces[@]}"; do
    "$build/tileemu" asm "$trace" -o "${trace##*/}.bin"
    # The first chunk's records, which are one zstd frame after 28 bytes, with 32 bytes after it.
    tail -c +29 "${trace##*/}.bin" | head -c -32 | zstd -dcf >"${trace##*/}.records"
  done
  ;;
build_options) echo "-D A=\"b c\" -Ix -cl-std=CL3.0 -ze-x 1 -igc_opts 'a b' -DS=\\\"" >options ;;
npy)
  npy '<f4' False '2, 2' 0123456789abcdef >f4
  npy '>f8' True '1, 2, 1' 0123456789abcdef >f8
  npy '|u1' True '4, 4' 0123456789abcdef >u1
  npy '<i2' False '8,' 0123456789abcdef >i2
  ;;
x86)
  printf '\xC4\xE2\x7B\x4B\x4C\x88\x40\xC4\xE2\x62\x5C\xC1\x64\x67\xC4\xE2\x78\x49\x00' >vex
  printf '\x62\xF3\x7D\x48\x07\xCA\x05\x62\xFA\x7B\x08\x4B\x4C\x08\x40' >evex
  ;;
instruction)
  printf '\xD5\x7C\x03\x44\xA1\x08' >rex2
  printf '\x62\xEC\xF4\x14\x81\xC0\x01\x02\x03\x04' >promoted
  printf '\x62\xFD\x7E\x48\x18\x48\x01' >avx10
  printf '\xC4\xE2\x69\xE4\x1F' >vex
  ;;
elf | frames)
  echo '.globl f; .type f, @function; f: .cfi_startproc; jmp 1f; .byte 6; 1: cpuid; tilezero %tmm0
    vpaddd %zmm1, %zmm2, %zmm3; ret; .cfi_endproc' | cc -c -x assembler - -o object
  cc -shared -nostdlib -Wl,-N,--eh-frame-hdr,--build-id=none object -o library 2>/dev/null
  ;;
spirv) /usr/bin/python3 -B "$top/tests/launch/spellings/modules.py" && rm ./*.npy ;;
visa)
  printf '%s\n' '{ // a comment' '.decl V v_type=G type=UW num_elts=32 align=GRF alias=<$1,64>' '.decl P v_type=P num_elts=16' \
    'cmp.ge (M1_NM, 16) P (abs)$0(1,0)<2;2,0> -1.5:f' '(!P) sel.sat (M5, 8) V(0,1)<2> $2(0,0)<0;1,0> ${5}' \
    'bfn.xCA (M1, 16) V(0,0)<1> V(0,0)<1;1,0> 0xF:uw 3:w' 'mad (M1, 16) $0(0,0)<1> $0(0,0)<1;1,0> 0x1:hf 0x7F:bf }' >arithmetic
  printf '%s\n' 'dpas.bf.bf.8.$4 (M1, 16) $0.0 %null.0 $2.0 $1(0,0)' 'lsc_load.slm (M1, 16) $0:d32x2 flat[4*$2+0x10]:a32' \
    'lsc_load_block2d.ugm.ca.ca (M1, 1) $0:d16.1x16x16nt flat[$3+(0,-1)]' \
    'lsc_store_block2d.ugm (M1, 1) flat[$3,63,7,$2.4,0,0] $0:d32.16x8nn' >ops
  ;;
jit_symbols)
  printf '%s\n' '1000 40 first' '0x1008 10 second name' >map
  # A header, two lines, a load that they describe, and its move.
  perl -e 'print pack("L3 x28", 0x4A695444, 1, 40), pack("L2 Q3 (Q L2 Z*)2", 2, 70, 0, 4096, 2, 4096, 7, 0, "a.c", 4100, 8, 0, "\xFF"),
    pack("L2 Q6 Z*", 0, 58, 0, 0, 4096, 4096, 64, 1, "f")' >dump
  cp dump moved && perl -e 'print pack("L2 Q7", 1, 64, 0, 0, 4104, 4096, 4104, 64, 1)' >>moved
  ;;
session | gpu_session) set -- "$@" -close_fd_mask=2 ;;
commands)
  for end in '' ' '; do
    printf '%s\n' 'break nan' 'watch tmm0[0,1]' 'watch r16' 'watch [c]' continue 'step 3' 'print tmm2 bf16' 'print r8 bf16' \
      'explain tmm0[1,1]' 'explain r16[1,1]' 'x/4 [a + 2]' 'print c' 'info breakpoints' 'info threads' 'thread 2' \
      'break 9' 'delete 1' list reverse-continue 'reverse-step 2' "help print$end" >"script${#end}"
  done
  ;;
esac
"$build/tests/fuzz/$target" -max_len=2048 -entropic=0 -timeout=20 -artifact_prefix="$corpus-" "${@:3}" .
