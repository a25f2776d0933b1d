"""Cooperative matrices, as the translator gives them. Only memory is compared, since a lane's share is unspecified."""

import numpy as np

from kernel import (GLOBAL, LANES, bits_of, call, demand, finish, give, lanes_demand, lines, name_of,
                    numbers_of, type_of, value, words)

A, B, SUMS = range(3)
ROW, COLUMN, PACKED = range(3)
ELEMENT = {"bf16": "i16", "f16": "half", "tf32": "float", "f32": "float", "s8": "i8", "u8": "i8", "s32": "i32"}
MANGLED = {"i8": "char", "i16": "short", "i32": "uint"}


def matrix_type(kind, shape, use):
    return f'target("spirv.CooperativeMatrixKHR", {ELEMENT[kind]}, 3, {shape[0]}, {shape[1]}, {use})'


def in_memory(bits, order):
    if order == PACKED:
        return bits.reshape(-1, 4 // bits.itemsize, bits.shape[1]).transpose(0, 2, 1).reshape(-1, 4 * bits.shape[1] // bits.itemsize)
    return bits.T if order == COLUMN else bits


def placed(matrix, kind, order, wide):
    """Wide rows suit a 2D block. The others are short, and start at an odd element."""
    rows = in_memory(bits_of(matrix, kind), order)
    skip = 4 if wide else 1
    stride = (rows.shape[1] + 95) // 32 * 32 if wide else (rows.shape[1] + 16) // 16 * 16
    memory = np.zeros((len(rows), stride), rows.dtype)
    memory[:, skip:skip + rows.shape[1]] = rows
    return memory, lambda address: value(GLOBAL, f"getelementptr i{8 * rows.itemsize}, {address}, i32 {skip}"), f"i64 {stride}"


def load(matrix, kind, use, order, wide):
    memory, start, stride = placed(matrix, kind, order, wide)
    return call(matrix_type(kind, matrix.shape, use), "__spirv_CooperativeMatrixLoadKHR_Rx", start(give(memory)),
                f"i32 {order}", stride, "i32 0")


def store(label, operand, matrix, kind, order, wide):
    memory, start, stride = placed(matrix, kind, order, wide)
    call("void", "__spirv_CooperativeMatrixStoreKHR", start(demand(label, memory)), operand, f"i32 {order}", stride, "i32 0")


def gemm(a_kind, b_kind, sum_kind, m, n, k, orders, wide):
    a, b, c = numbers_of(a_kind, (m, k)), numbers_of(b_kind, (k, n)), numbers_of(sum_kind, (m, n))
    mask = (a_kind == "s8") | 2 * (b_kind == "s8") | 0x40 * (a_kind == "bf16") | 0x180 * (sum_kind == "bf16")
    operands = [load(*each, wide) for each in zip((a, b, c), (a_kind, b_kind, sum_kind), (A, B, SUMS), orders)]
    d = call(type_of(operands[2]), "__spirv_CooperativeMatrixMulAddKHR", *operands, f"i32 {mask}")
    label = f"{a_kind} {m}x{n}x{k} {orders} {wide}"
    store(label, d, a @ b + c, sum_kind, orders[2], wide)
    store("B of " + label, operands[1], b, b_kind, orders[1], wide)


def numbered(kind, shape, use):
    """Each lane sets each of its elements from the coordinates, and counts them."""
    type_, element, n = matrix_type(kind, shape, use), ELEMENT[kind], len(lines)
    variable = value("ptr", f"alloca {{ i8, [2 x {type_}] }}")
    member = value("ptr", f"getelementptr {{ i8, [2 x {type_}] }}, {variable}, i32 0, i32 1, i32 1")
    zero = call(type_, "__spirv_CompositeConstruct", f"{element} 0")
    value("void", f"store {zero}, {member}")
    length = call("i32", "__spirv_CooperativeMatrixLengthKHR", zero)
    chain = f"_Z19__spirv_AccessChainPPU3AS144__spirv_CooperativeMatrixKHR__{MANGLED[element]}_3_{shape[0]}_{shape[1]}_{use}i"
    lines.extend([f"br label %start{n}", f"start{n}:", f"br label %test{n}", f"test{n}:",
                  f"%i{n} = phi i32 [0, %start{n}], [%next{n}, %body{n}]", f"%more{n} = icmp ult i32 %i{n}, {name_of(length)}",
                  f"br i1 %more{n}, label %body{n}, label %end{n}", f"body{n}:"])
    place = call("<2 x i32>", "__spirv_JointMatrixGetElementCoordINTEL", zero, f"i32 %i{n}")
    row, column = (value("i32", f"extractelement {place}, i32 {axis}") for axis in range(2))
    number = value("i32", f"add {value('i32', f'mul {row}, 67')}, {name_of(column)}")
    number = number if element == "i32" else value(element, f"trunc {number} to {element}")
    value("void", f"store {number}, {call('ptr', chain, member, f'i32 %i{n}')}")
    lines.extend([f"%next{n} = add i32 %i{n}, 1", f"br label %test{n}", f"end{n}:"])
    numbers = np.add.outer(67 * np.arange(shape[0]), np.arange(shape[1]))
    stored = numbers.astype("u2").view("f2") if element == "i16" else numbers
    store(f"coordinates in {type_}", value(type_, f"load {type_}, {member}"), stored, "f16" if element == "i16" else kind, ROW, True)
    lanes_demand(f"length of {type_}", call("i32", "__spirv_GroupIAdd", *words(3, 0), length), np.full(LANES, numbers.size, "u4"))


def checked(kind, shape, use, order):
    """The bounds cut the matrix. They count rows and elements of memory."""
    type_ = matrix_type(kind, shape, use)
    whole = bits_of(numbers_of(kind, (64, 128)) | 1, kind)
    rows, columns = in_memory(np.zeros(shape, whole.dtype), order).shape
    y, x = 3, 64
    height, width = y + rows - 1, x + columns - 4
    bounds = [*words(order, height, width), "i64 128", "i32 0"]
    inside = np.zeros_like(whole)
    inside[y:height, x:width] = whole[y:height, x:width]
    matrix = call(type_, "__spirv_CooperativeMatrixLoadCheckedINTEL_Rx", give(whole), *words(y, x), *bounds)
    call("void", "__spirv_CooperativeMatrixStoreKHR", demand(f"checked load {type_} {order}", inside[y:y + rows, x:x + columns]),
         matrix, f"i32 {order}", f"i64 {columns}")
    start = value(GLOBAL, f"getelementptr i{8 * whole.itemsize}, {give(whole)}, i32 {128 * y + x}")
    matrix = call(type_, "__spirv_CooperativeMatrixLoadKHR_Rx", start, f"i32 {order}", "i64 128")
    call("void", "__spirv_CooperativeMatrixStoreCheckedINTEL", demand(f"checked store {type_} {order}", inside), *words(y, x),
         matrix, *bounds)


for wide in (True, False):
    gemm("bf16", "bf16", "f32", 8, 16, 16, (ROW, ROW, ROW), wide)
    gemm("f16", "f16", "f16", 3, 32, 16, (COLUMN, COLUMN, COLUMN), wide)
    gemm("u8", "s8", "s32", 7, 16, 32, (ROW, PACKED, ROW), wide)
    gemm("tf32", "tf32", "f32", 5, 16, 8, (ROW, ROW, ROW), wide)
gemm("bf16", "bf16", "bf16", 1, 16, 16, (ROW, PACKED, ROW), True)
gemm("s8", "u8", "s32", 16, 32, 64, (ROW, ROW, ROW), True)

numbered("s32", (16, 32), SUMS)
numbered("s32", (3, 32), SUMS)
numbered("s32", (5, 8), A)
numbered("u8", (8, 64), A)
numbered("bf16", (32, 16), B)

for form in (("f32", (8, 16), SUMS, ROW), ("bf16", (8, 16), A, COLUMN), ("bf16", (16, 16), B, ROW),
             ("s8", (32, 16), B, PACKED), ("f16", (16, 16), B, COLUMN)):
    checked(*form)

sums = matrix_type("s32", (8, 16), SUMS)
filled = call(sums, "__spirv_CooperativeMatrixConstructCheckedINTEL", *words(2, 20, 7, 31, 9))
call("void", "__spirv_CooperativeMatrixPrefetchINTEL", f"{GLOBAL} %given", *words(8, 16, 0, ROW), "i64 16")
call("void", "__spirv_CooperativeMatrixStoreKHR", "ptr addrspace(3) @tile", filled, f"i32 {COLUMN}", "i64 8")
call("void", "__spirv_ControlBarrier", *words(2, 2, 0x110))
back = call(sums, "__spirv_CooperativeMatrixLoadKHR_Rx", "ptr addrspace(3) @tile", f"i32 {COLUMN}", "i64 8")
store("a checked fill, through local memory", back, 9 * np.outer(np.arange(8) < 5, np.arange(16) < 11), "s32", ROW, True)
finish("@tile = internal addrspace(3) global [128 x i32] undef")
