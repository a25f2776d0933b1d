// xevm: the hardware's own operations. Goes with gemm_host.mlir.
gpu.module @kernels {
  gpu.func @gemm(%a: memref<32x32xf16>, %b: memref<32x32xf16>, %c: memref<32x32xf32>) kernel {
    %c0 = arith.constant 0 : i32
    %c8 = arith.constant 8 : i32
    %c16 = arith.constant 16 : i32
    %c32 = arith.constant 32 : i32
    %c64 = arith.constant 64 : i32
    %c128 = arith.constant 128 : i32
    %zero = arith.constant dense<0.0> : vector<8xf32>
    %a_index = memref.extract_aligned_pointer_as_index %a : memref<32x32xf16> -> index
    %b_index = memref.extract_aligned_pointer_as_index %b : memref<32x32xf16> -> index
    %c_index = memref.extract_aligned_pointer_as_index %c : memref<32x32xf32> -> index
    %a_address = arith.index_cast %a_index : index to i64
    %b_address = arith.index_cast %b_index : index to i64
    %c_address = arith.index_cast %c_index : index to i64
    %a_base = llvm.inttoptr %a_address : i64 to !llvm.ptr<1>
    %b_base = llvm.inttoptr %b_address : i64 to !llvm.ptr<1>
    %c_base = llvm.inttoptr %c_address : i64 to !llvm.ptr<1>
    %x = xevm.group_id.x : i32
    %y = xevm.group_id.y : i32
    %row = arith.muli %x, %c8 : i32
    %column = arith.muli %y, %c16 : i32
    %total = scf.for %k = %c0 to %c32 step %c16 iter_args(%sum = %zero) -> vector<8xf32> : i32 {
      %left = xevm.blockload2d %a_base, %c64, %c32, %c64, %k, %row
          <{elem_size_in_bits = 16 : i32, tile_width = 16 : i32, tile_height = 8 : i32, v_blocks = 1 : i32,
            transpose = false, pack_register = false}> : (!llvm.ptr<1>, i32, i32, i32, i32, i32) -> vector<8xi16>
      %right = xevm.blockload2d %b_base, %c64, %c32, %c64, %column, %k
          <{elem_size_in_bits = 16 : i32, tile_width = 16 : i32, tile_height = 16 : i32, v_blocks = 1 : i32,
            transpose = false, pack_register = true}> : (!llvm.ptr<1>, i32, i32, i32, i32, i32) -> vector<8xi32>
      %next = xevm.mma %left, %right, %sum {shape = <m = 8, n = 16, k = 16>, types = <d = f32, a = f16, b = f16, c = f32>}
          : (vector<8xi16>, vector<8xi32>, vector<8xf32>) -> vector<8xf32>
      scf.yield %next : vector<8xf32>
    }
    %bits = vector.bitcast %total : vector<8xf32> to vector<8xi32>
    xevm.blockstore2d %c_base, %c128, %c32, %c128, %column, %row, %bits
        <{elem_size_in_bits = 32 : i32, tile_width = 16 : i32, tile_height = 8 : i32}>
        : (!llvm.ptr<1>, i32, i32, i32, i32, i32, vector<8xi32>)
    gpu.return
  }
}

func.func @launch(%a: memref<32x32xf16>, %b: memref<32x32xf16>, %c: memref<32x32xf32>) {
  %one = arith.constant 1 : index
  %x = arith.constant 4 : index
  %y = arith.constant 2 : index
  %items = arith.constant 16 : index
  gpu.launch_func @kernels::@gemm blocks in (%x, %y, %one) threads in (%items, %one, %one)
      args(%a : memref<32x32xf16>, %b : memref<32x32xf16>, %c : memref<32x32xf32>)
  return
}
