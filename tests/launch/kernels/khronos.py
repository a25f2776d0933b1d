"""Writes kernels that call each of Khronos's 117 block and 52 matrix builtins, with inputs and expected results.

The names and the lanes' layouts are taken from the extensions' text, not from tileemu's tables.
"""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import numpy.typing as npt

Words = npt.NDArray[np.int64]

LANES = 16
ROWS, PITCH = 40, 128  # of the surface
X_BYTES, Y = 8, 3  # where each block starts
HEIGHTS = (1, 2, 4, 8, 16, 32)
UNSIGNED = {8: "uchar", 16: "ushort", 32: "uint"}

random = np.random.RandomState(117)


class Block(NamedTuple):
    verb: str
    bits: int
    width: int
    height: int
    blocks: int

    def call(self, base: str, values: str) -> str:
        name = f"intel_sub_group_2d_block_{self.verb}_{self.bits}b_{self.height}r{self.width}x{self.blocks}c"
        return f"{name}({base}, {PITCH}, {ROWS}, {PITCH}, (int2)({X_BYTES * 8 // self.bits}, {Y}){values});"

    def lane_bits(self) -> int:
        return 32 if self.verb == "read_transform" else self.bits * max(1, self.width // LANES)


def all_blocks() -> Iterator[Block]:
    common = [(8, 32, HEIGHTS, (1, 2)), (8, 16, (8, 16, 32), (4,)), (16, 16, HEIGHTS, (1, 2))]
    common += [(32, 8, HEIGHTS, (1, 2)), (32, 16, HEIGHTS, (1,))]
    families = {
        "read": common,
        "read_transform": [(8, 16, (32,), (1, 2, 4)), (16, 16, (16, 32), (1, 2))],
        "read_transpose": [(32, 8, (16, 32), (1,))],
        "write": [(bits, width, HEIGHTS[:4], (1,)) for bits, width in ((8, 16), (8, 32), (16, 16), (32, 16))],
        "prefetch": [*common, (8, 16, (32,), (1, 2))],
    }
    for verb, rows in families.items():
        for bits, width, heights, counts in rows:
            for height, count in itertools.product(heights, counts):
                yield Block(verb, bits, width, height, count)


def pack(elements: Words, bits: int) -> Words:
    """Joins the last axis into one word, the first element lowest."""
    return ((elements & ((1 << bits) - 1)) << bits * np.arange(elements.shape[-1])).sum(axis=-1)


def by_rows(matrix: Words, bits: int) -> Words:
    """[value][lane] for a plain block or an A operand: wide rows are shared out, and narrow ones follow on."""
    flat = np.concatenate([matrix.ravel(), np.zeros(-matrix.size % LANES, np.int64)])
    return pack(flat.reshape(-1, LANES, max(1, matrix.shape[1] // LANES)), bits)


def by_columns(matrix: Words, bits: int) -> Words:
    """[value][lane] for a transformed block or a B operand: a lane has a column, packed into dwords."""
    return pack(matrix.reshape(-1, 32 // bits, LANES).transpose(0, 2, 1), bits)


def window(surface: npt.NDArray[np.uint8], block: Block, index: int) -> npt.NDArray[np.unsignedinteger]:
    left = X_BYTES * 8 // block.bits + index * block.width
    return surface.view(f"u{block.bits // 8}")[Y : Y + block.height, left : left + block.width]


def lane_values(surface: npt.NDArray[np.uint8], block: Block) -> Words:
    parts = [window(surface, block, index).astype(np.int64) for index in range(block.blocks)]
    if block.verb == "read_transform":
        return np.concatenate([by_columns(part, block.bits) for part in parts])
    if block.verb == "read_transpose":
        return np.concatenate([part.T.reshape(-1, LANES) for part in parts])
    return np.concatenate([by_rows(part, block.bits) for part in parts])


class Kernel:
    """Takes rows of 16 words from `given`, and adds such rows to `found`."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self.given: list[Words] = []
        self.expected: list[Words] = []

    def take(self, scalar: str, name: str, rows: Words) -> None:
        self.lines.append(f"{scalar} {name}[{len(rows)}]; TAKE({name}, {len(self.given)});")
        self.given.extend(rows)

    def give(self, name: str, rows: Words) -> None:
        self.lines.append(f"GIVE({name}, {len(self.expected)});")
        self.expected.extend(rows)

    def save(self, name: str, parameters: str) -> None:
        np.save(f"{name}_given", np.array(self.given).astype(np.uint32))
        np.save(f"{name}_expected", np.array(self.expected).astype(np.uint32))
        loop = "for (volatile int i = 0; i < sizeof x / sizeof *x; i++)"
        with open(f"{name}.cl", "w", encoding="utf-8") as file:
            print(f"#define TAKE(x, row) {loop} x[i] = given[(row + i) * 16 + get_local_id(0)]", file=file)
            print(f"#define GIVE(x, row) {loop} found[(row + i) * 16 + get_local_id(0)] = x[i]", file=file)
            print(f"kernel void {name}(global uint *given, global uint *found{parameters}) {{", file=file)
            print(*self.lines, "}", sep="\n", file=file)
        print(len(self.expected))


def write_blocks() -> None:
    kernel = Kernel()
    surface = random.randint(0, 256, (ROWS, PITCH)).astype(np.uint8)
    written: list[npt.NDArray[np.uint8]] = []
    for number, block in enumerate(all_blocks()):
        scalar, name = UNSIGNED[block.lane_bits()], f"v{number}"
        if block.verb == "prefetch":
            kernel.lines.append(block.call("surface", ""))
        elif block.verb == "write":
            kernel.take(scalar, name, lane_values(surface, block))
            kernel.lines.append(block.call(f"written + {len(written) * ROWS * PITCH}", f", {name}"))
            written.append(np.zeros_like(surface))
            window(written[-1], block, 0)[:] = window(surface, block, 0)
        else:
            values = lane_values(surface, block)
            kernel.lines.append(f"{scalar} {name}[{len(values)}]; {block.call('surface', f', {name}')}")
            kernel.give(name, values)
    np.save("surface", surface)
    np.save("written_expected", np.array(written))
    kernel.save("blocks", ", global uchar *surface, global uchar *written")


def bits_of(values: Words, kind: str) -> Words:
    if kind == "f16":
        return values.astype(np.float16).view(np.uint16).astype(np.int64)
    if kind in ("bf16", "tf32", "f32"):
        return values.astype(np.float32).view(np.uint32).astype(np.int64) >> (16 if kind == "bf16" else 0)
    return values


def factor(kind: str, shape: tuple[int, int]) -> Words:
    """Floats are small whole numbers, so that no sum is rounded."""
    if kind[0] not in "iu":
        return random.randint(-3, 4, shape)
    span = 1 << int(kind[1:])
    return random.randint(0, span, shape) - (span // 2 if kind[0] == "i" else 0)


def vector_at(scalar: str, name: str, count: int) -> str:
    return f"vload{count}(0, ({scalar} *){name})" if count > 1 else f"*({scalar} *){name}"


def write_multiplies() -> None:
    forms = [(f"{a}{bits}", f"{b}{bits}", bits, "i32") for bits in (8, 4) for a in "iu" for b in "iu"]
    forms += [(kind, kind, 16, total) for kind in ("f16", "bf16") for total in ("f32", kind)]
    forms += [("tf32", "tf32", 32, "f32")]
    kernel = Kernel()
    for (a_kind, b_kind, bits, total), rows in itertools.product(forms, HEIGHTS[:4]):
        depth = 256 // bits
        a, b, c = factor(a_kind, (rows, depth)), factor(b_kind, (depth, LANES)), factor("f32", (rows, LANES))
        a_scalar = {"t": "float", "u": "ushort"}.get(a_kind[0], "short")
        b_scalar = {"t": "float", "u": "uint"}.get(b_kind[0], "int")
        c_scalar = {"i32": "int", "f32": "float", "f16": "half", "bf16": "short"}[total]
        a_values = by_rows(bits_of(a, a_kind), bits)
        kernel.lines.append("{")
        kernel.take("uint" if bits == 32 else "ushort", "a", a_values)
        kernel.take("uint", "b", by_columns(bits_of(b, b_kind), bits))
        kernel.take("uint" if total.endswith("32") else "ushort", "c", bits_of(c, total))
        operands = (vector_at(a_scalar, "a", len(a_values)), vector_at(b_scalar, "b", 8), vector_at(c_scalar, "c", rows))
        call = f"intel_sub_group_{a_kind}_{b_kind}_matrix_mad_k{depth}({', '.join(operands)})"
        kernel.lines.append(f"vstore{rows}({call}, 0, ({c_scalar} *)c);" if rows > 1 else f"*({c_scalar} *)c = {call};")
        kernel.give("c", bits_of(a @ b + c, total))
        kernel.lines.append("}")
    kernel.save("multiplies", "")


if __name__ == "__main__":
    write_blocks()
    write_multiplies()
