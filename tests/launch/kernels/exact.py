"""Checks the integer builtins and the conversions against Python's own integers and fractions.

`exact.py write` makes exact.cl and given.raw, and prints the number of cases and of calls. `exact.py check` reads
found.raw. Every value travels as the low bits of a ulong.
"""

import itertools
import math
import random
import struct
import sys
from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import NamedTuple

CASES = 96
INTEGERS = {"char": 8, "short": 16, "int": 32, "long": 64}
FLOATS = {"half": ("e", 11, 15), "float": ("f", 24, 127), "double": ("d", 53, 1023)}
WIDTHS = {**INTEGERS, **{f"u{name}": bits for name, bits in INTEGERS.items()}, "half": 16, "float": 32, "double": 64}
UNSIGNED = {bits: f"u{name}" for name, bits in INTEGERS.items()}
ROUNDINGS = {"_rte": round, "_rtz": math.trunc, "_rtp": math.ceil, "_rtn": math.floor}


class Call(NamedTuple):
    text: str  # of x, y and z, which are vectors of `given`, and of the uints offset and width
    given: str
    result: str
    model: Callable  # returns None where the result is undefined


def limits(kind: str) -> tuple[int, int]:
    least = 0 if kind[0] == "u" else -(1 << WIDTHS[kind] - 1)
    return least, least + (1 << WIDTHS[kind]) - 1


def saturate(value: float, kind: str) -> int:
    return int(max(limits(kind)[0], min(value, limits(kind)[1])))


