"""The forward and backward pass of a bidirectional LSTM: truespan and PyTorch in turns.

First run: cargo build --release --example time_lstm
"""

import statistics
import time

import torch
from measure import BINARY, CORES, describe_cpu, print_header, print_row, run, spread

# Sequences, their length, inputs and width: the modelling layer of the paper and of the two-core recipes.
SHAPES = [(64, 150, 800, 100), (32, 150, 128, 64)]
PASSES, TURNS = 6, 3


def ours(shape: tuple[int, ...]) -> list[float]:
    return list(map(float, run(BINARY.parent / "examples/time_lstm", *shape, PASSES).output.split()))


def theirs(shape: tuple[int, ...]) -> list[float]:
    sequences, length, inputs, width = shape
    layer, times = torch.nn.LSTM(inputs, width, bidirectional=True), []
    # One length for all lets PyTorch take its fastest path, which packed sequences do not.
    x = torch.randn(length, sequences, inputs, requires_grad=True)
    for _ in range(PASSES):
        started = time.perf_counter()
        torch.autograd.grad(layer(x)[0].sum(), [x, *layer.parameters()])
        times.append(time.perf_counter() - started)
    return times


def main() -> None:
    torch.set_num_threads(CORES)
    print(f"{describe_cpu()}; PyTorch {torch.__version__}")
    print_header("Shape", "truespan, ms", "PyTorch, ms", "Ratio")
    for shape in SHAPES:
        turns = [[1000 * statistics.median(side(shape)[1:]) for side in [ours, theirs]] for _ in range(TURNS)]
        truespan, pytorch = zip(*turns, strict=True)
        ratio = statistics.median(truespan) / statistics.median(pytorch)
        print_row(str(shape), spread(truespan), spread(pytorch), f"{ratio:.2f}")


if __name__ == "__main__":
    main()
