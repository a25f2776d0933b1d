// Sixteen lanes write a column of a matrix in local memory, where all fall in one bank, and read it back reversed.
module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @reverse(%data: memref<16xf32>) workgroup(%spare: memref<16xf32, #gpu.address_space<workgroup>>) kernel {
      %c2 = arith.constant 2 : index
      %c15 = arith.constant 15 : index
      %lane = gpu.thread_id x
      %mirror = arith.subi %c15, %lane : index
      %bytes = memref.alloca() : memref<1024xi8, 3>
      %matrix = xegpu.create_mem_desc %bytes : memref<1024xi8, 3> -> !xegpu.mem_desc<16x16xf32>
      %whole = arith.index_cast %lane : index to i32
      %value = arith.sitofp %whole : i32 to f32
      %own = vector.broadcast %value : f32 to vector<1xf32>
      xegpu.store_matrix %own, %matrix[%lane, %c2] : vector<1xf32>, !xegpu.mem_desc<16x16xf32>, index, index
      memref.store %value, %spare[%lane] : memref<16xf32, #gpu.address_space<workgroup>>
      gpu.barrier
      %other = xegpu.load_matrix %matrix[%mirror, %c2] : !xegpu.mem_desc<16x16xf32>, index, index -> vector<1xf32>
      %first = vector.extract %other[0] : f32 from vector<1xf32>
      %second = memref.load %spare[%mirror] : memref<16xf32, #gpu.address_space<workgroup>>
      %sum = arith.addf %first, %second : f32
      memref.store %sum, %data[%lane] : memref<16xf32>
      gpu.return
    }
  }

  func.func @main() {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c16 = arith.constant 16 : index
    %data = gpu.alloc host_shared () : memref<16xf32>
    gpu.launch_func @kernels::@reverse blocks in (%c1, %c1, %c1) threads in (%c16, %c1, %c1) args(%data : memref<16xf32>)
    %all = vector.load %data[%c0] : memref<16xf32>, vector<16xf32>
    // CHECK: ( 30, 28, 26, 24, 22, 20, 18, 16, 14, 12, 10, 8, 6, 4, 2, 0 )
    vector.print %all : vector<16xf32>
    return
  }
}
