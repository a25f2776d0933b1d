"""Each spelling of 2D and 1D blocks. The layouts are from SPV_INTEL_2d_block_io and the vISA specification."""

import numpy as np

from kernel import (LANES, assembly, call, deal, demand, finish, give, lanes_demand, lanes_give, random,
                    value, vector, words)

ROWS, WIDTH, PITCH = 20, 96, 128  # the blocks hang over the right and lower edges
X_BYTES, Y = 48, 14
PAYLOAD = "__builtin_IB_subgroup_{}Block2DAddressPayload{}"

surface = random.randint(1, 256, (ROWS, PITCH)).astype("u1")
base = give(surface)


def blocks(size, width, height, count, manner):
    """Each block's rows, after any transform or transpose."""
    padded = np.zeros((64, 256), "u1")
    padded[:ROWS, :WIDTH] = surface[:, :WIDTH]
    elements = padded[Y:Y + height, X_BYTES:].view(f"u{size}")
    for block in (elements[:, i * width:(i + 1) * width] for i in range(count)):
        if manner == "Transform":
            block = block.reshape(-1, 4 // size, width).transpose(0, 2, 1).copy().view("u4")[:, :, 0]
        yield np.ascontiguousarray(block.T if manner == "Transpose" else block)


def spirv_units(block):
    """A row that is wider than the sub-group gives each lane neighbouring elements."""
    return block.view(f"u{block.itemsize * max(1, block.shape[1] // LANES)}")


def registers(shape, unit):
    """Each block starts a register."""
    images = [block.tobytes() + bytes(-block.nbytes % 64) for block in blocks(*shape)]
    return deal(np.frombuffer(b"".join(images), f"u{unit}"))


def written(block):
    after = np.zeros_like(surface)
    rows = block.view("u1")[:ROWS - Y, :WIDTH - X_BYTES]
    after[Y:Y + len(rows), X_BYTES:X_BYTES + rows.shape[1]] = rows
    return after


def pair(size):
    return value("<2 x i32>", f"add <2 x i32> zeroinitializer, <i32 {X_BYTES // size}, i32 {Y}>")


def limits(address):
    return [value("i64", f"ptrtoint {address} to i64"), *words(WIDTH - 1, ROWS - 1, PITCH - 1)]


def payload(address, size, width, height, count):
    """It comes to point at X_BYTES - size and Y - 1, through each of the functions that change one."""
    first = call("ptr", PAYLOAD.format("create", ""), "i64 0", *words(1, 1, 1, 7, 7, width, height, count))
    for member, operand in zip(("Base", "Width", "Heigth", "Pitch"), limits(address)):
        call("void", PAYLOAD.format("set", member), first, operand)
    call("void", PAYLOAD.format("set", "BlockX"), first, f"i32 {X_BYTES // size - 1}")
    copy = call("ptr", PAYLOAD.format("copy", ""), first)
    call("void", PAYLOAD.format("set", "BlockY"), first, "i32 99")
    call("void", PAYLOAD.format("add", "BlockY"), copy, f"i32 {Y - 8}")
    return copy


def genisa(address, size, width, height, count, manner):
    return [*limits(address), *words(X_BYTES // size, Y, 8 * size, width, height, count),
            f"i1 {int(manner == 'Transpose')}", f"i1 {int(manner == 'Transform')}", "i32 0"]


def load(*shape):
    size, width, height, count, manner = shape
    rows = np.hstack([deal(spirv_units(block)) for block in blocks(*shape)])
    room = value("ptr", f"alloca {vector(rows)}")
    call("void", f"__spirv_Subgroup2DBlockLoad{manner}INTEL", *words(*shape[:4]), base, *words(WIDTH, ROWS, PITCH),
         pair(size), room)
    lanes_demand(f"SPIR-V {shape}", value(vector(rows), f"load {vector(rows)}, {room}"), rows)

    rows = registers(shape, 2)
    lanes_demand(f"GenISA {shape}", call(vector(rows), "llvm.genx.GenISA.LSC2DBlockRead.", *genisa(base, *shape)), rows)
    name = f"_{manner.lower()}" * bool(manner) + f"_u{8 * size}_m{height}k{width}v{count}"
    lanes_demand(f"payload {shape}", call(vector(rows), "__builtin_IB_subgroup_block_read_ap" + name,
                                          payload(base, *shape[:4]), *words(1, 1, 0)), rows)

    rows = registers(shape, 1)
    data = "$0:d$1.$2x$3x$4" + {"": "nn", "Transform": "nt", "Transpose": "tn"}[manner]
    numbers = words(8 * size, count, width, height)
    lanes_demand(f"vISA {shape}", assembly(vector(rows), f"lsc_load_block2d.ugm (M1, 1) {data} flat[$5+(1,1)]",
                                           "=rw,P,P,P,P,rw.u", *numbers, payload(base, *shape[:4])), rows)
    text = f"lsc_load_block2d.ugm.ca.ca (M1_NM,1) {data} flat[$5,$6,$7,$8,{X_BYTES // size},$9]"
    lanes_demand(f"vISA without a payload {shape}",
                 assembly(vector(rows), text, "=rw,P,P,P,P,rw.u,rw.u,rw.u,i,rw.u", *numbers, *limits(base), f"i32 {Y}"), rows)


def load_by_name(name, unit, *shape):
    rows = registers(shape, unit)
    controls = words(0) * ("cacheopts" in name)
    lanes_demand(name, call(vector(rows), "__builtin_IB_subgroup_block_read_" + name, *limits(base), pair(shape[0]),
                            *controls), rows)


def store(size, width, height):
    shape = size, width, height, 1
    block = random.randint(1, 256, (height, width * size)).astype("u1").view(f"u{size}")
    rows = deal(spirv_units(block))
    room = value("ptr", f"alloca {vector(rows)}")
    value("void", f"store {lanes_give(vector(rows), rows)}, {room}")
    call("void", "__spirv_Subgroup2DBlockStoreINTEL", *words(*shape), room, demand(f"SPIR-V store {shape}", written(block)),
         *words(WIDTH, ROWS, PITCH), pair(size))
    rows = deal(block.view("u2"))
    values, name = lanes_give(vector(rows), rows), f"_u{8 * size}_m{height}k{width}v1"
    targets = [demand(f"{spelling} store {shape}", written(block)) for spelling in ("GenISA", "flat", "payload", "vISA")]
    call("void", "llvm.genx.GenISA.LSC2DBlockWrite.", *genisa(targets[0], *shape, ""), values)
    call("void", "__builtin_IB_subgroup_block_write_flat" + name, *limits(targets[1]), pair(size), values)
    call("void", "__builtin_IB_subgroup_block_write_ap" + name, payload(targets[2], *shape), *words(1, 1), values, "i32 0")
    assembly("void", f"lsc_store_block2d.ugm (M1, 1) flat[$1+(1,1)] $0:d{8 * size}.{width}x{height}nn", "rw,rw.u", values,
             payload(targets[3], *shape))


for shape in ((2, 16, 8, 2, ""), (1, 64, 4, 1, ""), (2, 32, 7, 1, ""), (4, 8, 8, 2, ""), (8, 4, 8, 1, ""), (2, 8, 2, 2, ""),
              (1, 16, 32, 2, "Transform"), (2, 16, 16, 1, "Transform"), (4, 8, 16, 1, "Transpose")):
    load(*shape)
for shape in ((4, 16, 8), (2, 32, 4), (1, 32, 2)):
    store(*shape)

load_by_name("flat_u16_m8k16v2", 2, 2, 16, 8, 2, "")
load_by_name("flat_u8_m1k32v2", 2, 1, 64, 1, 1, "")  # two half registers are read as one
load_by_name("flat_transform_u16_k16", 4, 2, LANES, 16, 1, "Transform")
load_by_name("cacheopts_transform_u8_k32n16v2", 4, 1, 16, 32, 2, "Transform")
load_by_name("flat_transpose_u32_k4", 4, 4, 4, LANES, 1, "Transpose")
load_by_name("flat_cacheopts_transpose_u32_wi4_m8_k8", 4, 4, 8, 8, 1, "Transpose")

call("void", "__spirv_Subgroup2DBlockPrefetchINTEL", *words(2, 16, 8, 2), base, *words(WIDTH, ROWS, PITCH), pair(2))
call("void", "llvm.genx.GenISA.LSC2DBlockPrefetch.isVoid", *genisa(base, 2, 32, 8, 1, ""))
call("void", "__builtin_IB_subgroup_block_read_prefetch_u16_m8k16v2", *limits(base), pair(2), "i32 4")
assembly("void", "lsc_load_block2d.ugm.ca.ca (M1, 1) %null:d16.32x8nn flat[$0+(1,1)]", "rw.u", payload(base, 2, 32, 8, 1))

for read, write, unit, count in (("__spirv_SubgroupBlockReadINTEL", "__spirv_SubgroupBlockWriteINTEL", 8, 8),
                                 ("__builtin_IB_simd_block_read_2_global_h", "__builtin_IB_simd_block_write_2_global_h", 2, 2),
                                 ("_Z29intel_sub_group_block_read_ucPU3AS1Kh", "_Z30intel_sub_group_block_write_ucPU3AS1hh", 1, 1)):
    units = surface.ravel().view(f"u{unit}")[:count * LANES]
    rows = deal(units)
    lanes_demand(read, call(vector(rows), read, base), rows)
    call("void", write, demand(write, units), lanes_give(vector(rows), rows))

image = surface.ravel()[:4 * LANES]
lanes_demand("bitcast shuffle", call("<2 x i16>", "llvm.genx.GenISA.SubgroupBitcastShuffle.",
                                     lanes_give("<4 x i8>", deal(image))), deal(image.view("u2")))
finish()
