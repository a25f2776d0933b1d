// xegpu at work-group level: four sub-groups share the whole product. Goes with gemm_host.mlir.
#a = #xegpu.layout<sg_layout = [2, 2], sg_data = [16, 32], inst_data = [8, 16]>
#b = #xegpu.layout<sg_layout = [2, 2], sg_data = [32, 16], inst_data = [16, 16]>
#c = #xegpu.layout<sg_layout = [2, 2], sg_data = [16, 16], inst_data = [8, 16]>

gpu.module @kernels {
  gpu.func @gemm(%a: memref<32x32xf16>, %b: memref<32x32xf16>, %c: memref<32x32xf32>) kernel {
    %c0 = arith.constant 0 : index
    %a_all = xegpu.create_nd_tdesc %a : memref<32x32xf16> -> !xegpu.tensor_desc<32x32xf16, #a>
    %b_all = xegpu.create_nd_tdesc %b : memref<32x32xf16> -> !xegpu.tensor_desc<32x32xf16, #b>
    %c_all = xegpu.create_nd_tdesc %c : memref<32x32xf32> -> !xegpu.tensor_desc<32x32xf32, #c>
    %left = xegpu.load_nd %a_all[%c0, %c0] {layout = #a} : !xegpu.tensor_desc<32x32xf16, #a> -> vector<32x32xf16>
    %right = xegpu.load_nd %b_all[%c0, %c0] {layout = #b} : !xegpu.tensor_desc<32x32xf16, #b> -> vector<32x32xf16>
    %start = xegpu.load_nd %c_all[%c0, %c0] {layout = #c} : !xegpu.tensor_desc<32x32xf32, #c> -> vector<32x32xf32>
    %total = xegpu.dpas %left, %right, %start {layout_a = #a, layout_b = #b, layout_cd = #c, layout_result_0 = #c}
        : vector<32x32xf16>, vector<32x32xf16>, vector<32x32xf32> -> vector<32x32xf32>
    xegpu.store_nd %total, %c_all[%c0, %c0] {layout = #c} : vector<32x32xf32>, !xegpu.tensor_desc<32x32xf32, #c>
    gpu.return
  }
}

func.func @launch(%a: memref<32x32xf16>, %b: memref<32x32xf16>, %c: memref<32x32xf32>) {
  %one = arith.constant 1 : index
  %x = arith.constant 1 : index
  %y = arith.constant 1 : index
  %items = arith.constant 64 : index
  gpu.launch_func @kernels::@gemm blocks in (%x, %y, %one) threads in (%items, %one, %one)
      args(%a : memref<32x32xf16>, %b : memref<32x32xf16>, %c : memref<32x32xf32>)
  return
}
