"""Writes a kernel in LLVM IR, `kernel(given, found)`, with the bytes that it is given and those that it must leave."""

import sys

import numpy as np

random = np.random.RandomState(13)
LANES = int(sys.argv[1]) if sys.argv[1:] and sys.argv[1].isdigit() else 16
GLOBAL = "ptr addrspace(1)"

lines, declarations, given, expected, parts = [], {}, bytearray(), bytearray(), []


def value(type_, text):
    """Adds an instruction, and returns its result with the type in front."""
    if type_ == "void":
        lines.append(text)
        return None
    lines.append(f"%v{len(lines)} = {text}")
    return f"{type_} %v{len(lines) - 1}"


def type_of(operand):
    return operand.rsplit(" ", 1)[0]


def name_of(operand):
    return operand.rsplit(" ", 1)[1]


def words(*numbers):
    return [f"i32 {number}" for number in numbers]


def call(result, name, *operands):
    types = ", ".join(map(type_of, operands))
    # Overloads differ in their mangling, of which only the name counts.
    if name.startswith("__spirv_"):
        name = f"_Z{len(name)}{name}{len(declarations)}"
    elif name.endswith("."):
        name += str(len(declarations))
    declarations[name] = f'declare {result} @"{name}"({types})'
    return value(result, f'call {result} @"{name}"({", ".join(operands)})')


def assembly(result, text, constraints, *operands):
    text = text.replace("\n", "\\0A")
    return value(result, f'call {result} asm sideeffect "{text}", "{constraints}"({", ".join(operands)})')


def append(memory, name, data):
    memory.extend(bytes(-len(memory) % 64))
    start = len(memory)
    memory.extend(np.ascontiguousarray(data).tobytes())
    return value(GLOBAL, f"getelementptr i8, {GLOBAL} {name}, i64 {start}")


def give(data):
    """The address of these bytes."""
    return append(given, "%given", data)


def demand(label, data):
    """The address at which the kernel must leave these bytes."""
    address = append(expected, "%found", data)
    parts.append(f"{len(expected)} {label}")
    return address


def in_lane(address, rows):
    return value(GLOBAL, f"getelementptr [{rows.nbytes // LANES} x i8], {address}, i32 %lane")


def lanes_give(type_, rows):
    """A value that is row l in lane l."""
    return value(type_, f"load {type_}, {in_lane(give(rows), rows)}, align 1")


def lanes_demand(label, operand, rows):
    value("void", f"store {operand}, {in_lane(demand(label, rows), rows)}, align 1")


def vector(rows, element=None):
    return f"<{rows.shape[1]} x {element or f'i{8 * rows.itemsize}'}>"


def deal(units):
    """Unit n * i + l of a register image is component i of lane l. What the image lacks is zero."""
    units = units.ravel()
    return np.concatenate([units, np.zeros(-units.size % LANES, units.dtype)]).reshape(-1, LANES).T.copy()


def bits_of(matrix, kind):
    """The elements' bits, one to a number."""
    if kind == "bf16":
        return (matrix.astype("f4").view("u4") >> 16).astype("u2")
    if kind in ("f16", "f32", "tf32"):
        return matrix.astype("f2").view("u2") if kind == "f16" else matrix.astype("f4").view("u4")
    return (matrix & (1 << int(kind[1:])) - 1).astype("u4" if kind == "s32" else "u1")


def numbers_of(kind, shape):
    """Small enough that every sum of products is exact."""
    if kind[0] not in "su" or kind == "s32":
        return random.randint(-3, 4, shape)
    least = -(1 << int(kind[1:]) - 1) if kind[0] == "s" else 0
    return random.randint(least, least + (1 << int(kind[1:])), shape)


def finish(variables=""):
    body = "\n  ".join(lines)
    with open("kernel.ll", "w") as out:
        print(f"""target triple = "spir64-unknown-unknown"
{variables}
declare i32 @_Z22get_sub_group_local_idv()
define spir_kernel void @kernel({GLOBAL} %given, {GLOBAL} %found) !intel_reqd_sub_group_size !0 {{
  %lane = call i32 @_Z22get_sub_group_local_idv()
  {body}
  ret void
}}
!0 = !{{i32 {LANES}}}""", *declarations.values(), sep="\n", file=out)
    np.save("given.npy", np.frombuffer(given, "u1"))
    with open("expected.bin", "wb") as out:
        out.write(expected)
    with open("parts", "w") as out:
        print(*parts, sep="\n", file=out)
    print(len(expected))
