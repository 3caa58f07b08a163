"""The dynamic-decoder paper's table 2 at a small scale: each model trains on the same questions.

Every figure is the mean F1 in service over all rows. A change is against the baseline, with a 95% interval
that resamples whole questions. A run that is cut off goes on where it stopped.
"""

import argparse
import json
import re
import shutil
from pathlib import Path

from measure import BINARY, run

RECIPES = Path(__file__).resolve().parent.parent / "recipes"
# Their part of SQuAD 2.0's training set.
UNANSWERABLE = 0.33
# Each row's recipe, and its iterations in training and when answering.
ROWS = {
    "Baseline": ("bidaf-cpu", 0, 0),
    "Decoder 2/2": ("bidaf-dd-cpu", 2, 2),
    "Decoder 2/4": ("bidaf-dd-cpu", 2, 4),
    "Decoder 2/8": ("bidaf-dd-cpu", 2, 8),
    "Decoder 4/4": ("bidaf-dd-cpu", 4, 4),
    "QANet, decoder 2/2": ("qanet-dd-cpu", 2, 2),
}


def trained(name: str, iterations: int, arguments: argparse.Namespace) -> Path:
    model: Path = arguments.out / f"{name}-{iterations}"
    if not (model / "README.md").exists():
        text = (RECIPES / f"{name}.toml").read_text()
        text = text.replace("[decoder]", f"[decoder]\ntraining_iterations = {iterations}")
        text = re.sub(r"evaluations = .*", f"evaluations = 0\nsteps = {arguments.steps}", text)
        recipe = model.with_suffix(".toml")
        recipe.write_text(text.replace("[data]", f"[data]\nunanswerable = {UNANSWERABLE}"))
        data = [part for file in arguments.train for part in ["--data", file]]
        run(BINARY, "train", recipe, *data, "--vectors", arguments.vectors, "--out", model, "--resume")
    return model


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--train", type=Path, nargs="+", required=True)
    for name in ["vectors", "dev", "addsent", "addonesent"]:
        parser.add_argument(f"--{name}", type=Path, required=True)
    parser.add_argument("--steps", type=int, default=1500)
    arguments = parser.parse_args()
    out: Path = arguments.out
    out.mkdir(parents=True, exist_ok=True)
    sets = [arguments.dev, out / "addsent-plus.json", out / "addonesent-plus.json"]
    for source, plus in zip([arguments.addsent, arguments.addonesent], sets[1:], strict=True):
        run(BINARY, "attack", source, "--kind", "unanswerable", "--out", plus)

    print("| F1 | Dev | Change | AddSent+ | Change | AddOneSent+ | Change |\n|---" + "|--:" * 6 + "|")
    baseline = trained("bidaf-cpu", 0, arguments)
    for number, (row, (name, training, answering)) in enumerate(ROWS.items()):
        model, report, cells = trained(name, training, arguments), out / f"report-{number}", []
        flags = ["--baseline", baseline, "--decoder-iterations", answering] if answering else []
        if flags:
            # The baseline's answers are reused.
            report.mkdir(exist_ok=True)
            shutil.copy(out / "report-0/answers.jsonl", report / "baseline-answers.jsonl")
        for data, attack in zip(sets, ["none", "published", "published"], strict=True):
            done = run(
                BINARY,
                "audit",
                data,
                "--attacks",
                attack,
                "--model",
                model,
                "--out",
                report,
                "--json",
                *flags,
            )
            [result] = json.loads(done.output)["results"]
            change = result.get("baseline", {}).get("deployed_difference")
            against = "{:+.1f} ({:+.1f} to {:+.1f})".format(change["f1"], *change["f1_ci"]) if change else ""
            cells += [f"{result['deployed']['f1']:.1f}", against]
        print(f"| {row} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
