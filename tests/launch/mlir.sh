# tileemu launch on whole MLIR programs.
. "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

if ! grep -q '^#define HAVE_MLIR 1' "$TOP_BUILDDIR/config.h"; then
  echo '1..0 # SKIP built without MLIR'
  exit 0
fi

# join_halves KIND: writes gemm.mlir, in which the kernel keeps its line numbers.
join_halves() {
  sed 's/^gpu.module/module attributes {gpu.container_module} { &/' "$KERNELS/gemm_$1.mlir" >gemm.mlir
  cat "$KERNELS/gemm_host.mlir" - <<<'}' >>gemm.mlir
}

# gemm KIND OPERATION: the result is NumPy's, and each multiply is at the line of OPERATION.
gemm() {
  need_data
  join_halves "$1"
  expect 0 tileemu launch gemm.mlir --check --json report.json --record trace.bin
  same out "$DATA/c_mlir.npy"
  lacks out dpas
  has err dpas
  json report.json '.instructions.by_mnemonic.dpas == 16 and .macs == 32 * 32 * 32 and .launch.kernels == 1'
  replays_alike trace.bin report.json
  expect 0 tileemu run --verbose trace.bin
  has out "gemm.mlir:$(line_of "gemm_$1.mlir" "= $2"): dpas"
}

test_xegpu_at_lane_level() { gemm lane xegpu.dpas; }
test_xegpu_at_sub_group_level() { gemm subgroup xegpu.dpas; }
test_xegpu_at_work_group_level() { gemm workgroup xegpu.dpas; }
test_xevm() { gemm xevm xevm.mma; }

# prints_its_check FILE: the output is what the file's CHECK line says.
prints_its_check() { is out "$(sed -n 's|.*// CHECK: ||p' "$1")"; }

test_matrix_in_local_memory() {
  expect 0 tileemu launch "$KERNELS/local_matrix.mlir" --check --json report.json
  prints_its_check "$KERNELS/local_matrix.mlir"
  json report.json ".launch.bank_conflict_sites | map([.line, .count]) ==
    [[$(line_of local_matrix.mlir xegpu.store_matrix), 15], [$(line_of local_matrix.mlir xegpu.load_matrix), 15]]"
}

test_a_kernel_that_fails_ends_the_program() {
  sed 's/%data\[%lane\]/%data[%bytes_index]/; s/^ *gpu.barrier/& %bytes_index = arith.addi %lane, %c2 : index/' \
    "$KERNELS/local_matrix.mlir" >overrun.mlir
  expect 1 tileemu launch overrun.mlir
  has err "overrun.mlir:$(line_of local_matrix.mlir 'store %sum'): error: work-item (14, 0, 0) writes"
  has err "from overrun.mlir:$(line_of local_matrix.mlir gpu.alloc)"
  is out ''
}

test_a_work_group_attribution_keeps_its_size() {
  sed '/spare/s/16xf32, #gpu/15xf32, #gpu/' "$KERNELS/local_matrix.mlir" >short.mlir
  expect 1 tileemu launch short.mlir
  has err "short.mlir:$(line_of local_matrix.mlir 'store %value'): error: work-item (15, 0, 0) writes"
  has err "a local variable (60 bytes"
  sed '/spare/s/16xf32, #gpu/40000xf32, #gpu/' "$KERNELS/local_matrix.mlir" >long.mlir
  expect 1 tileemu launch long.mlir
  has err "do not fit in local memory"
}

# erf(1) is 0.842701, and erf of that 0.766644.
test_math_and_reductions_in_both_halves() {
  cat >math.mlir <<'END'
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %data = gpu.alloc host_shared () : memref<2xf32>
  gpu.launch blocks(%i, %j, %k) in (%gx = %c1, %gy = %c1, %gz = %c1) threads(%x, %y, %z) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %whole = arith.index_cast %c1 : index to i32
    %one = arith.sitofp %whole : i32 to f32
    %once = math.erf %one : f32
    memref.store %once, %data[%x] : memref<2xf32>
    gpu.terminator
  }
  %both = vector.load %data[%c0] : memref<2xf32>, vector<2xf32>
  %twice = math.erf %both : vector<2xf32>
  %sum = vector.multi_reduction <add>, %twice, %zero [0] : vector<2xf32> to f32
  vector.print %sum : f32
  return
}
END
  expect 0 tileemu launch math.mlir
  is out 0.766644
}

test_amx() {
  expect 0 tileemu launch "$KERNELS/amx.mlir" --check --json report.json --record trace.bin
  prints_its_check "$KERNELS/amx.mlir"
  json report.json '.target == "spr" and .instructions.by_mnemonic == {tilezero: 1, tileloadd: 4, tdpbf16ps: 2, tilestored: 1}'
  replays_alike trace.bin report.json
  expect 0 tileemu launch "$KERNELS/amx.mlir" --entry square --quiet
  is out -226
}

