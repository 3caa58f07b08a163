"""A step of `truespan harden` in f32 and in bf16, in turns, on the same batches of its own recipe."""

import argparse
import re
import statistics
import tempfile
from pathlib import Path

from measure import BINARY, describe_cpu, run, spread
from training import read_log

DTYPES = ["f32", "bf16"]
RECIPE = Path(__file__).resolve().parent.parent / "crates/truespan-train/assets/harden.toml"


def recipe(steps: int) -> str:
    """As the command sets it for a model of six layers, without evaluations."""
    text = RECIPE.read_text().replace("[esc]", "").replace("evaluations = 1", "evaluations = 0")
    text = text.replace("[model]", "[model]\nfrozen_layers = 2\nfrozen_embeddings = true")
    return re.sub(r"steps = \d+", f"steps = {steps}", text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="labelled questions")
    parser.add_argument("--steps", type=int, default=8)
    parser.add_argument("--turns", type=int, default=3)
    arguments = parser.parse_args()
    seconds: dict[str, list[float]] = {dtype: [] for dtype in DTYPES}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "recipe.toml").write_text(recipe(arguments.steps + 1))
        for dtype in DTYPES * arguments.turns:
            flags = ["--data", arguments.data, "--out", folder / "out", "--overwrite", "--dtype", dtype]
            run(BINARY, "train", folder / "recipe.toml", *flags)
            first, *_, last = read_log(folder / "out")
            seconds[dtype].append((last["seconds"] - first["seconds"]) / arguments.steps)
    print(describe_cpu())
    for dtype, turns in seconds.items():
        print(f"{dtype}: {spread(turns)} s a step")
    print(f"ratio {statistics.median(seconds['f32']) / statistics.median(seconds['bf16']):.2f}")


if __name__ == "__main__":
    main()
