"""Writes a checkpoint's graphs and tokenizer for the peers, and prints the best f32 product rate."""

import json
import sys
import time
from pathlib import Path
from typing import Any

import numpy
import torch
import transformers
from onnxruntime.quantization import QuantType, quantize_dynamic
from onnxruntime.transformers import optimizer

INPUTS = ["input_ids", "attention_mask"]


def export(model: str, folder: Path) -> None:
    """The plain graph, the graph after ONNX Runtime's fusions for transformers, and each in int8."""
    transformers.AutoTokenizer.from_pretrained(model).save_pretrained(folder)
    network = transformers.AutoModelForQuestionAnswering.from_pretrained(model, attn_implementation="eager")
    network.config.save_pretrained(folder)
    torch.onnx.export(
        network.eval(),
        tuple(torch.ones(1, 16, dtype=torch.long) for _ in INPUTS),
        folder / "plain.onnx",
        input_names=INPUTS,
        dynamic_axes={name: {0: "batch", 1: "tokens"} for name in INPUTS},
        dynamo=False,
    )
    optimizer.optimize_model(str(folder / "plain.onnx")).save_model_to_file(str(folder / "fused.onnx"))
    # Without VNNI, its kernel saturates on weights of eight bits.
    saturates = "vnni" not in Path("/proc/cpuinfo").read_text()
    for name in ["plain", "fused"]:
        quantize_dynamic(
            folder / f"{name}.onnx",
            folder / f"{name}-int8.onnx",
            op_types_to_quantize=["MatMul", "Attention"],
            per_channel=True,
            reduce_range=saturates,
            weight_type=QuantType.QInt8,
            extra_options={"DefaultTensorType": 1},
        )


def best_product_rate() -> float:
    """GFLOP/s on all cores: the best of ten products each by PyTorch's and NumPy's libraries."""
    size, times = 2048, []
    square = numpy.random.default_rng(0).random((size, size), dtype=numpy.float32)
    matrices: list[Any] = [torch.from_numpy(square), square]
    for matrix in matrices:
        for _ in range(10):
            started = time.perf_counter()
            matrix @ matrix
            times.append(time.perf_counter() - started)
    return 2 * size**3 / min(times) / 1e9


if __name__ == "__main__":
    if not (Path(sys.argv[2]) / "fused-int8.onnx").exists():
        export(sys.argv[1], Path(sys.argv[2]))
    print(json.dumps(best_product_rate()))
