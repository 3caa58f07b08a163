"""The ESC paper's claim, from recipes/esc-minilm.toml: the same questions, with ESC and without.

`choose` compares settings in short runs, under truespan's addsent on training articles that no run saw.
`test` trains the recipe in full with each seed, and scores the paper's test sets.
No model abstains. A change is against plain fine-tuning with the same seed, with a paired 95% interval.
The unfinished models share the cores, and a run that is cut off goes on where it stopped.
"""

import argparse
import json
import statistics
import tomllib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from learning_curves import draw
from measure import (
    BINARY,
    CORES,
    change,
    describe_cpu,
    is_trained,
    print_header,
    print_row,
    read_log,
    read_squad,
    run,
    train_once,
)

RECIPE = Path(__file__).resolve().parent.parent / "recipes/esc-minilm.toml"
VARIANTS = {
    "ESC-P": {"scope": "passage"},
    "ESC-Q": {"scope": "question"},
    "+Semantic": {"constraints": "semantic"},
    "+Context": {"constraints": "context"},
}
# Each audit's name, and its files and flags.
Audits = dict[str, list[object]]


@dataclass
class Model:
    label: str
    folder: Path
    seed: int
    # What differs from the recipe's [esc]. With None, the table is left out.
    esc: dict[str, Any] | None

    def report(self, audit: str) -> Path:
        return self.folder.with_name(f"{self.folder.name}-{audit}")


def write_recipe(model: Model, run_settings: dict[str, int]) -> Path:
    tables = tomllib.loads(RECIPE.read_text())
    lines = [f"schema_version = {tables.pop('schema_version')}"]
    tables["run"] |= run_settings
    if model.esc is None:
        del tables["esc"]
    else:
        tables["esc"] |= model.esc
    for name, table in tables.items():
        lines += [f"[{name}]", *(f"{key} = {json.dumps(value)}" for key, value in table.items())]
    file = model.folder.with_name(f"{model.folder.name}.toml")
    file.write_text("\n".join(lines))
    return file


def audited(model: Model, audits: Audits, plain: Model | None = None) -> list[Any]:
    """A second call takes the answers of the first."""
    results = []
    for name, flags in audits.items():
        baseline = ["--baseline", plain.report(name)] if plain else []
        own = ["--model", model.folder, "--out", model.report(name), "--threads=1", "--json"]
        results += json.loads(run(BINARY, "audit", *flags, *own, *baseline).output)["results"]
    return results


