"""A ragged int8 DPAS GEMM, and the arrays and reductions that pyopencl compiles for itself."""
import sys

import numpy as np
import pyopencl as cl
import pyopencl.array as array

M, N, K = 21, 80, 112
random = np.random.RandomState(1)
a, b = random.randint(0, 256, (M, K)).astype(np.uint8), random.randint(-128, 128, (K, N)).astype(np.int8)
queue = cl.CommandQueue(cl.create_some_context(interactive=False))
program = cl.Program(queue.context, open(sys.argv[1]).read()).build("-cl-std=CL3.0")
left, right, c = array.to_device(queue, a), array.to_device(queue, b), array.empty(queue, (M, N), np.int32)
program.gemm_int8(queue, (N, (M + 7) // 8), (16, 1), left.data, right.data, c.data, *np.int32([M, N, K]))
expected = a.astype(np.int32) @ b
assert (c.get() == expected).all()
assert array.sum(2 * c[3:] + 1).get() == (2 * expected[3:] + 1).sum()
print("correct")
