"""Assembles SPIR-V modules, each with a kernel of three pointers, and their inputs. The numbers are the specification's."""

import itertools
import struct

import numpy as np

UINT, HALF, FLOAT, VOID, SIGNATURE, KERNEL, A, B, C, TO_HALF, TO_FLOAT = range(1, 12)
LOCAL, GLOBAL = 4, 5
ids = itertools.count(12)


def op(opcode, *operands):
    body = b"".join(each.encode() + bytes(4 - len(each) % 4) if isinstance(each, str) else struct.pack("<I", each)
                    for each in operands)
    return struct.pack("<HH", opcode, 1 + len(body) // 4) + body


class Module:
    def __init__(self, capabilities=(), extensions=(), factors_in=GLOBAL):
        self.head = [op(17, each) for each in (4, 6, 9, 11, 35, *capabilities)] + [op(10, each) for each in extensions]
        self.head += [op(14, 2, 2), op(15, 6, KERNEL, "k"), op(16, KERNEL, 35, 16)]
        self.types = [op(21, UINT, 32, 0), op(22, HALF, 16), op(22, FLOAT, 32), op(19, VOID), op(32, TO_HALF, factors_in, HALF),
                      op(32, TO_FLOAT, GLOBAL, FLOAT), op(33, SIGNATURE, VOID, TO_HALF, TO_HALF, TO_FLOAT)]
        self.body = [op(54, VOID, KERNEL, 0, SIGNATURE), op(55, TO_HALF, A), op(55, TO_HALF, B), op(55, TO_FLOAT, C),
                     op(248, next(ids))]

    def type(self, opcode, *operands):
        self.types.append(op(opcode, result := next(ids), *operands))
        return result

    def constant(self, opcode, type_, *operands):
        self.types.append(op(opcode, type_, result := next(ids), *operands))
        return result

    def numbers(self, *values):
        return [self.constant(43, UINT, value) for value in values]

    def value(self, opcode, type_, *operands):
        self.body.append(op(opcode, type_, result := next(ids), *operands))
        return result

    def save(self, name):
        header = struct.pack("<5I", 0x07230203, 0x10100, 0, next(ids), 0)
        with open(name + ".spv", "wb") as out:
            out.write(b"".join([header, *self.head, *self.types, *self.body, op(253), op(56)]))


for name, space in (("plain", GLOBAL), ("scratch", LOCAL)):
    plain = Module(factors_in=space)
    special = plain.constant(50, FLOAT, 0x40200000)
    plain.head.append(op(71, special, 1, 7))
    plain.body.append(op(62, C, special))
    plain.save(name)

shared = Module()
spare, variable = (shared.constant(59, TO_FLOAT, GLOBAL, shared.constant(43, FLOAT, bits)) for bits in (1, 0x40200000))
shared.head += [op(71, spare, 6147, 2, "spare"), op(71, variable, 6147, 2, "for_host")]
shared.body.append(op(62, C, shared.value(61, FLOAT, variable)))
shared.save("variable")

cooperative = Module([6022], ["SPV_KHR_cooperative_matrix"])
scope, eight, sixteen, stride, *uses = cooperative.numbers(3, 8, 16, 32, 0, 1, 2)
a, b, sums = (cooperative.type(4456, element, scope, rows, sixteen, use)
              for element, rows, use in zip((HALF, HALF, FLOAT), (eight, sixteen, eight), uses))
factors = [cooperative.value(4457, type_, pointer, uses[0], stride) for type_, pointer in ((a, A), (b, B))]
zero = cooperative.value(80, sums, cooperative.constant(43, FLOAT, 0))
cooperative.body.append(op(4458, C, cooperative.value(4459, sums, *factors, zero), uses[0], sixteen))
cooperative.save("cooperative")

blocks = Module([22, 7, 6228, 6229, 6236], ["SPV_INTEL_2d_block_io", "SPV_INTEL_subgroup_matrix_multiply_accumulate"])
one, two, four, eight, sixteen, pitch = blocks.numbers(1, 2, 4, 8, 16, 64)
origin = blocks.constant(46, blocks.type(23, UINT, 2))
a, b, sums = (blocks.type(23, element, 8) for element in (blocks.type(21, 16, 0), UINT, FLOAT))
rooms = [blocks.value(59, blocks.type(32, 7, type_), 7) for type_ in (a, b, sums)]
blocks.body.append(op(6231, two, sixteen, eight, one, A, pitch, eight, pitch, origin, rooms[0]))
blocks.body.append(op(6232, two, sixteen, sixteen, one, B, pitch, sixteen, pitch, origin, rooms[1]))
factors = [blocks.value(61, type_, room) for type_, room in zip((a, b), rooms)]
blocks.body.append(op(62, rooms[2], blocks.value(6237, sums, sixteen, *factors, blocks.constant(46, sums), 0xC00)))
blocks.body.append(op(6235, four, sixteen, eight, one, rooms[2], C, pitch, eight, pitch, origin))
blocks.save("blocks")

np.fromfile("plain.spv", "<u4").astype(">u4").tofile("big_endian.spv")
a, b = (np.random.RandomState(rows).randint(-9, 9, (rows, 32)).astype("f2") for rows in (8, 16))
np.save("a.npy", a)
np.save("b.npy", b)
np.save("product.npy", a[:, :16].astype("f4") @ b[:, :16].astype("f4"))
np.save("default.npy", np.float32(2.5) * (np.arange(128) == 0).astype("f4").reshape(8, 16))
