"""Writes the Xe traces whose expected values need arithmetic, using NumPy and exact fractions.

Usage: xe_traces.py DIRECTORY. Nothing here calls tileemu.
"""

import itertools
import pathlib
import random
import sys
from fractions import Fraction

import numpy as np

M, N = 13, 20
NOTE = "# Written by tests/trace/xe_traces.py, which works out the expected values without tileemu.\n"


def nearest(value: Fraction, bits: int) -> Fraction:
    """Rounds to `bits` significant bits, ties to even."""
    unit = Fraction(1)
    while abs(value) >= unit * 2**bits:
        unit *= 2
    while value and abs(value) < unit * 2 ** (bits - 1):
        unit /= 2
    return round(value / unit) * unit


def table(rows: list[list[str]]) -> str:
    width = max(len(cell) for row in rows for cell in row)
    return "{\n" + "".join("  " + " ".join(cell.rjust(width) for cell in row) + "\n" for row in rows) + "}"


def padded(rows: list[list[str]], columns: int, filler: str) -> list[list[str]]:
    return [row + [filler] * (columns - len(row)) for row in rows]


def decimals(rows: int, columns: int, source: random.Random) -> list[list[str]]:
    """Three digits each, over enough powers of ten that the sums have to be rounded."""
    return [
        [f"{int(source.random() * 1999 - 999) / 10 ** int(source.random() * 4 + 1):g}" for _ in range(columns)]
        for _ in range(rows)
    ]


def float_product(a: list[list[str]], b: list[list[str]], bits: int, step: int) -> list[list[str]]:
    """The `exact` model: each DPAS adds `step` products to the sum and rounds once to f32."""
    left, right = (np.array([[nearest(Fraction(x), bits) for x in row] for row in m]) for m in (a, b))
    sums = np.full((M, N), Fraction(0))
    for k in range(0, len(b), step):
        sums = np.vectorize(nearest)(sums + left[:, k : k + step] @ right[k : k + step], 24)
    return [[str(np.float32(float(x))) for x in row] for row in sums]


def gemm(kind: str, depth: int, source: random.Random) -> str:
    size = {"s8": 1, "bf16": 2, "tf32": 4}[kind]
    step = 32 // size
    if kind == "s8":
        a, b = ([[str(int(source.random() * 256) - 128) for _ in range(c)] for _ in range(r)] for r, c in ((M, depth), (depth, N)))
        c = (np.array(a, dtype=np.int64) @ np.array(b, dtype=np.int64)).astype(str).tolist()
    else:
        a, b = decimals(M, depth, source), decimals(depth, N, source)
        c = float_product(a, b, 8 if kind == "bf16" else 11, step)
    total, filler = ("s32", "99") if kind == "s8" else ("f32", "nan")
    # A surface is at least 64 bytes wide, so a narrower B gets columns of zeros.
    b = padded(b, 64 // size, "0")
    a_pitch, b_pitch = ((len(m[0]) * size + 15) // 16 * 16 for m in (a, b))
    load_b = f"load2d.b{8 * size}{'' if kind == 'tf32' else '.transform'}"
    return f"""\
# C ({M} x {N}) = A ({M} x {depth}) * B ({depth} x {N}) in {kind}. No side is a whole number of blocks: loads fill
# what lies off a surface with zeros, and stores skip it. The {filler}s that pad the rows must not be read.
{NOTE}.target bmg
.const M = {M}
.const N = {N}
.const K = {depth}

.buffer a {kind} {M}x{a_pitch // size} = {table(padded(a, a_pitch // size, filler))}
.buffer b {kind} {depth}x{b_pitch // size} = {table(padded(b, b_pitch // size, filler))}
.buffer c {total} {M}x{N}

.surface A [a] width={depth * size} height=M pitch={a_pitch}
.surface B [b] width={len(b[0]) * size} height=K pitch={b_pitch}
.surface C [c] width={N * 4} height=M pitch={N * 4}

.for m, 0, M, 8
  .for n, 0, N, 16
    load2d.b32 r16, C, n, m, 8r16x1c
    .for k, 0, K, {step}
      load2d.b{8 * size} r0, A, k, m, 8r{step}x1c
      {load_b} r8, B, n, k, {step}r16x1c
      dpas.8x8 r16:{total}, r16:{total}, r8:{kind}, r0:{kind}
    .end
    store2d.b32 C, n, m, 8r16x1c, r16
  .end
.end

.expect c {total} = {table(c)}
"""


def limits(signed: bool, bits: int) -> tuple[int, int]:
    return (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1) if signed else (0, 2**bits - 1)


def aimed(signed: bool, bits: int, source: random.Random) -> int:
    least, most = limits(signed, bits)
    choices = [least, most, least + int(source.random() * 2**53) * (most - least) // 2**53, 1, 3]
    return choices[int(source.random() * len(choices))]


def dot_case(name: str, width: int, result: int, count: int, source: random.Random) -> str:
    """Two lanes. A `count` of 1 is the packed form."""
    signs = (name[0] == "s", name.startswith("sd"))
    a, b = ([[aimed(signed, width, source) for _ in range(4 if count == 1 else count)] for _ in range(2)] for signed in signs)
    a_type, b_type, sum_type = (("s" if s else "u") + str(w) for s, w in zip((*signs, signs[0]), (width, width, result)))
    least, most = limits(signs[0], result)
    sums = [sum(x * y for x, y in zip(u, v)) for u, v in zip(a, b)]
    lines = [f".set r{r} {t} = {{ {' '.join(map(str, m[0] + m[1]))} }}" for r, t, m in ((0, a_type, a), (4, b_type, b))]
    operands = f"4x8 r9:{sum_type}, r0:u32, r4:u32" if count == 1 else f"v{count} r9:{sum_type}, r0:{a_type}, r4:{b_type}"
    if name.endswith("accsat"):
        addends = [aimed(signs[0], result, source) for _ in sums]
        lines.append(f".set r8 {sum_type} = {{ {addends[0]} {addends[1]} }}")
        operands += f", r8:{sum_type}"
        sums = [max(least, min(most, s + addend)) for s, addend in zip(sums, addends)]
    else:
        sums = [(s - least) % 2**result + least for s in sums]
    return "\n".join([*lines, f"{name}.{operands}, lanes=2", f".expect r9 {sum_type} = {{ {sums[0]} {sums[1]} }}\n"])


def dots(source: random.Random) -> str:
    widths = itertools.combinations_with_replacement((8, 16, 32, 64), 2)
    names = ("sdot", "udot", "sudot", "sdotaccsat", "udotaccsat", "sudotaccsat")
    counts = itertools.cycle((2, 3, 4, 8, 16))
    cases = [
        dot_case(name, width, result, count, source)
        for (width, result), name in itertools.product(widths, names)
        for count in ([1, next(counts)] if width == 8 else [next(counts)])
    ]
    return f"""\
# The six dot products, for every width of component and result. Where SPIR-V leaves an AccSat undefined,
# tileemu warns and gives the exact sum, clamped; that is what is expected here.
{NOTE}.target bmg

""" + "\n".join(cases)


def main() -> None:
    directory = pathlib.Path(sys.argv[1])
    source = random.Random(1)  # only random() is stable across versions of Python
    for name, kind, depth in (("bf16", "bf16", 34), ("int8", "s8", 68), ("tf32", "tf32", 19)):
        (directory / f"xe2_gemm_{name}.tasm").write_text(gemm(kind, depth, source))
    (directory / "conformance").mkdir(exist_ok=True)
    (directory / "conformance" / "xe2_dot.tasm").write_text(dots(source))


if __name__ == "__main__":
    main()
