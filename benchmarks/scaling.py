"""Time and peak memory of each job through the command line, Python and the server, at two sizes.

The model is the tests' tiny one, because a real one's time would hide how the rest grows.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path
from typing import Any

from measure import BINARY, Measured, describe_cpu, print_header, print_row, read_squad, run

MODEL = ["--model", str(Path(__file__).resolve().parent.parent / "tests/fixtures/models/roberta")]


def write_inputs(train: Path, folder: Path, count: int) -> None:
    """Questions from all over the set, their answers as predictions, and a file for each passage."""
    rows = [
        {
            "id": entry["id"],
            "question": entry["question"],
            "context": part["context"],
            "answers": entry["answers"],
        }
        for article in read_squad(train)["data"]
        for part in article["paragraphs"]
        for entry in part["qas"]
    ]
    rows = rows[:: len(rows) // count][:count]
    (folder / "documents").mkdir(parents=True)
    (folder / "set.json").write_text(json.dumps(rows))
    (folder / "gold.json").write_text(json.dumps({row["id"]: row["answers"][0]["text"] for row in rows}))
    for number, row in enumerate(rows):
        (folder / f"documents/{number}.txt").write_text(row["context"])
    (folder / "recipe.toml").write_text(
        "[data]\ncrop = [150]\n[run]\nepochs = 0.1\nevaluation_questions = 50\n"
    )


def write_learnable_labels(folder: Path) -> None:
    """The tiny model's surer half of answers become the gold ones, so that there is a curve to fit."""
    rows, best = (json.loads((folder / name).read_text()) for name in ["set.json", "nbest.json"])
    rows.sort(key=lambda row: -best[row["id"]][0]["probability"])
    for rank, row in enumerate(rows):
        row["answers"] = [best[row["id"]][0]["text"]] if 2 * rank < len(rows) else []
    (folder / "labelled.json").write_text(json.dumps(rows))


def serve(folder: Path, has_documents: bool) -> Measured:
    rows, flags = json.loads((folder / "set.json").read_text()), []
    if has_documents:
        rows = [{"question": row["question"]} for row in rows[::10]]
        flags = [f"--documents={folder / 'documents'}", "--search=words"]
    command = ["env", f"TRUESPAN_CACHE={folder}", str(BINARY), "serve", "--port", "0", *flags, *MODEL]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        assert server.stderr is not None
        url = next(line.split()[-1] for line in server.stderr if line.startswith("listening on"))

        def ask(row: dict[str, Any]) -> None:
            urllib.request.urlopen(url, json.dumps({"inputs": row}).encode()).read()

        started = time.perf_counter()
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(ask, rows))
        seconds = time.perf_counter() - started
        peak = Path(f"/proc/{server.pid}/status").read_text().split("VmHWM:")[1].split()[0]
        server.terminate()
    return Measured(seconds, int(peak) / 1024, "")


def measure(folder: Path, aside: Callable[..., Any]) -> dict[str, Measured]:
    data, out = folder / "set.json", folder / "out.json"
    commands: dict[str, list[object]] = {
        "check --fix": ["check", data, "--fix", out],
        "score": ["score", data, folder / "gold.json"],
        "attack --kind addsent": ["attack", data, "--kind", "addsent", "--out", out],
        "attack --kind nearmiss": ["attack", data, "--kind", "nearmiss", "--out", out],
        "predict": ["predict", data, "--out", out, "--nbest", folder / "nbest.json", "--top-k", 1, *MODEL],
        "audit --attacks addonesent": [
            "audit",
            data,
            "--attacks",
            "addonesent",
            "--out",
            folder / "report",
            *MODEL,
        ],
        "calibrate": ["calibrate", folder / "labelled.json", "--out", folder / "calibrated", *MODEL],
        "train, a tenth of a pass": [
            "train",
            folder / "recipe.toml",
            "--data",
            data,
            "--out",
            folder / "trained",
            *MODEL,
        ],
        "harden --shard 0/10": [
            "harden",
            data,
            "--shard",
            "0/10",
            "--general",
            "none",
            "--out",
            folder / "hardened",
            *MODEL,
        ],
        "ask, with a file for each": [
            "ask",
            "Who built the tower?",
            folder / "documents",
            "--search=words",
            *MODEL,
        ],
        "scan": ["scan", folder / "documents", "--search=words", "--out", folder / "scan"],
    }
    model = f"model={MODEL[1]!r}"
    calls = {
        "score": f"score('{data}', '{folder}/gold.json')",
        "attack, with nearmiss": f"attack('{data}', 'nearmiss')",
        "predict": f"predict('{data}', {model})",
        "audit, with addonesent": f"audit('{data}', {model}, attacks='addonesent')",
        "ask": f"ask('Who built the tower?', '{folder}/documents', {model}, search='words')",
    }
    found = {}
    for name, arguments in commands.items():
        found[name] = run("env", f"TRUESPAN_CACHE={folder}", BINARY, *arguments)
        if name == "predict":
            aside(write_learnable_labels, folder).result()
    for name, call in calls.items():
        python = [sys.executable, "-W", "ignore", "-c", f"import truespan; truespan.{call}"]
        found[f"Python's {name}"] = run("env", f"TRUESPAN_CACHE={folder}", *python)
    found["serve"] = aside(serve, folder, False).result()
    found["serve --documents, a tenth of the questions"] = aside(serve, folder, True).result()
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train", type=Path, help="SQuAD 1.1's training set")
    parser.add_argument("--questions", type=int, default=1000, help="the usual size")
    arguments = parser.parse_args()
    sizes = [arguments.questions, 10 * arguments.questions]
    # The data is held in another process, because a child's peak memory starts from its parent's.
    with tempfile.TemporaryDirectory() as root, ProcessPoolExecutor(1) as pool:
        for size in sizes:
            pool.submit(write_inputs, arguments.train, Path(root) / str(size), size).result()
        usual, large = (measure(Path(root) / str(size), pool.submit) for size in sizes)
    print(describe_cpu())
    print_header("Command", "Seconds", "At ten times", "Peak MiB", "At ten times")
    for name, one in usual.items():
        ten = large[name]
        seconds = [f"{one.seconds:.2f}", f"{ten.seconds:.2f}"]
        print_row(name, *seconds, f"{one.peak_mib:.0f}", f"{ten.peak_mib:.0f}")


if __name__ == "__main__":
    main()
