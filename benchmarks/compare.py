"""truespan, ONNX Runtime, OpenVINO and transformers' pipeline in turns, on the same rows and cores.

Every side tokenises, runs and decodes. Each peer first tries its graphs, and keeps the fastest. Throughput
is with one window on each core, which beats splitting a window. Latency is for one question at a time on
all cores, and truespan's includes its server. The first answer and its memory are of a new process, from
files in cache.
"""

import argparse
import asyncio
import json
import os
import statistics
import sys
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from measure import (
    BASE_MODEL,
    BINARY,
    CORES,
    describe_cpu,
    print_header,
    print_row,
    read_squad,
    run,
    spread,
)
from serving import request, serving

HERE = Path(__file__).resolve().parent
FIRST = {"question": "Where do the ships sail from?", "context": "Ships sail from Rotterdam."}
FEW_ROWS = 12
# The pipeline is far from the rest, and takes a third of a turn's time.
PIPELINE_TURNS = 2
OURS = {
    "truespan f32": ["--dtype", "f32"],
    "truespan f32, one thread": ["--dtype", "f32", "--threads", "1"],
    "truespan bf16": ["--dtype", "bf16"],
    "truespan int8": ["--dtype", "int8"],
}
RIVALS = {
    "f32": ["ONNX Runtime f32", "OpenVINO f32"],
    "bf16": ["OpenVINO bf16"],
    "int8": ["ONNX Runtime int8"],
}
# Each peer's runtime, graphs and precision.
PEERS = {
    "ONNX Runtime f32": ("onnxruntime", ["plain", "fused"], ""),
    "OpenVINO f32": ("openvino", ["plain"], "f32"),
    "ONNX Runtime int8": ("onnxruntime", ["plain-int8", "fused-int8"], ""),
    "OpenVINO bf16": ("openvino", ["plain"], "bf16"),
    "transformers pipeline": ("pipeline", [""], ""),
}


@dataclass
class Record:
    rates: list[float] = field(default_factory=list)
    latencies: list[float] = field(default_factory=list)
    starts: list[float] = field(default_factory=list)
    mib: float = 0
    answers: list[str] = field(default_factory=list)


@dataclass
class Bench:
    model: str
    folder: Path
    rows: list[Any]

    def peer(self, name: str, graph: str, workers: int, rows: str) -> Any:
        runtime, _, precision = PEERS[name]
        job = {
            "runtime": runtime,
            "graph": str(self.folder / f"{graph}.onnx") if graph else self.model,
            "tokenizer": str(self.folder / "tokenizer.json"),
            "rows": str(self.folder / rows),
            **{"precision": precision, "workers": workers, "cores": CORES, "first": FIRST},
        }
        started = time.time()
        result = json.loads(run(sys.executable, "-W", "ignore", HERE / "peers.py", json.dumps(job)).output)
        return {**result, "start": result["answered_at"] - started}

    def tune(self, name: str, record: Record) -> tuple[str, int]:
        """The fastest graph, and its number of workers. The pipeline cannot be shared by threads."""
        runtime, graphs, _ = PEERS[name]
        if runtime == "pipeline":
            return "", 1
        tried = {graph: self.peer(name, graph, 1, "few.json") for graph in graphs}
        record.latencies = min((result["latencies"] for result in tried.values()), key=statistics.median)
        return max(tried, key=lambda graph: tried[graph]["rate"]), CORES

    def peer_turn(self, name: str, choice: tuple[str, int], record: Record) -> None:
        result = self.peer(name, *choice, "rows.json")
        record.rates.append(result["rate"])
        record.starts.append(result["start"])
        record.latencies = record.latencies or result["latencies"][:FEW_ROWS]
        record.mib, record.answers = result["mib"], result["answers"]

    def our_turn(self, flags: list[str], record: Record) -> None:
        flags, out = [*flags, "--model", self.model, "--abstain", "never"], self.folder / "answers.json"
        done = run(BINARY, "predict", self.folder / "rows.json", "--out", out, "--json", *flags)
        record.rates.append(len(self.rows) / json.loads(done.output)["seconds"])
        record.answers = list(json.loads(out.read_text()).values())
        first = run(BINARY, "ask", FIRST["question"], "--context", FIRST["context"], *flags)
        record.starts.append(first.seconds)
        record.mib = first.peak_mib
        if not record.latencies:
            with serving(*flags) as (port, _):
                bodies = [json.dumps({"inputs": row}).encode() for row in [FIRST, *self.rows[:FEW_ROWS]]]
                record.latencies = [asyncio.run(request(port, "POST /", body))[1] for body in bodies][1:]

    def f1(self, answers: list[str]) -> float:
        out = self.folder / "answers.json"
        out.write_text(
            json.dumps({row["id"]: answer for row, answer in zip(self.rows, answers, strict=True)})
        )
        return float(json.loads(run(BINARY, "score", self.folder / "rows.json", out, "--json").output)["f1"])

    def gflop_a_row(self) -> float:
        """Of the linear layers and attention, as a runtime that skips nothing would do them."""
        import tokenizers

        config = json.loads((self.folder / "config.json").read_text())
        width, wide = config["hidden_size"], config["intermediate_size"]
        tokenizer = tokenizers.Tokenizer.from_file(str(self.folder / "tokenizer.json"))
        tokenizer.enable_truncation(384, stride=128, strategy="only_second")
        encoded = [tokenizer.encode(row["question"].strip(), row["context"]) for row in self.rows]
        lengths = [len(window) for each in encoded for window in [each, *each.overflowing]]
        a_layer = sum(4 * tokens * width * (2 * width + wide + tokens) for tokens in lengths)
        return float(a_layer * config["num_hidden_layers"] / len(self.rows) / 1e9)


