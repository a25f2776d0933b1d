"""The ordinary instructions of inline vISA, against NumPy. The rules are those of the vISA specification."""

import numpy as np

from kernel import (GLOBAL, LANES, assembly, deal, demand, finish, give, in_lane, lanes_demand, lanes_give, lines,
                    random, value, vector)

TYPES = {"u1": "ub", "i1": "b", "u2": "uw", "i2": "w", "u4": "ud", "i4": "d", "i8": "q", "f2": "hf", "f4": "f", "f8": "df"}
ALL = "R(0,0)<1>"
X, Y, Z = (f"{name}(0,0)<1;1,0>" for name in "XYZ")


def run(text, result, *sources, types={}):
    """The variables are R, X, Y and Z, and R starts as zero."""
    arrays = [deal(array.view(f"u{array.itemsize}")) for array in (result, *sources)]
    declarations = [f".decl {name} v_type=G type={types.get(name, TYPES[array.dtype.str[1:]])} num_elts=32 alias=<${i},0>"
                    for i, (name, array) in enumerate(zip("RXYZ", (result, *sources)))]
    found = assembly(vector(arrays[0]), "\n".join(["{", *declarations, ".decl P v_type=P num_elts=32", text, "}"]),
                     "=rw" + ",rw" * len(sources) + ",0", *(lanes_give(vector(rows), rows) for rows in arrays[1:]),
                     f"{vector(arrays[0])} zeroinitializer")
    lanes_demand(text.replace("\n", "; "), found, arrays[0])


def each(opcode, result, *sources, operands=None, **more):
    run(f"{opcode} (M1_NM, 32) {ALL} {operands or ' '.join((X, Y, Z)[:len(sources)])}", result, *sources, **more)


def repeat(type_, *values):
    return np.resize(np.array(values, type_), 32)


channel = np.arange(32)
w, v, u = random.randint(-2**15, 2**15, (3, 32)).astype("i2")
d = random.randint(-2**31, 2**31, 32).astype("i4")
ub = random.randint(0, 256, 32).astype("u1")
f, g = (100 * random.randn(2, 32)).astype("f4")
h = f.astype("f2")

each("add", w + v, w, v)
each("add.sat", np.clip(w.astype("i4") + v, -2**15, 2**15 - 1).astype("i2"), w, v)
each("add.sat", np.maximum(ub.astype("i4") - 100, 0).astype("u2"), ub, operands=f"{X} -100:w")
each("mul", d.astype("i8") * w, d, w)
each("mad", w * v + u, w, v, u)
each("min", np.minimum(w, ub), w, ub)
each("max", np.maximum(np.abs(w.astype("i4")), -v.astype("i4")), w, v, operands=f"(abs){X} (-){Y}")
each("and", w & ~v, w, v, operands=f"{X} (~){Y}")
each("or", ub | np.uint16(0x6400), ub, operands=f"{X} 0x6400:uw")
each("xor", d ^ w, d, w)
each("not", ~d, d)
each("bfn.xCA", u & v | ~u & w, w, v, u)
each("shl", (ub.astype("u8") << (ub[::-1] & 31)).astype("u4"), ub, ub[::-1].copy())
each("shr", d.view("u4") >> (ub & 31), d.view("u4"), ub)
each("asr", w >> 3, w, operands=f"{X} 3:uw")
each("cmp.ge", -(w >= v).astype("i2"), w, v)

each("add", f + g, f, g)
each("mul", f * np.float32(-1.25), f, operands=f"{X} -1.25:f")
each("add.sat", np.clip(f / 64 + np.float32(0.5), 0, 1), f / 64, operands=f"{X} 0x3F000000:f")
each("mul", h * np.float16(2**-24), h, operands=f"{X} 0x1:hf")
each("mul", repeat("u2", 0x3F80, 0x4040), repeat("u2", 0x80, 0x140), operands=f"{X} 0x7E800000:f", types={"R": "bf", "X": "bf"})
# (1 + 2^-12)^2 - 1 keeps its last term only if the product is not rounded.
each("mad", repeat("f4", 2**-11 + 2**-24), repeat("f4", 1 + 2**-12), operands=f"{X} {X} -1.0:f")
left, right = repeat("f4", np.nan, 1, -0.0, 0.0, 2), repeat("f4", 3, np.nan, 0.0, -0.0, -5)
each("max", repeat("f4", 3, 1, 0.0, 0.0, 2), left, right)
each("min", repeat("f4", 3, 1, -0.0, -0.0, -5), left, right)
for relation, holds in (("eq", np.equal), ("ne", np.not_equal), ("lt", np.less), ("le", np.less_equal), ("gt", np.greater)):
    run(f"cmp.{relation} (M1_NM, 32) P {X} {Y}\n(P) mov (M1_NM, 32) {ALL} 1:uw", holds(left, right).astype("u2"), left, right)

