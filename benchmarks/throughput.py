"""Questions a second: truespan and ONNX Runtime (f32) in turns, on the same rows and cores.

Both sides tokenise, run and decode, and neither side's loading is counted. ONNX Runtime runs both
ways that it can use the cores: one window over all of them, and one window on each.
"""

import argparse
import json
import statistics
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy
import onnxruntime
import torch
import transformers
from measure import BINARY, CORES, DEFAULT_MODEL, describe_cpu, read_squad, run, spread
from onnxruntime.transformers import optimizer

Row = dict[str, str]
INPUTS = ["input_ids", "attention_mask"]
LONGEST_ANSWER = 30


def export(model: str, folder: Path) -> dict[str, Path]:
    """The plain graph, and the graph after ONNX Runtime's own fusions for transformers."""
    network = transformers.AutoModelForQuestionAnswering.from_pretrained(model, attn_implementation="eager")
    paths = {"plain": folder / "plain.onnx", "fused": folder / "fused.onnx"}
    torch.onnx.export(
        network.eval(),
        tuple(torch.ones(1, 16, dtype=torch.long) for _ in INPUTS),
        paths["plain"],
        input_names=INPUTS,
        dynamic_axes={name: {0: "batch", 1: "tokens"} for name in INPUTS},
        dynamo=False,
    )
    optimizer.optimize_model(str(paths["plain"])).save_model_to_file(str(paths["fused"]))
    return paths


def best_span(session: Any, encoded: Any, passage: str) -> str:
    best = (-numpy.inf, "")
    for window, offsets in enumerate(encoded["offset_mapping"]):
        starts, ends = session.run(None, {name: numpy.array([encoded[name][window]]) for name in INPUTS})
        inside = numpy.flatnonzero([part == 1 for part in encoded.sequence_ids(window)])
        length = inside[None, :] - inside[:, None]
        sums = numpy.add.outer(starts[0, inside], ends[0, inside])
        sums[(length < 0) | (length >= LONGEST_ANSWER)] = -numpy.inf
        first, last = divmod(int(sums.argmax()), len(inside))
        best = max(best, (sums[first, last], passage[offsets[inside[first]][0] : offsets[inside[last]][1]]))
    return best[1].strip()


def time_peer(graph: Path, workers: int, tokenizer: Any, rows: list[Row]) -> tuple[float, list[str]]:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = CORES // workers
    session = onnxruntime.InferenceSession(graph, options)
    session.run(None, {name: numpy.ones((1, 384), dtype=numpy.int64) for name in INPUTS})
    started = time.perf_counter()
    windows = {
        "truncation": "only_second",
        "max_length": 384,
        "stride": 128,
        "return_overflowing_tokens": True,
    }
    encoded = [
        tokenizer(r["question"].strip(), r["context"], return_offsets_mapping=True, **windows) for r in rows
    ]
    with ThreadPoolExecutor(workers) as pool:
        answers = list(pool.map(lambda each, row: best_span(session, each, row["context"]), encoded, rows))
    return time.perf_counter() - started, answers


def time_ours(model: str, folder: Path, rows: list[Row]) -> tuple[float, list[str]]:
    data, out = folder / "rows.json", folder / "answers.json"
    data.write_text(json.dumps(rows))
    printed = run(BINARY, "predict", data, "--model", model, "--abstain", "never", "--out", out, "--json")
    return json.loads(printed.output)["seconds"], list(json.loads(out.read_text()).values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a SQuAD file, such as AddSent")
    parser.add_argument("--model", default=DEFAULT_MODEL, help="a RoBERTa or DistilBERT checkpoint")
    parser.add_argument("--rows", type=int, default=120)
    parser.add_argument("--turns", type=int, default=3)
    arguments = parser.parse_args()

    rows = [
        {"id": entry["id"], "question": entry["question"], "context": paragraph["context"]}
        for article in read_squad(arguments.data)["data"]
        for paragraph in article["paragraphs"]
        for entry in paragraph["qas"]
    ]
    rows = rows[:: max(1, len(rows) // arguments.rows)][: arguments.rows]
    tokenizer = transformers.AutoTokenizer.from_pretrained(arguments.model)
    rates: dict[str, list[float]] = {}
    agreement: dict[str, int] = {}
    with tempfile.TemporaryDirectory() as folder:
        graphs = export(arguments.model, Path(folder))
        for _ in range(arguments.turns):
            turn = {"truespan": time_ours(arguments.model, Path(folder), rows)}
            for name, graph in graphs.items():
                for workers in sorted({1, CORES}):
                    turn[f"ONNX Runtime, {name}, {workers} at a time"] = time_peer(
                        graph, workers, tokenizer, rows
                    )
            for name, (seconds, answers) in turn.items():
                rates.setdefault(name, []).append(len(rows) / seconds)
                agreement[name] = sum(a == b for a, b in zip(answers, turn["truespan"][1], strict=True))

    print(f"{describe_cpu()}; {arguments.model}; ONNX Runtime {onnxruntime.__version__}")
    for name, values in rates.items():
        print(
            f"{name}: {spread(values)} questions a second; {agreement[name]} of {len(rows)} answers as ours"
        )
    ours, *peers = map(statistics.median, rates.values())
    print(f"truespan is {ours / max(peers):.2f} times as fast as the best of them")


if __name__ == "__main__":
    main()
