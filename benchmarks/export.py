"""Writes a checkpoint's graphs and tokenizer for the peers."""

import sys
from pathlib import Path

import torch
import transformers
from onnxruntime.quantization import QuantType, quantize_dynamic
from onnxruntime.transformers import optimizer

# transformers 4 scripts DeBERTa's helpers on import, which this PyTorch cannot do.
vars(torch.jit)["script"] = lambda function: function

READER = "AutoModelForQuestionAnswering"


def export(model: str, folder: Path, head: str = READER) -> None:
    """The plain graph, the graph after ONNX Runtime's fusions for transformers, and each in int8."""
    transformers.AutoTokenizer.from_pretrained(model).save_pretrained(folder)
    network = getattr(transformers, head).from_pretrained(model, attn_implementation="eager")
    inputs = ["input_ids", "attention_mask", *([] if head == READER else ["token_type_ids"])]
    network.config.save_pretrained(folder)
    torch.onnx.export(
        network.eval(),
        tuple(torch.ones(1, 16, dtype=torch.long) for _ in inputs),
        folder / "plain.onnx",
        input_names=inputs,
        dynamic_axes={name: {0: "batch", 1: "tokens"} for name in inputs},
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
