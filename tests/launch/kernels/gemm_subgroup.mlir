// xegpu at sub-group level: a vector is a whole block. Goes with gemm_host.mlir.
gpu.module @kernels {
  gpu.func @gemm(%a: memref<32x32xf16>, %b: memref<32x32xf16>, %c: memref<32x32xf32>) kernel {
    %c0 = arith.constant 0 : index
    %c8 = arith.constant 8 : index
    %c16 = arith.constant 16 : index
    %c32 = arith.constant 32 : index
    %x = gpu.block_id x
    %y = gpu.block_id y
    %row = arith.muli %x, %c8 : index
    %column = arith.muli %y, %c16 : index
    %a_block = xegpu.create_nd_tdesc %a : memref<32x32xf16> -> !xegpu.tensor_desc<8x16xf16>
    %b_block = xegpu.create_nd_tdesc %b : memref<32x32xf16> -> !xegpu.tensor_desc<16x16xf16>
    %c_block = xegpu.create_nd_tdesc %c : memref<32x32xf32> -> !xegpu.tensor_desc<8x16xf32>
    %start = xegpu.load_nd %c_block[%row, %column] : !xegpu.tensor_desc<8x16xf32> -> vector<8x16xf32>
    %total = scf.for %k = %c0 to %c32 step %c16 iter_args(%sum = %start) -> vector<8x16xf32> {
      %left = xegpu.load_nd %a_block[%row, %k] : !xegpu.tensor_desc<8x16xf16> -> vector<8x16xf16>
      %right = xegpu.load_nd %b_block[%k, %column] : !xegpu.tensor_desc<16x16xf16> -> vector<16x16xf16>
      %next = xegpu.dpas %left, %right, %sum : vector<8x16xf16>, vector<16x16xf16>, vector<8x16xf32> -> vector<8x16xf32>
      scf.yield %next : vector<8x16xf32>
    }
    xegpu.store_nd %total, %c_block[%row, %column] : vector<8x16xf32>, !xegpu.tensor_desc<8x16xf32>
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