def decode(bits: int, kind: str) -> float:
    raw = bits.to_bytes(8, "little")[: WIDTHS[kind] // 8]
    return struct.unpack(FLOATS[kind][0], raw)[0] if kind in FLOATS else int.from_bytes(raw, "little", signed=kind[0] != "u")


def encode(value: float, kind: str) -> int:
    return int.from_bytes(struct.pack(FLOATS[kind][0], value), "little") if kind in FLOATS else value % (1 << WIDTHS[kind])


def to_float(value: float, kind: str, rounding: str) -> float:
    if value == 0 or not math.isfinite(value):
        return value
    _, digits, top = FLOATS[kind]
    exponent = abs(value).bit_length() if isinstance(value, int) else math.frexp(value)[1]
    unit = Fraction(2) ** (max(exponent, 2 - top) - digits)
    size, largest = abs(ROUNDINGS[rounding](Fraction(value) / unit) * unit), (2 - 2.0 ** (1 - digits)) * 2.0**top
    outward = rounding in ("_rte", "_rtp" if value > 0 else "_rtn")
    return math.copysign(size if size <= largest else math.inf if outward else largest, value)


def conversion(source: str, kind: str, saturates: str, rounding: str) -> Call:
    def model(x: float, *_: float) -> float | None:
        if kind in FLOATS:
            return to_float(x, kind, rounding or "_rte")
        whole = ROUNDINGS[rounding or "_rtz"](x) if math.isfinite(x) else x
        if saturates:
            return 0 if math.isnan(x) else saturate(whole, kind)
        return whole if source not in FLOATS or limits(kind)[0] <= whole <= limits(kind)[1] else None

    return Call(f"convert_{kind}2{saturates}{rounding}(x)", source, kind, model)


def integer_calls(kind: str) -> Iterator[Call]:
    bits = WIDTHS[kind]
    signed, unsigned, ones = kind.lstrip("u"), UNSIGNED[bits], (1 << bits) - 1

    def digits(x: int) -> str:
        return f"{x & ones:0{bits}b}"

    def field(x: int, offset: int, width: int) -> int:
        return (x & ones) >> offset & (1 << width) - 1

    models: dict[str, tuple[str, Callable]] = {
        "abs(x)": (unsigned, lambda x, *_: abs(x)),
        "abs_diff(x, y)": (unsigned, lambda x, y, *_: abs(x - y)),
        "add_sat(x, y)": (kind, lambda x, y, *_: saturate(x + y, kind)),
        "sub_sat(x, y)": (kind, lambda x, y, *_: saturate(x - y, kind)),
        "hadd(x, y)": (kind, lambda x, y, *_: x + y >> 1),
        "rhadd(x, y)": (kind, lambda x, y, *_: x + y + 1 >> 1),
        "max(x, y)": (kind, lambda x, y, *_: max(x, y)),
        "min(x, y.y)": (kind, lambda x, y, *_: min(x, y)),
        "clamp(x, y.y, z.y)": (kind, lambda x, y, z, *_: min(max(x, y), z) if y <= z else None),
        "mul_hi(x, y)": (kind, lambda x, y, *_: x * y >> bits),
        "mad_hi(x, y, z)": (kind, lambda x, y, z, *_: (x * y >> bits) + z),
        "mad_sat(x, y, z)": (kind, lambda x, y, z, *_: saturate(x * y + z, kind)),
        "clz(x)": (kind, lambda x, *_: bits - len(digits(x).lstrip("0"))),
        "ctz(x)": (kind, lambda x, *_: bits - len(digits(x).rstrip("0"))),
        "popcount(x)": (kind, lambda x, *_: digits(x).count("1")),
        "bit_reverse(x)": (kind, lambda x, *_: int(digits(x)[::-1], 2)),
        "rotate(x, y)": (kind, lambda x, y, *_: int(digits(x)[y % bits :] + digits(x)[: y % bits], 2)),
        "bitselect(x, y, z)": (kind, lambda x, y, z, *_: x & ~z | y & z),
        "select(x, y, z)": (kind, lambda x, y, z, *_: y if digits(z)[0] == "1" else x),
        "bitfield_extract_unsigned(x, offset, width)": (unsigned, lambda x, y, z, o, w: field(x, o, w)),
        "bitfield_extract_signed(x, offset, width)": (signed, lambda x, y, z, o, w: w and field(x, o, w) - (field(x, o + w - 1, 1) << w)),
        "bitfield_insert(x, y, offset, width)": (kind, lambda x, y, z, o, w: x + (field(y, 0, w) - field(x, o, w) << o)),
    }
    if bits < 64:
        wide = UNSIGNED[2 * bits] if kind[0] == "u" else UNSIGNED[2 * bits][1:]
        models[f"upsample(x, as_{unsigned}2(y))"] = (wide, lambda x, y, *_: x << bits | y & ones)
    return (Call(text, kind, result, model) for text, (result, model) in models.items())


def all_calls() -> Iterator[Call]:
    for source, kind in itertools.product(WIDTHS, WIDTHS):
        if source == kind and kind not in FLOATS:
            yield from integer_calls(kind)
        roundings = ["", *ROUNDINGS] if source in FLOATS or kind in FLOATS else [""]
        for saturates, rounding in itertools.product([""] if kind in FLOATS else ["", "_sat"], roundings):
            yield conversion(source, kind, saturates, rounding)


def draw(kind: str, source: random.Random) -> int:
    """Mostly beside a power of two, where types end and roundings tie."""
    sign, power = source.choice((1, -1)), source.choice((0, 1, 7, 8, 11, 15, 16, 24, 31, 32, 53, 63, 64))
    if source.random() < 0.3:
        return source.getrandbits(WIDTHS[kind])
    if kind not in FLOATS:
        return encode(sign * (1 << power % WIDTHS[kind]) + source.randint(-1, 3), kind)
    near = [2.0**power + source.choice((0, -0.5, 0.5, -1, 1.5))] * 6 + [0.0, 2.0**-25, 2.0**-150, 65520.0, math.inf]
    return (encode(to_float(sign * source.choice(near), kind, "_rte"), kind) + source.randint(-1, 1)) % (1 << WIDTHS[kind])


def all_inputs() -> Iterator[dict[str, list[int]]]:
    source = random.Random(13)
    for case in range(CASES):
        inputs = {}
        for kind, bits in WIDTHS.items():
            offset = (0, bits, source.randint(0, bits))[min(case % 8, 2)]
            width = bits - offset if case % 3 == 0 else source.randint(0, bits - offset)
            inputs[kind] = [draw(kind, source) for _ in "xyz"] + [offset, width]
        yield inputs


def write(calls: list[Call]) -> None:
    with open("exact.cl", "w", encoding="utf-8") as file:
        print("kernel void k(global ulong *given, global ulong *found) {", file=file)
        print(f"given += get_global_id(0) * {5 * len(WIDTHS)}, found += get_global_id(0) * {len(calls)};", file=file)
        for kind, group in itertools.groupby(calls, lambda call: call.given):
            values = ", ".join(f"{name} = ({kind}2)(1, as_{kind}(({UNSIGNED[WIDTHS[kind]]})*given++))" for name in "xyz")
            print(f"{{ {kind}2 {values}; uint offset = *given++, width = *given++;", file=file)
            for call in group:
                print(f"*found++ = as_{UNSIGNED[WIDTHS[call.result]]}({call.text}.y);", file=file)
            print("}", file=file)
        print("}", file=file)
    with open("given.raw", "wb") as data:
        for inputs in all_inputs():
            data.write(b"".join(struct.pack("5Q", *words) for words in inputs.values()))
    print(CASES, len(calls))


def check(calls: list[Call]) -> None:
    with open("found.raw", "rb") as data:
        rows = list(struct.iter_unpack(f"{len(calls)}Q", data.read()))
    for inputs, row in zip(all_inputs(), rows, strict=True):
        arguments = {kind: [decode(bits, kind) for bits in words[:3]] + words[3:] for kind, words in inputs.items()}
        for call, bits in zip(calls, row):
            wanted, found = call.model(*arguments[call.given]), decode(bits, call.result)
            if wanted is not None and not (math.isnan(found) if math.isnan(wanted) else encode(wanted, call.result) == bits):
                sys.exit(f"{call.text} of {call.given} {arguments[call.given]} is {found}, not {wanted}")


{"write": write, "check": check}[sys.argv[1]](list(all_calls()))
