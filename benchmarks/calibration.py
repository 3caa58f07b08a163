"""Calibrates on every other article of a SQuAD 2.0 file, and tests on the rest.

The test's figures come from `predict`'s files and transformers' scorer, not from `calibrate`'s own code.
"""

import argparse
import json
from pathlib import Path

from measure import BINARY, read_squad, run
from transformers.data.metrics.squad_metrics import compute_f1


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--shard", default="0/1")
    parser.add_argument("--dtype", default="f32")
    parser.add_argument("--target", default="0.9")
    arguments = parser.parse_args()
    out, articles = arguments.out, read_squad(arguments.data)["data"]
    out.mkdir(exist_ok=True)
    for name, half in [("fit.json", articles[::2]), ("test.json", articles[1::2])]:
        (out / name).write_text(json.dumps({"version": "v2.0", "data": half}))
    model, flags = out / "model", ["--shard", arguments.shard, "--dtype", arguments.dtype]
    print(
        run(
            BINARY,
            "calibrate",
            out / "fit.json",
            "--out",
            model,
            "--target-precision",
            arguments.target,
            *flags,
        ).output
    )
    files = ["--out", out / "answers.json", "--nbest", out / "nbest.json", "--top-k", 2]
    run(BINARY, "predict", out / "test.json", "--model", model, *files, *flags)

    entries = {
        entry["id"]: entry for each in articles for part in each["paragraphs"] for entry in part["qas"]
    }
    gaps, given = [0.0] * 10, []
    nbest = json.loads((out / "nbest.json").read_text())
    for name, ranked in nbest.items():
        span = next(choice for choice in ranked if choice["text"])
        right = any(compute_f1(gold["text"], span["text"]) >= 0.5 for gold in entries[name]["answers"])
        gaps[min(int(10 * span["probability"]), 9)] += span["probability"] - right
        given += [right] if ranked[0]["text"] else []
    print(
        f"{len(nbest)} other questions: calibration error {sum(map(abs, gaps)) / len(nbest):.3f}, "
        f"precision {100 * sum(given) / len(given):.1f}%, coverage {100 * len(given) / len(nbest):.1f}%"
    )


if __name__ == "__main__":
    main()