each("mov", h, f)
each("mov", d.astype("f4"), d)
each("mov", -np.abs(f).astype("f8"), f, operands=f"(-abs){X}")
each("mov", d.astype("i1"), d)
each("mov", repeat("i2", 0, 32767, -32768, -2, 2), repeat("f4", np.nan, 1e30, -np.inf, -2.9, 2.9))
each("fcvt", repeat("u1", 0x3C, 0x3E, 0x3D, 0x7C), repeat("u2", 0x3C80, 0x3D80, 0x3C81, 0x7BFF).view("f2"))
each("fcvt", (ub.astype("u2") << 8).view("f2"), ub)
each("fcvt", repeat("u4", 0x3F800000, 0x3F804000, 0), repeat("u4", 0x3F801000, 0x3F803000, 0x7000).view("f4"))

each("mov", d[channel // 2 * 2 + 1], d, operands="X(0,1)<2;2,0>")
each("mov", d[16 + channel % 4 * 2], d, operands="X(1, 0)<0;4,2>")
run("mov (M1_NM, 8) R(1,1)<2> X(0,3)<1;1,0>", np.where((channel > 16) & (channel % 2 == 1), d[(channel - 11) // 2], 0).astype("i4"), d)
run(f"mov (M1_NM, 32) {ALL} {X}\nmov (M1_NM, 16) R(0,1)<1> R(0,0)<1;1,0> // reads before it writes",
    np.concatenate([d[:1], d[:16], d[17:]]), d)
run(f"setp (M1_NM, 32) P 0x33335555:ud\n(!P) sel (M1_NM, 32) {ALL} {X} {Y}", np.where(0x33335555 >> channel & 1, v, w), w, v)
run(f"setp (M1_NM, 32) P 0xF00000:ud\n(P) mov (M5_NM, 16) {ALL} {X}", w * (channel // 4 == 1), w)
run(f"mov (M1, 32) {ALL} {X}", w * (channel < LANES), w)
run(f"{{\n.decl X v_type=G type=w num_elts=32 align=GRF /* hides the other */\nnot (M1_NM, 32) X(0,0)<1> {Y} }}\nmov (M1_NM, 32) {ALL} {X}",
    w, w, v)

own = d[:LANES]
x, lane = lanes_give("i32", own), np.arange(LANES)
both = assembly("{ i32, i32 }", f"add (M1, {LANES}) $0(0,0)<1> $2(0,0)<1;1,0> ${{3}}\nmov (M1_NM, 1) $1(0,0)<1> $2(0,$4)<0;1,0>",
                "=rw,=rw.u,rw,i,P", x, "i32 -7", "i32 9")
lanes_demand("first output", value("i32", f"extractvalue {both}, 0"), own - 7)
lanes_demand("uniform output", value("i32", f"extractvalue {both}, 1"), own[9].repeat(LANES))
lanes_demand("empty", assembly("i32", "", "=r,0,~{memory}", x), own)

# Triton's gather: 32 addresses and predicates that all lanes share. The last is not valid.
order = random.permutation(32)
offsets = ", ".join(f"i64 {4 * i}" for i in [*order[:31], 1 << 40])
addresses = value(f"<32 x {GLOBAL}>", f"getelementptr i8, {give(d)}, <32 x i64> <{offsets}>")
rows = deal(d[order] * (channel < 31))
lanes_demand("gather", assembly(vector(rows), """.decl P v_type=P num_elts=32
cmp.eq (M1_NM, 32) P 0x1:b $2(0, 0)<1;1,0>
(P) lsc_load.ugm (M1_NM, 32) $0:d32 flat[$1]:a64""", "=rw,rw.u,rw.u", addresses,
                                value("<32 x i1>", f"bitcast i32 {2**31 - 1} to <32 x i1>")), rows)

pairs = np.stack([own, ~own], 1)
slot = value("ptr addrspace(3)", "getelementptr i64, ptr addrspace(3) @slots, i32 %lane")
slot = value("i32", f"ptrtoint {slot} to i32")
assembly("void", f"lsc_store.slm (M1, {LANES}) flat[$1]:a32 $0:d32x2", "rw,rw", lanes_give("<2 x i32>", pairs), slot)
lanes_demand("local", assembly("i32", f"lsc_load.slm (M1, {LANES}) $0:d16u32 flat[$1+0x6]:a32", "=rw,rw", slot), (~own).view("u4") >> 16)

# Only the odd lanes come this way.
target = in_lane(demand("some lanes", (own + 1) * (lane % 2 == 1)), own)
odd = value("i1", "trunc i32 %lane to i1")
lines.extend([f"br {odd}, label %odd, label %end", "odd:"])
more = assembly("i32", f"add (M1, {LANES}) $0(0,0)<1> $1(0,0)<1;1,0> 1:d", "=rw,rw", x)
assembly("void", f"lsc_store.ugm.wb.wb (M1, {LANES}) flat[$0]:a64 $1:d32", "rw,rw", target, more)
lines.extend(["br label %end", "end:"])
finish("@slots = internal addrspace(3) global [32 x i64] undef")
