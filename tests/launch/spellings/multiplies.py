"""Each spelling of DPAS and of the dot products. The layouts are from the vISA specification."""

import numpy as np

from kernel import (LANES, assembly, bits_of, call, deal, finish, lanes_demand, lanes_give, numbers_of, random, value,
                    vector, words)

BITS = {"u2": 2, "s2": 2, "u4": 4, "s4": 4, "u8": 8, "s8": 8, "f16": 16, "bf16": 16, "tf32": 32}
SPIRV = {"u8": 0x10, "s8": 0x11, "u4": 0x40, "s4": 0x41, "tf32": 0x100, "f16": 0x400, "bf16": 0x1000}
GENISA = {"u8": 1, "u4": 2, "u2": 3, "s8": 4, "s4": 5, "s2": 6, "tf32": 10, "bf16": 11, "f16": 12}
SHORT = {"f16": "hf", "bf16": "bf", "f32": "f", "s32": "d"}
ELEMENT = {"f16": "half", "bf16": "i16", "f32": "float", "s32": "i32"}


def packed(matrix, kind):
    """The elements in order, with those of less than a byte filling it from bit 0."""
    bits = bits_of(matrix, kind).ravel()
    if BITS[kind] >= 8:
        return bits
    return (bits.reshape(-1, 8 // BITS[kind]) << np.arange(0, 8, BITS[kind])).sum(1).astype("u1")


def multiply(a_kind, b_kind, c_kind, d_kind, rows):
    k = min(64, 256 // max(BITS[a_kind], BITS[b_kind]))
    a, b, c = numbers_of(a_kind, (rows, k)), numbers_of(b_kind, (k, 16)), numbers_of(c_kind, (rows, 16))
    images = (packed(a, a_kind).view("u4" if a_kind == "tf32" else "u2"),
              packed(b.reshape(-1, 32 // BITS[b_kind], 16).transpose(0, 2, 1), b_kind).view("u4"))
    x, y = (lanes_give(vector(deal(image)), deal(image)) for image in images)
    sums, result = deal(bits_of(c, c_kind)), deal(bits_of(a @ b + c, d_kind))
    z, type_ = lanes_give(vector(sums, ELEMENT[c_kind]), sums), vector(result, ELEMENT[d_kind])
    label = f"{a_kind} {b_kind} {c_kind} {d_kind} {rows}"
    a_name, b_name, c_name, d_name = (SHORT.get(kind, kind) for kind in (a_kind, b_kind, c_kind, d_kind))

    if a_kind in SPIRV and b_kind in SPIRV and rows * 16 % LANES == 0:
        mask = SPIRV[a_kind] | SPIRV[b_kind] << 1 | 4 * (c_kind == "bf16") | 8 * (d_kind == "bf16")
        lanes_demand("SPIR-V " + label, call(type_, "__spirv_SubgroupMatrixMultiplyAccumulateINTEL", f"i32 {k}", x, y, z,
                                             f"i32 {mask}"), result)
    lanes_demand("GenISA " + label, call(type_, "llvm.genx.GenISA.sub.group.dpas.", z, x, y,
                                         *words(GENISA[a_kind], GENISA[b_kind], 8, rows), "i1 0"), result)
    name = "idpas" if d_kind == "s32" else f"fdpas_{d_name}_{c_name}"
    name = f"__builtin_IB_sub_group{'32n' * (LANES == 32)}16_{name}_{a_name}_{b_name}_8_{rows}"
    lanes_demand(name, call(type_, name, z, x, y), result)
    for c_operand, total in (("C.0", result), ("%null.0", deal(bits_of(a @ b, d_kind)))):
        text = f"""{{
.decl D v_type=G type={d_name} num_elts={16 * rows} alias=<$0,0>
.decl C v_type=G type={c_name} num_elts={16 * rows} alias=<$3,0>
.decl A v_type=G type=UD num_elts={8 * rows} alias=<$1,0>
dpas.{b_name}.{a_name}.8.$4 (M1, 16) D.0 {c_operand} $2.0 A(0,0)
}}"""
        lanes_demand(f"vISA {label} {c_operand}", assembly(type_, text, "=rw,rw,rw,rw,P", x, y, z, f"i32 {rows}"), total)


for form in (("bf16", "bf16", "f32", "f32", 8), ("bf16", "bf16", "f32", "bf16", 2), ("f16", "f16", "f16", "f32", 4),
             ("f16", "f16", "f32", "f16", 3), ("tf32", "tf32", "f32", "f32", 8), ("tf32", "tf32", "f32", "f32", 1),
             ("u8", "s8", "s32", "s32", 8), ("s8", "u4", "s32", "s32", 6), ("s4", "u4", "s32", "s32", 4),
             ("u2", "s8", "s32", "s32", 8)):
    multiply(*form)

factors = random.randint(0, 256, (2, LANES, 4)).astype("u1")
for name, signs in (("SDot", "ss"), ("UDot", "uu"), ("SUDot", "su")):
    a, b = (bytes_.view("i1" if sign == "s" else "u1").astype("i8") for bytes_, sign in zip(factors, signs))
    dot, most = (a * b).sum(1), 2**32 - 1 if signs == "uu" else 2**31 - 1
    start = most - random.randint(0, 9999, LANES)
    x, y, z = (lanes_give("i32", rows) for rows in (*factors, start.astype("u4")))
    lanes_demand(name, call("i32", f"__spirv_{name}KHR", x, y, "i32 0"), dot.astype("u4"))
    vectors = [value("<4 x i8>", f"bitcast {operand} to <4 x i8>") for operand in (x, y)]
    clamped = np.minimum(dot + start, most).astype("u4")
    lanes_demand(name + "AccSat", call("i32", f"__spirv_{name}AccSat", *vectors, z), clamped)
    lanes_demand("dp4a " + signs, call("i32", f"__builtin_IB_dp4a_{signs}", z, x, y, "i1 0"), (dot + start).astype("u4"))
    lanes_demand("saturating dp4a " + signs, call("i32", f"__builtin_IB_dp4a_{signs}", z, x, y, "i1 1"), clamped)
finish()