test_more_live_tiles_than_registers() {
  local i tile='!amx.tile<1x4xi8>' sum='!amx.tile<1x1xi32>'
  {
    echo 'memref.global constant @bytes : memref<1x4xi8> = dense<[[1, 2, 3, 4]]>'
    echo 'func.func @main() {'
    echo '%c0 = arith.constant 0 : index  %result = memref.alloc() : memref<1x1xi32>'
    echo "%bytes = memref.get_global @bytes : memref<1x4xi8>  %sum0 = amx.tile_zero : $sum"
    echo "%x = amx.tile_load %bytes[%c0, %c0] : memref<1x4xi8> into $tile"
    for i in {1..12}; do echo "%sum$i = amx.tile_muli %x, %x, %sum$((i - 1)) : $tile, $tile, $sum"; done
    for i in {1..12}; do
      echo "amx.tile_store %result[%c0, %c0], %sum$i : memref<1x1xi32>, $sum"
      echo "%value$i = memref.load %result[%c0, %c0] : memref<1x1xi32>  vector.print %value$i : i32"
    done
    echo 'return }'
  } >many.mlir
  expect 0 tileemu launch many.mlir --check --json report.json --record trace.bin
  is out "$(seq 30 30 360)"
  replays_alike trace.bin report.json
}

test_amx_faults_and_findings_have_their_line() {
  sed 's/bf16/f16/g' "$KERNELS/amx.mlir" >half.mlir
  expect 1 tileemu launch half.mlir
  has err "half.mlir:$(line_of amx.mlir tile_mulf): #UD"
  expect 0 tileemu launch half.mlir --target gnr
  prints_its_check half.mlir
  sed 's/tile_load %a\[%c0, %column\] : memref<2x8xbf16>/tile_load %small[%c0, %c0] : memref<1x4xbf16>/
    s/^ *%zero = amx.tile_zero : !amx.tile<2x2xf32>/& %small = memref.alloc() : memref<1x4xbf16>/' "$KERNELS/amx.mlir" >tail.mlir
  expect 1 tileemu launch tail.mlir --check --json report.json
  json report.json "any(.findings[]; .code == \"out-of-bounds\" and .line == $(line_of amx.mlir 'tile_load %a'))"
}

test_helpers_of_intels_tests() {
  cat >helpers.mlir <<'END'
func.func private @fillResource1DF16(memref<*xf16>, f32) attributes {llvm.emit_c_interface}
func.func private @fillResource1DF32(memref<*xf32>, f32) attributes {llvm.emit_c_interface}
func.func private @gemmF16F16F32(memref<*xf16>, memref<*xf16>, memref<*xf32>) attributes {llvm.emit_c_interface}
func.func private @printAllcloseF32(memref<*xf32>, memref<*xf32>) attributes {llvm.emit_c_interface}
func.func @main() {
  %two = arith.constant 2.0 : f32
  %wanted = arith.constant 38.0 : f32
  %a_ranked = memref.alloc() : memref<9x9xf16>
  %c_ranked = memref.alloc() : memref<9x9xf32>
  %d_ranked = memref.alloc() : memref<9x9xf32>
  %a = memref.cast %a_ranked : memref<9x9xf16> to memref<*xf16>
  %c = memref.cast %c_ranked : memref<9x9xf32> to memref<*xf32>
  %d = memref.cast %d_ranked : memref<9x9xf32> to memref<*xf32>
  call @fillResource1DF16(%a, %two) : (memref<*xf16>, f32) -> ()
  call @fillResource1DF32(%c, %two) : (memref<*xf32>, f32) -> ()
  call @fillResource1DF32(%d, %wanted) : (memref<*xf32>, f32) -> ()
  call @printAllcloseF32(%c, %d) : (memref<*xf32>, memref<*xf32>) -> ()
  call @gemmF16F16F32(%a, %a, %c) : (memref<*xf16>, memref<*xf16>, memref<*xf32>) -> ()
  call @printAllcloseF32(%c, %d) : (memref<*xf32>, memref<*xf32>) -> ()
  return
}
END
  expect 0 tileemu launch helpers.mlir
  is out $'[ALLCLOSE: FALSE]\n[ALLCLOSE: TRUE]'
}

test_own_library_and_a_crash_in_it() {
  cat >calls.mlir <<'END'
func.func private @greet(i32)
func.func @main() {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  call @greet(%c1) : (i32) -> ()
  call @greet(%c0) : (i32) -> ()
  return
}
END
  expect 2 tileemu launch calls.mlir
  has err "the program calls 'greet'"
  printf '#include <stdio.h>\n#include <stdlib.h>\nvoid greet(int x) { if (!x) abort(); puts("hello"); }\n' >greet.c
  $CC -shared -fPIC greet.c -o greet.so
  expect 1 tileemu launch calls.mlir --shared-libs ./greet.so
  is out hello
  has err "calls.mlir:6: error: the program crashed"
}

test_programs_that_cannot_be_compiled() {
  printf 'func.func @main() {\n  no.such_op\n}\n' >syntax.mlir
  expect 2 tileemu launch syntax.mlir
  has err "syntax.mlir:2:"
  expect 2 tileemu launch "$KERNELS/amx.mlir" --entry absent
  has err "no function @absent"
  join_halves lane
  expect 2 tileemu launch gemm.mlir --level subgroup
  has err "gemm.mlir:"
}

run_tests "$@"