def peak_rates() -> dict[str, float]:
    """Each dtype's product in cache, in 10⁹ operations a second on one core."""
    example = BINARY.parent / "examples/rates"
    if not example.exists():
        raise SystemExit(
            f"{example} is missing: build it with `cargo build --release --workspace --examples`"
        )
    lines = run(example).output.splitlines()
    return {dtype: float(rate) for dtype, rate in map(str.split, lines)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a SQuAD file, such as AddSent")
    parser.add_argument("folder", type=Path, help="where this model's exported graphs are kept")
    parser.add_argument("--model", default=BASE_MODEL, help="a checkpoint that reads no segment ids")
    parser.add_argument("--sides", nargs="+", default=[*OURS, *PEERS], choices=[*OURS, *PEERS])
    parser.add_argument("--rows", type=int, default=120)
    parser.add_argument("--turns", type=int, default=5)
    arguments = parser.parse_args()
    parts = [part for article in read_squad(arguments.data)["data"] for part in article["paragraphs"]]
    rows = [{**entry, "context": part["context"]} for part in parts for entry in part["qas"]]
    rows = [
        {**row, "id": str(at)}
        for at, row in enumerate(rows[:: len(rows) // arguments.rows][: arguments.rows])
    ]
    bench = Bench(arguments.model, arguments.folder, rows)
    bench.folder.mkdir(parents=True, exist_ok=True)
    for name, part in [("rows.json", rows), ("few.json", rows[:FEW_ROWS])]:
        (bench.folder / name).write_text(json.dumps(part))
    if not (bench.folder / "fused-int8.onnx").exists():
        run(sys.executable, HERE / "export.py", bench.model, bench.folder)
    run(BINARY, "ask", "Who?", "--context", "Nobody.", "--model", bench.model)
    os.environ["HF_HUB_OFFLINE"] = "1"

    records = {name: Record() for name in ["truespan f32", *arguments.sides]}
    choices = {name: bench.tune(name, record) for name, record in records.items() if name in PEERS}
    peaks = []
    for turn in range(arguments.turns):
        peaks.append(peak_rates())
        for name, record in records.items():
            if name in OURS:
                bench.our_turn(OURS[name], record)
            elif PEERS[name][0] != "pipeline" or turn < PIPELINE_TURNS:
                bench.peer_turn(name, choices[name], record)

    print(f"{describe_cpu()}; {bench.model}; {len(rows)} rows; graphs and workers: {choices}\n")
    print_header("", "Questions a second", "Latency, ms", "First answer, s", "Its peak MiB", "F1", "As f32")
    exact = records["truespan f32"]
    for name, record in records.items():
        same = sum(a == b for a, b in zip(record.answers, exact.answers, strict=True))
        latency = spread([1000 * seconds for seconds in record.latencies], 0)
        cells = [spread(record.rates, 1), latency, spread(record.starts), f"{record.mib:.0f}"]
        print_row(name, *cells, f"{bench.f1(record.answers):.1f}", str(same))
    rates = {name: statistics.median(record.rates) for name, record in records.items()}
    print()
    for dtype, rivals in RIVALS.items():
        if rate := rates.get(f"truespan {dtype}"):
            reached, peak = rate * bench.gflop_a_row(), CORES * max(turn[dtype] for turn in peaks)
            ratios = "".join(
                f"; {rate / rates[rival]:.2f} times {rival}" for rival in rivals if rival in rates
            )
            print(f"{dtype}: {reached:.0f} of a peak of {peak:.0f} GOP/s, {reached / peak:.0%}{ratios}")


if __name__ == "__main__":
    main()
