; C += A * B on whole tiles in memory, for LLVM's scalarizer to lower. N and K count bytes. scalarize.sh fills in
; the words in capitals.
target triple = "x86_64-unknown-linux-gnu"

; The pass runs only on functions that are not optimized, and wants each tile to pass through a vector.
define void @scalarized_MNEMONIC(ptr %pc, ptr %pa, ptr %pb, i16 %m, i16 %n, i16 %k) noinline optnone {
  %vc = load <256 x i32>, ptr %pc, align 64
  %va = load <256 x i32>, ptr %pa, align 64
  %vb = load <256 x i32>, ptr %pb, align 64
  %c = bitcast <256 x i32> %vc to x86_amx
  %a = bitcast <256 x i32> %va to x86_amx
  %b = bitcast <256 x i32> %vb to x86_amx
  %d = call x86_amx @llvm.x86.MNEMONIC.internal(i16 SHAPE_M, i16 SHAPE_N, i16 SHAPE_K, x86_amx %c, x86_amx %a, x86_amx %b)
  %vd = bitcast x86_amx %d to <256 x i32>
  store <256 x i32> %vd, ptr %pc, align 64
  ret void
}
