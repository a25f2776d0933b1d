// The host half of the xegpu and xevm GEMMs, each of which supplies a kernel and @launch. It prints C = A B.
func.func private @printMemrefF32(memref<*xf32>)

// Element [i, j] is (i * step + j) % modulus - 3.
func.func @fill(%matrix: memref<32x32xf16>, %step: index, %modulus: index) {
  %three = arith.constant 3 : i32
  affine.for %i = 0 to 32 {
    affine.for %j = 0 to 32 {
      %row = arith.muli %i, %step : index
      %sum = arith.addi %row, %j : index
      %rest = arith.remui %sum, %modulus : index
      %whole = arith.index_cast %rest : index to i32
      %centred = arith.subi %whole, %three : i32
      %value = arith.sitofp %centred : i32 to f16
      memref.store %value, %matrix[%i, %j] : memref<32x32xf16>
    }
  }
  return
}

func.func @main() {
  %c3 = arith.constant 3 : index
  %c5 = arith.constant 5 : index
  %c7 = arith.constant 7 : index
  %c11 = arith.constant 11 : index
  %input = memref.alloc() : memref<32x32xf16>
  %output = memref.alloc() : memref<32x32xf32>
  %a = gpu.alloc () : memref<32x32xf16>
  %b = gpu.alloc () : memref<32x32xf16>
  %c = gpu.alloc () : memref<32x32xf32>
  call @fill(%input, %c3, %c7) : (memref<32x32xf16>, index, index) -> ()
  gpu.memcpy %a, %input : memref<32x32xf16>, memref<32x32xf16>
  call @fill(%input, %c5, %c11) : (memref<32x32xf16>, index, index) -> ()
  gpu.memcpy %b, %input : memref<32x32xf16>, memref<32x32xf16>
  call @launch(%a, %b, %c) : (memref<32x32xf16>, memref<32x32xf16>, memref<32x32xf32>) -> ()
  gpu.memcpy %output, %c : memref<32x32xf32>, memref<32x32xf32>
  gpu.dealloc %a : memref<32x32xf16>
  gpu.dealloc %b : memref<32x32xf16>
  gpu.dealloc %c : memref<32x32xf32>
  %any = memref.cast %output : memref<32x32xf32> to memref<*xf32>
  call @printMemrefF32(%any) : (memref<*xf32>) -> ()
  memref.dealloc %input : memref<32x32xf16>
  memref.dealloc %output : memref<32x32xf32>
  return
}
