"""Trains the default model in eight ways on the same questions, and compares each with plain fine-tuning.

Every model is audited on the same rows: truespan's distractors on the articles of TRAIN that no run saw.
A run that is cut off goes on where it stopped.
"""

import argparse
import json
import shutil
from pathlib import Path

from measure import BINARY, read_squad, run

COMMON = """
[data]
held_out = 0.01
crop = [150, 250]
[run]
steps = {steps}
batch_size = 8
evaluations = 0
"""
PLAIN = "Plain fine-tuning"
METHODS = {
    PLAIN: "",
    "ESC": "[esc]",
    "ESC-P": '[esc]\nscope = "passage"',
    "ESC-Q": '[esc]\nscope = "question"',
    "+Semantic": '[esc]\nconstraints = "semantic"',
    "+Context": '[esc]\nconstraints = "context"',
    "Distractors": "[distractors]",
    "Distractors and ESC": "[distractors]\n[esc]",
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--steps", type=int, default=20)
    parser.add_argument("--questions", type=int, default=200)
    arguments = parser.parse_args()
    out: Path = arguments.out
    out.mkdir(parents=True, exist_ok=True)

    articles = read_squad(arguments.train)["data"]
    seen = [article for at, article in enumerate(articles) if at % 10]
    (out / "seen.json").write_text(json.dumps({"data": seen}))
    (out / "unseen.json").write_text(json.dumps({"data": articles[::10]}))
    unseen = sum(len(passage["qas"]) for article in articles[::10] for passage in article["paragraphs"])
    audit = [
        "--attacks",
        "addonesent",
        "--position",
        "random",
        "--shard",
        f"0/{unseen // arguments.questions}",
    ]

    print("| Forced F1 | Clean | Against plain | Attacked | Against plain |\n|---|--:|--:|--:|--:|")
    for number, (name, tables) in enumerate(METHODS.items()):
        model, report = out / f"model-{number}", out / f"report-{number}"
        if not (model / "README.md").exists():
            (out / "recipe.toml").write_text(COMMON.format(steps=arguments.steps) + tables)
            run(BINARY, "train", out / "recipe.toml", "--data", out / "seen.json", "--out", model, "--resume")
        baseline = []
        if name != PLAIN:
            # The plain model's answers are reused.
            report.mkdir(exist_ok=True)
            shutil.copy(out / "report-0/answers.jsonl", report / "baseline-answers.jsonl")
            baseline = ["--baseline", out / "model-0"]
        done = run(
            BINARY,
            "audit",
            out / "unseen.json",
            "--model",
            model,
            "--out",
            report,
            "--json",
            *audit,
            *baseline,
        )
        [result] = json.loads(done.output)["results"]
        cells = []
        for key in ["orig_f1", "adv_f1"]:
            change = result.get("baseline", {}).get("forced_difference")
            against = (
                "{:+.1f} ({:+.1f} to {:+.1f})".format(change[key], *change[f"{key}_ci"]) if change else ""
            )
            cells += [f"{result['forced'][key]:.1f}", against]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
