"""The dynamic-decoder paper's table 2, from the two-core recipes. Each model sees the same questions.

Every figure is the mean F1 in service over all rows. A change is against the baseline, with a 95% interval
that resamples whole questions. Each core takes a model, and a run that is cut off goes on where it stopped.
"""

import argparse
import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from learning_curves import draw
from measure import BINARY, CORES, change, describe_cpu, print_header, print_row, read_log, run, train_once

RECIPES = Path(__file__).resolve().parent.parent / "recipes"
BASELINE = "bidaf-cpu"
# The slowest come first, so that the cores finish together.
MODELS = {
    "Decoder 4/4": "bidaf-dd-4-cpu",
    "Decoder 2/2": "bidaf-dd-cpu",
    "Baseline": BASELINE,
    "QANet, decoder 2/2": "qanet-dd-cpu",
}
# The rows under the baseline's: each one's recipe, and its iterations when answering.
ROWS = {
    "Decoder 2/2": ("bidaf-dd-cpu", 2),
    "Decoder 2/4": ("bidaf-dd-cpu", 4),
    "Decoder 2/8": ("bidaf-dd-cpu", 8),
    "Decoder 4/4": ("bidaf-dd-4-cpu", 4),
    "QANet, decoder 2/2": ("qanet-dd-cpu", 2),
}


def audited(sets: list[Path], model: Path, iterations: int | None = None) -> list[str]:
    """With iterations, the model is compared with the baseline's stored audits, which must come first."""
    cells = [f"{read_log(model)[-1]['seconds'] / 60:.0f}"]
    for data, attack in zip(sets, ["none", "published", "published"], strict=True):
        reports = model.parent / "reports" / data.name
        if iterations is None:
            flags = ["--out", reports / BASELINE]
        else:
            own = reports / f"{model.name}-{iterations}"
            flags = ["--out", own, "--baseline", reports / BASELINE, f"--decoder-iterations={iterations}"]
        done = run(BINARY, "audit", data, f"--attacks={attack}", "--model", model, "--json", *flags)
        [result] = json.loads(done.output)["results"]
        cells += [f"{result['deployed']['f1']:.1f}", change(result, "f1")]
    return cells


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--train", type=Path, nargs="+", default=[], help="in place of the recipes' download")
    for name in ["vectors", "dev", "addsent", "addonesent"]:
        parser.add_argument(f"--{name}", type=Path, required=True)
    arguments = parser.parse_args()
    out: Path = arguments.out
    out.mkdir(parents=True, exist_ok=True)
    sets = [arguments.dev, out / "addsent-plus.json", out / "addonesent-plus.json"]
    for source, plus in zip([arguments.addsent, arguments.addonesent], sets[1:], strict=True):
        run(BINARY, "attack", source, "--kind", "unanswerable", "--out", plus)
    inputs = [f"--data={file}" for file in arguments.train] + [f"--vectors={arguments.vectors}"]
    with ThreadPoolExecutor(CORES) as pool:
        list(
            pool.map(lambda name: train_once(RECIPES / f"{name}.toml", out / name, *inputs), MODELS.values())
        )
    draw({label: out / name for label, name in sorted(MODELS.items())}, out / "table-2.svg")

    print(f"{describe_cpu()}\n")
    print_header("F1", "Minutes", "Dev", "Change", "AddSent+", "Change", "AddOneSent+", "Change")
    print_row("Baseline", *audited(sets, out / BASELINE))
    for row, (name, iterations) in ROWS.items():
        print_row(row, *audited(sets, out / name, iterations))


if __name__ == "__main__":
    main()
