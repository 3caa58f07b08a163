"""Prints the GFLOP/s of the fastest of fifteen f32 products by NumPy's BLAS, on all cores."""

import timeit

import numpy

SIZE = 2048

square = numpy.random.default_rng(0).random((SIZE, SIZE), dtype=numpy.float32)
print(2 * SIZE**3 / min(timeit.repeat(lambda: square @ square, number=1, repeat=15)) / 1e9)
