"""Prints the GFLOP/s of the fastest of fifteen f32 products by NumPy's BLAS, on all cores."""

import os
import timeit

SIZE = 2048


def main() -> None:
    # This variable can hold OpenBLAS to an older CPU's kernels, and is read at import.
    os.environ.pop("OPENBLAS_CORETYPE", None)
    import numpy

    square = numpy.random.default_rng(0).random((SIZE, SIZE), dtype=numpy.float32)
    print(2 * SIZE**3 / min(timeit.repeat(lambda: square @ square, number=1, repeat=15)) / 1e9)


if __name__ == "__main__":
    main()
