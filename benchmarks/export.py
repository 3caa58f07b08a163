"""Writes a checkpoint's graphs and tokenizer for the peers."""

import sys
from pathlib import Path

import torch
import transformers
from onnxruntime.quantization import QuantType, quantize_dynamic
from onnxruntime.transformers import optimizer

# transformers 4 scripts DeBERTa's helpers on import, which this PyTorch cannot do.
vars(torch.jit)["script"] = lambda function: function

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


if __name__ == "__main__":
    export(sys.argv[1], Path(sys.argv[2]))
