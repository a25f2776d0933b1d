"""The inputs of the test kernels, and their results by NumPy.

reference.py prepare             writes NAME.npy for each input and each expected result
reference.py same FOUND EXPECTED [TOLERANCE]
"""

import math
import re
import sys

import numpy as np
import numpy.typing as npt

Array = npt.NDArray[np.generic]
Floats = npt.NDArray[np.float64]

random = np.random.RandomState(6)


def cut(values: Floats, bits: int) -> Floats:
    """Keeps the top `bits` of each value's float32 form."""
    words = values.astype(np.float32).view(np.uint32) >> (32 - bits) << (32 - bits)
    return words.view(np.float32).astype(np.float64)


def bf16_bits(values: Floats) -> Array:
    return (values.astype(np.float32).view(np.uint32) >> 16).astype(np.uint16)


def product_by_steps(a: Floats, b: Floats, step: int) -> Array:
    """The `exact` model: each DPAS adds `step` exact products to C, and rounds once."""
    c = np.zeros((a.shape[0], b.shape[1]), np.float32)
    for k in range(0, a.shape[1], step):
        for row, column in np.ndindex(c.shape):
            products = a[row, k : k + step] * b[k : k + step, column]
            c[row, column] = math.fsum([float(c[row, column]), *products])
    return c


def gemms() -> dict[str, Array]:
    a, b = cut(random.randn(37, 40), 16), cut(random.randn(40, 56), 16)
    a_int8, b_int8 = random.randint(0, 256, (13, 80)), random.randint(-128, 128, (80, 80))
    a_tf32, b_tf32 = random.randn(11, 20).astype(np.float32), random.randn(20, 28).astype(np.float32)
    rows, columns = np.indices((32, 32))
    return {
        "a_bf16": bf16_bits(a),
        "a_bf16_as_floats": a,
        "b_bf16": bf16_bits(b),
        "b_transposed": bf16_bits(b).T,
        "c_bf16": product_by_steps(a, b, 16),
        "a_int8": a_int8.astype(np.uint8),
        "b_int8": b_int8.astype(np.int8),
        "c_int8": (a_int8 @ b_int8).astype(np.int32),
        "a_tf32": a_tf32,
        "b_tf32": b_tf32,
        "c_tf32": product_by_steps(cut(a_tf32, 19), cut(b_tf32, 19), 8),
        "c_mlir": ((rows * 3 + columns) % 7 - 3.0) @ ((rows * 5 + columns) % 11 - 3.0),
    }


def attention() -> dict[str, Array]:
    q, k, v = (random.randn(rows, 32).astype(np.float16) for rows in (13, 41, 41))
    weights = np.exp(0.25 * q.astype(np.float64) @ k.astype(np.float64).T)
    output = weights / weights.sum(axis=1, keepdims=True) @ v.astype(np.float64)
    return {"q": q, "k": k, "v": v, "o": output.astype(np.float32)}


def read(path: str) -> Array:
    """An .npy file, or what printMemrefF32 printed."""
    if path.endswith(".npy"):
        return np.load(path)
    with open(path, encoding="utf-8") as file:
        rows = re.findall(r"\[([^][]*)\]", file.read().partition("data =")[2])
    return np.array([[float(value) for value in row.split(",")] for row in rows])


def compare(found: Array, expected: Array, tolerance: float) -> None:
    if (found.dtype, found.shape) != (expected.dtype, expected.shape):
        sys.exit(f"{found.dtype} {found.shape} is not {expected.dtype} {expected.shape}")
    np.testing.assert_allclose(found, expected, rtol=0, atol=tolerance)


def main(arguments: list[str]) -> None:
    if arguments == ["prepare"]:
        for name, array in (gemms() | attention()).items():
            np.save(name, np.ascontiguousarray(array))
    elif len(arguments) in (3, 4) and arguments[0] == "same":
        compare(read(arguments[1]), read(arguments[2]), float(arguments[3]) if arguments[3:] else 0)
    else:
        sys.exit(__doc__)


if __name__ == "__main__":
    main(sys.argv[1:])
