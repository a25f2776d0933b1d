"""The SPIR-V names of Triton's IR that are no Xe instruction: ids, exchanges, conversions and predicated accesses."""

import numpy as np

from kernel import GLOBAL, LANES, call, demand, finish, give, in_lane, lanes_demand, lanes_give, random, value, words

lane = np.arange(LANES, dtype="u4")
numbers = random.randint(-99, 99, LANES).astype("i4")
x = lanes_give("i32", numbers)

lanes_demand("id", call("i64", "__spirv_BuiltInLocalInvocationId", "i32 0"), lane.astype("u8"))
lanes_demand("size", call("i32", "__spirv_BuiltInSubgroupSize"), np.full(LANES, LANES, "u4"))
call("void", "__spirv_ControlBarrier", *words(2, 2, 0x110))
call("void", "__spirv_MemoryBarrier", *words(1, 0x208))
for name in ("__spirv_SubgroupBlockPrefetchINTEL", "__builtin_IB_lsc_prefetch_global_uint"):
    call("void", name, f"{GLOBAL} %given", *words(0, 4))
for name, operands, result in (
        ("NonUniformIAdd", ["i32 0", x], np.full(LANES, numbers.sum())),
        ("NonUniformSMax", ["i32 1", x], np.maximum.accumulate(numbers)),
        ("NonUniformUMax", ["i32 1", x], np.maximum.accumulate(numbers.view("u4"))),
        ("IAdd", ["i32 2", x], numbers.cumsum() - numbers),
        ("NonUniformBitwiseXor", ["i32 3", x, "i32 4"], np.bitwise_xor.reduce(numbers.reshape(-1, 4), 1).repeat(4)),
        ("NonUniformShuffleXor", [x, "i32 5"], numbers[lane ^ 5]),
        ("Broadcast", [x, "i32 9"], np.full(LANES, numbers[9]))):
    lanes_demand(name, call("i32", "__spirv_Group" + name, "i32 3", *operands), result.astype("i4"))
seen = call("i1", "__spirv_GroupNonUniformLogicalOr", *words(3, 1), value("i1", "icmp eq i32 %lane, 6"))
lanes_demand("logical", value("i8", f"zext {seen} to i8"), (lane >= 6).astype("u1"))
lanes_demand("unsigned", call("i32", "__spirv_ocl_u_min", x, "i32 7"), np.minimum(numbers.view("u4"), 7).astype("u4"))

# Halfway cases, which go to the even neighbour.
floats = lanes_give("float", np.resize(np.array([0x3F808000, 0x3F818000, 0x3F801000, 0x3F803000], "u4"), LANES))
for name in ("__spirv_ConvertFToBF16INTEL", "__builtin_IB_ftobf_1"):
    lanes_demand(name, call("i16", name, floats), np.resize(np.array([0x3F80, 0x3F82, 0x3F80, 0x3F80], "u2"), LANES))
for name in ("__spirv_RoundFToTF32INTEL", "__builtin_IB_ftotf32_1"):
    lanes_demand(name, call("float", name, floats),
                 np.resize(np.array([0x3F808000, 0x3F818000, 0x3F800000, 0x3F804000], "u4"), LANES))
for name in ("__spirv_ConvertBF16ToFINTEL", "__builtin_IB_bftof_1"):
    lanes_demand(name, call("float", name, lanes_give("i16", (0x4000 + lane).astype("u2"))), 0x4000 + lane << 16)
lanes_demand("device library", call("float", "__devicelib_ConvertBF16ToFINTEL", give(np.array([0x4049], "u2"))),
             np.full(LANES, 0x40490000, "u4"))

# The other lanes have no valid address.
low = value("i1", "icmp ult i32 %lane, 5")
source, target = (value(GLOBAL, f"select {low}, {in_lane(address, numbers)}, {GLOBAL} null")
                  for address in (give(numbers), demand("predicated store", numbers * (lane < 5))))
lanes_demand("predicated load", call("i32", "__spirv_PredicatedLoadINTEL", source, low, "i32 77"),
             np.where(lane < 5, numbers, 77).astype("i4"))
call("void", "__spirv_PredicatedStoreINTEL", target, x, low)
finish()
