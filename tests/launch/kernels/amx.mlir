// The amx dialect: a bf16 product that is summed in a loop, and an int8 one.
memref.global "private" constant @a : memref<2x8xbf16> =
    dense<[[1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0], [0.5, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, -1.0]]>
// Each row holds two rows of B, interleaved.
memref.global "private" constant @b : memref<4x4xbf16> =
    dense<[[1.0, 1.0, 2.0, 0.0], [1.0, 1.0, 0.0, 0.0], [1.0, 1.0, 0.0, 0.0], [1.0, 1.0, 0.0, 3.0]]>
memref.global "private" constant @bytes : memref<1x4xi8> = dense<[[-1, 2, 3, 4]]>

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %a = memref.get_global @a : memref<2x8xbf16>
  %b = memref.get_global @b : memref<4x4xbf16>
  %c = memref.alloc() : memref<2x2xf32>
  %zero = amx.tile_zero : !amx.tile<2x2xf32>
  %total = scf.for %step = %c0 to %c2 step %c1 iter_args(%sum = %zero) -> !amx.tile<2x2xf32> {
    %column = affine.apply affine_map<(i) -> (4 * i)>(%step)
    %row = affine.apply affine_map<(i) -> (2 * i)>(%step)
    %left = amx.tile_load %a[%c0, %column] : memref<2x8xbf16> into !amx.tile<2x4xbf16>
    %right = amx.tile_load %b[%row, %c0] : memref<4x4xbf16> into !amx.tile<2x4xbf16>
    %next = amx.tile_mulf %left, %right, %sum : !amx.tile<2x4xbf16>, !amx.tile<2x4xbf16>, !amx.tile<2x2xf32>
    scf.yield %next : !amx.tile<2x2xf32>
  }
  amx.tile_store %c[%c0, %c0], %total : memref<2x2xf32>, !amx.tile<2x2xf32>
  %pad = arith.constant 0.0 : f32
  %product = vector.transfer_read %c[%c0, %c0], %pad : memref<2x2xf32>, vector<2x2xf32>
  // CHECK: ( ( 36, 26 ), ( -0.5, -2 ) )
  vector.print %product : vector<2x2xf32>
  memref.dealloc %c : memref<2x2xf32>
  return
}

// One tile is both factors, first unsigned and then signed: 255 * -1 + 4 + 9 + 16.
func.func @square() -> i32 {
  %c0 = arith.constant 0 : index
  %bytes = memref.get_global @bytes : memref<1x4xi8>
  %result = memref.alloca() : memref<1x1xi32>
  %zero = amx.tile_zero : !amx.tile<1x1xi32>
  %tile = amx.tile_load %bytes[%c0, %c0] : memref<1x4xi8> into !amx.tile<1x4xi8>
  %sum = amx.tile_muli %tile zext, %tile, %zero : !amx.tile<1x4xi8>, !amx.tile<1x4xi8>, !amx.tile<1x1xi32>
  amx.tile_store %result[%c0, %c0], %sum : memref<1x1xi32>, !amx.tile<1x1xi32>
  %value = memref.load %result[%c0, %c0] : memref<1x1xi32>
  return %value : i32
}
