; A loop of DPAS that calls a function with such a loop of its own. Each DPAS adds 32 to the sum.
target triple = "spir64"

declare spir_func i32 @_Z36intel_sub_group_i8_i8_matrix_mad_k32sDv8_ii(i16, <8 x i32>, i32)
declare spir_func i64 @_Z13get_global_idj(i32)

; Runs DPAS from `start`, and calls `each` after every one.
define spir_func i32 @sum(i32 %start, i32 %turns, ptr %each) {
entry:
  br label %loop
loop:
  %c = phi i32 [%start, %entry], [%d, %loop]
  %turn = phi i32 [0, %entry], [%next, %loop]
  %d = call spir_func i32 @_Z36intel_sub_group_i8_i8_matrix_mad_k32sDv8_ii(i16 257, <8 x i32> splat (i32 16843009), i32 %c)
  call spir_func void %each(i32 %turns)
  %next = add i32 %turn, 1
  %again = icmp slt i32 %next, %turns
  br i1 %again, label %loop, label %done
done:
  ret i32 %d
}

define spir_func void @nothing(i32 %turns) {
  ret void
}

; It is recursive, and so stays a function.
define spir_func void @other_sums(i32 %turns) {
  %again = icmp sgt i32 %turns, 1
  br i1 %again, label %deeper, label %done
deeper:
  %fewer = sub i32 %turns, 1
  call spir_func void @other_sums(i32 %fewer)
  br label %done
done:
  call spir_func i32 @sum(i32 0, i32 %turns, ptr @nothing)
  ret void
}

define spir_func void @store(ptr addrspace(1) %out, i32 %value) {
  %id = call spir_func i64 @_Z13get_global_idj(i32 0)
  %at = getelementptr i32, ptr addrspace(1) %out, i64 %id
  store i32 %value, ptr addrspace(1) %at
  ret void
}

define spir_kernel void @by_name(ptr addrspace(1) %out, i32 %turns) {
  %total = call spir_func i32 @sum(i32 1000, i32 %turns, ptr @other_sums)
  call spir_func void @store(ptr addrspace(1) %out, i32 %total)
  ret void
}

define spir_kernel void @by_pointer(ptr addrspace(1) %out, i32 %turns) {
  %many = icmp sgt i32 %turns, 1
  %each = select i1 %many, ptr @other_sums, ptr @nothing
  %total = call spir_func i32 @sum(i32 1000, i32 %turns, ptr %each)
  call spir_func void @store(ptr addrspace(1) %out, i32 %total)
  ret void
}
