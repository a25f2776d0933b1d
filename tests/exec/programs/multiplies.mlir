// Every operation of the amx dialect, and with them each of Sapphire Rapids' five multiplies.
memref.global "private" constant @a : memref<2x2xbf16> = dense<[[1.0, 2.0], [0.5, -1.0]]>
memref.global "private" constant @b : memref<1x4xbf16> = dense<[[3.0, 4.0, -1.0, 0.25]]>
memref.global "private" constant @p : memref<2x4xi8> = dense<[[-1, 2, 3, 4], [1, -2, 0, 0]]>
memref.global "private" constant @q : memref<1x8xi8> = dense<[[-1, 1, 1, 1, 2, -3, 0, 0]]>

!A = !amx.tile<2x2xbf16>
!B = !amx.tile<1x4xbf16>
!C = !amx.tile<2x2xf32>
!P = !amx.tile<2x4xi8>
!Q = !amx.tile<1x8xi8>
!R = !amx.tile<2x2xi32>

func.func @print(%sums : memref<4x2x2xi32>, %which : index) {
  %c0 = arith.constant 0 : index
  %pad = arith.constant 0 : i32
  %sum = vector.transfer_read %sums[%which, %c0, %c0], %pad : memref<4x2x2xi32>, vector<2x2xi32>
  vector.print %sum : vector<2x2xi32>
  return
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %c4 = arith.constant 4 : index
  %a = memref.get_global @a : memref<2x2xbf16>
  %b = memref.get_global @b : memref<1x4xbf16>
  %p = memref.get_global @p : memref<2x4xi8>
  %q = memref.get_global @q : memref<1x8xi8>
  %c = memref.alloca() : memref<2x2xf32>
  %sums = memref.alloca() : memref<4x2x2xi32>

  %ta = amx.tile_load %a[%c0, %c0] : memref<2x2xbf16> into !A
  %tb = amx.tile_load %b[%c0, %c0] : memref<1x4xbf16> into !B
  %tc = amx.tile_zero : !C
  %product = amx.tile_mulf %ta, %tb, %tc : !A, !B, !C
  amx.tile_store %c[%c0, %c0], %product : memref<2x2xf32>, !C

  %tp = amx.tile_load %p[%c0, %c0] : memref<2x4xi8> into !P
  %tq = amx.tile_load %q[%c0, %c0] : memref<1x8xi8> into !Q
  %zero0 = amx.tile_zero : !R
  %ss = amx.tile_muli %tp, %tq, %zero0 : !P, !Q, !R
  amx.tile_store %sums[%c0, %c0, %c0], %ss : memref<4x2x2xi32>, !R
  %zero1 = amx.tile_zero : !R
  %su = amx.tile_muli %tp, %tq zext, %zero1 : !P, !Q, !R
  amx.tile_store %sums[%c1, %c0, %c0], %su : memref<4x2x2xi32>, !R
  %zero2 = amx.tile_zero : !R
  %us = amx.tile_muli %tp zext, %tq, %zero2 : !P, !Q, !R
  amx.tile_store %sums[%c2, %c0, %c0], %us : memref<4x2x2xi32>, !R
  %zero3 = amx.tile_zero : !R
  %uu = amx.tile_muli %tp zext, %tq zext, %zero3 : !P, !Q, !R
  amx.tile_store %sums[%c3, %c0, %c0], %uu : memref<4x2x2xi32>, !R

  %pad = arith.constant 0.0 : f32
  %floats = vector.transfer_read %c[%c0, %c0], %pad : memref<2x2xf32>, vector<2x2xf32>
  // prints: ( ( 11, -0.5 ), ( -2.5, -0.75 ) )
  vector.print %floats : vector<2x2xf32>
  // prints: ( ( 10, -8 ), ( -3, 8 ) )
  // prints: ( ( -246, 504 ), ( 253, -504 ) )
  // prints: ( ( -246, 504 ), ( 253, -760 ) )
  // prints: ( ( 65034, 1016 ), ( 509, 64264 ) )
  scf.for %which = %c0 to %c4 step %c1 {
    func.call @print(%sums, %which) : (memref<4x2x2xi32>, index) -> ()
  }
  return
}