def train_and_audit(models: list[Model], data: Path, run_settings: dict[str, int], audits: Audits) -> None:
    unfinished = sum(not is_trained(model.folder) for model in models)
    threads = max(1, CORES // max(1, unfinished))

    def finish(model: Model) -> None:
        flags = ["--data", data, f"--seed={model.seed}", "--dtype=f32"]
        train_once(write_recipe(model, run_settings), model.folder, *flags, threads=threads)
        audited(model, audits)

    with ThreadPoolExecutor(CORES) as pool:
        list(pool.map(finish, models))
    print(f"{describe_cpu()}\n")


def choose(arguments: argparse.Namespace) -> None:
    out: Path = arguments.out
    articles = read_squad(arguments.train)["data"]
    seen = [article for at, article in enumerate(articles) if at % 10]
    (out / "seen.json").write_text(json.dumps({"data": seen}))
    (out / "unseen.json").write_text(json.dumps({"data": articles[::10]}))
    unseen = sum(len(passage["qas"]) for article in articles[::10] for passage in article["paragraphs"])
    shard = f"--shard=0/{max(1, unseen // arguments.questions)}"
    audits: Audits = {"addsent": [out / "unseen.json", "--attacks=addsent", "--position=random", shard]}

    plain = Model("Plain", out / "short-plain", 0, None)
    others = [
        Model(f"λ = {weight:g}", out / f"short-{weight:g}", 0, {"lambda": weight})
        for weight in arguments.lambdas
    ]
    if arguments.variants:
        others += [Model(label, out / f"short-{label}", 0, esc) for label, esc in VARIANTS.items()]
    train_and_audit([*others, plain], out / "seen.json", {"steps": arguments.steps, "evaluations": 0}, audits)

    print_header("F1", "Clean", "Change", "Worst case", "Change", "All rows", "Change")
    for model in [plain, *others]:
        [result] = audited(model, audits, None if model is plain else plain)
        cells = []
        for score in ["orig_f1", "adv_f1", "f1"]:
            cells += [f"{result['deployed'][score]:.1f}", change(result, score)]
        print_row(model.label, *cells)


def test(arguments: argparse.Namespace) -> None:
    out: Path = arguments.out
    audits: Audits = {
        "distractors": [arguments.addsent, arguments.addonesent, "--attacks=published"],
        "paraphrases": [arguments.para_q, arguments.adv_q, "--attacks=none"],
    }
    # Each column's result among the audits', and its score.
    columns = {
        "Clean": (0, "orig_f1"),
        "AddSent": (0, "adv_f1"),
        "AddOneSent": (1, "adv_f1"),
        "Para-Q": (2, "f1"),
        "Adv-Q": (3, "f1"),
    }
    plain = [Model(f"Plain, seed {seed}", out / f"plain-{seed}", seed, None) for seed in arguments.seeds]
    esc = [Model(f"ESC, seed {seed}", out / f"esc-{seed}", seed, {}) for seed in arguments.seeds]
    # ESC is the slower of a pair, so it starts first.
    queue = [model for pair in zip(esc, plain, strict=True) for model in pair]
    train_and_audit(queue, arguments.train, {"steps": arguments.steps} if arguments.steps else {}, audits)
    draw({model.label: model.folder for model in plain + esc}, out / "esc.svg")

    results = {model.label: audited(model, audits) for model in plain}
    results |= {model.label: audited(model, audits, other) for model, other in zip(esc, plain, strict=True)}
    scores = {
        label: [found[at]["deployed"][score] for at, score in columns.values()]
        for label, found in results.items()
    }
    print_header("F1", "Minutes", *columns)
    for model in plain + esc:
        minutes = read_log(model.folder)[-1]["seconds"] / 60
        print_row(model.label, f"{minutes:.0f}", *(f"{score:.1f}" for score in scores[model.label]))
    for model in esc:
        changes = [change(results[model.label][at], score) for at, score in columns.values()]
        print_row(f"Change, seed {model.seed}", "", *changes)
    if len(arguments.seeds) == 1:
        return
    before, after = (list(zip(*(scores[model.label] for model in arm), strict=True)) for arm in [plain, esc])
    means = [statistics.mean(new) - statistics.mean(old) for old, new in zip(before, after, strict=True)]
    print_row("Mean change", "", *(f"{mean:+.1f}" for mean in means))
    for name, arm in [("plain", before), ("ESC", after)]:
        print_row(f"Between seeds, {name}", "", *(f"{max(column) - min(column):.1f}" for column in arm))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    stages = parser.add_subparsers(required=True)
    choosing, testing = stages.add_parser("choose"), stages.add_parser("test")
    for stage, function in [(choosing, choose), (testing, test)]:
        stage.add_argument("train", type=Path, help="SQuAD 1.1's training set")
        stage.add_argument("out", type=Path)
        stage.set_defaults(stage=function)
    choosing.add_argument("--lambdas", type=float, nargs="+", default=[1, 10, 100])
    choosing.add_argument("--variants", action="store_true", help="add ESC-P, ESC-Q and the two ablations")
    choosing.add_argument("--steps", type=int, default=150)
    choosing.add_argument("--questions", type=int, default=500)
    for name in ["addsent", "addonesent", "para-q", "adv-q"]:
        testing.add_argument(f"--{name}", type=Path, required=True)
    testing.add_argument("--seeds", type=int, nargs="+", default=[1, 2])
    testing.add_argument("--steps", type=int, help="in place of the recipe's, up to two passes")
    arguments = parser.parse_args()
    arguments.out.mkdir(parents=True, exist_ok=True)
    arguments.stage(arguments)


if __name__ == "__main__":
    main()
