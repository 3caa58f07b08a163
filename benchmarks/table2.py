"""The dynamic-decoder paper's tables, from the recipes for one core, and the robust recipes beside them.

`run` trains and scores the runs that the ledger lacks. A run that is cut off goes on where it stopped.
`tables` prints the ledger's figures. Each is a mean F1 in service, unless its name says otherwise.
"""

import argparse
from pathlib import Path

import near_miss
from learning_curves import draw
from ledger import LEDGERS, Claim, Ledger, Model
from measure import BINARY, run
from training import RECIPES, audit, read_recipe

BASELINE, DECODER, DECODER_4, QANET = "Baseline", "Decoder 2/2", "Decoder 4/4", "QANet, decoder 2/2"
ROBUST, ROBUST_QANET = "Robust BiDAF", "Robust QANet"
# The slowest come first, so that the cores finish together.
MODELS = [
    Model(label, read_recipe(RECIPES / f"{name}-cpu.toml"), range(seeds))
    for label, name, seeds in [
        (ROBUST, "bidaf-dd-robust", 1),
        (ROBUST_QANET, "qanet-dd-robust", 1),
        (DECODER_4, "bidaf-dd-4", 3),
        (DECODER, "bidaf-dd", 3),
        (QANET, "qanet-dd", 2),
        (BASELINE, "bidaf", 3),
    ]
]
SETS = ["Dev", "AddSent+", "AddOneSent+"]
# The iterations with which the decoder that trained with two also answers.
MORE_ITERATIONS = [4, 8]
NEAR_MISS_SCORES = {
    "Clean": "orig_f1",
    "Near miss": "adv_f1",
    "Its twin": "control_f1",
    "Abstains on the twin without it, %": "control_abstained",
}


def against_baseline(model: str, paper: list[float]) -> list[Claim]:
    claims = []
    for name, gain in zip(SETS, paper, strict=True):
        text = f"{model} {'beats' if gain > 0 else 'is behind'} the baseline on {name}"
        claims.append(Claim(text, gain, (model, name), (BASELINE, name)))
    return claims


def between_sets(text: str, paper: float, first: str, second: str) -> Claim:
    return Claim(text, paper, (BASELINE, first), (BASELINE, second))


CLAIMS = [
    *against_baseline(DECODER, [1.6, 1.5, 1.0]),
    *against_baseline(DECODER_4, [1.0, -1.1, -1.1]),
    *against_baseline(QANET, [-7.1, -14.3, -20.4]),
    Claim(
        "Answering with eight iterations changes AddSent+ by under half a point",
        0.0,
        (DECODER, "AddSent+, 8 iterations"),
        (DECODER, "AddSent+"),
        margin=0.5,
    ),
    between_sets("AddSent+ is harder than AddSent", -1.5, "AddSent+", "AddSent"),
    between_sets("AddOneSent+ is harder than AddOneSent", -2.1, "AddOneSent+", "AddOneSent"),
    between_sets(
        "AddSent+ is harder than AddSent with Dev's unanswerables", -3.4, "AddSent+", "AddSent, control"
    ),
    between_sets(
        "AddOneSent+ is harder than AddOneSent with Dev's unanswerables",
        -3.4,
        "AddOneSent+",
        "AddOneSent, control",
    ),
    between_sets("AvNA is higher on AddSent than on Dev", 6.9, "AddSent, AvNA", "Dev, AvNA"),
    between_sets(
        "AvNA is lower with removed answers than with Dev's unanswerables",
        -7.3,
        "AddSent+, AvNA",
        "AddSent, control, AvNA",
    ),
]


def write_sets(arguments: argparse.Namespace) -> dict[str, Path]:
    """The sets of the paper's table 1 that have a distractor."""
    sets = {}
    for name, source in [("AddSent", arguments.addsent), ("AddOneSent", arguments.addonesent)]:
        sets[name] = source
        for label, flags in [(f"{name}+", []), (f"{name}, control", ["--control", arguments.dev])]:
            sets[label] = arguments.out / f"{label}.json"
            run(BINARY, "attack", source, "--kind=unanswerable", *flags, "--out", sets[label])
    return sets


def complete(ledger: Ledger, arguments: argparse.Namespace) -> None:
    arguments.out.mkdir(parents=True, exist_ok=True)
    attacked = write_sets(arguments)
    near_misses = near_miss.write(arguments.near_misses, arguments.out / "near-miss.jsonl")

    def score_sets(folder: Path, names: list[str], suffix: str = "", *flags: str) -> dict[str, float]:
        results = audit(folder, f"dev{suffix}", arguments.dev, "--attacks=none", *flags)
        files = [attacked[name] for name in names]
        results += audit(folder, f"attacked{suffix}", *files, "--attacks=published", *flags)
        scores = {}
        for name, result in zip(["Dev", *names], results, strict=True):
            scores[f"{name}{suffix}"] = result["deployed"]["f1"]
            scores[f"{name}{suffix}, AvNA"] = result["deployed"]["avna"]
        return scores

    def score(model: Model, folder: Path) -> dict[str, float]:
        scores = score_sets(folder, list(attacked) if model.label == BASELINE else SETS[1:])
        for count in MORE_ITERATIONS if model.label == DECODER else []:
            scores |= score_sets(folder, SETS[1:], f", {count} iterations", f"--decoder-iterations={count}")
        [result] = audit(folder, "near-misses", near_misses, "--attacks=published")
        return scores | {name: result["deployed"][key] for name, key in NEAR_MISS_SCORES.items()}

    flags = [*(f"--data={file}" for file in arguments.train), "--vectors", arguments.vectors]
    ledger.complete(arguments.only, arguments.out, flags, score)


def print_tables(ledger: Ledger, arguments: argparse.Namespace) -> None:
    rows = {label: [(label, name) for name in SETS] for label in [BASELINE, DECODER]}
    for count in MORE_ITERATIONS:
        rows[f"Decoder 2/{count}"] = [(DECODER, f"{name}, {count} iterations") for name in SETS]
    rows |= {label: [(label, name) for name in SETS] for label in [DECODER_4, QANET, ROBUST, ROBUST_QANET]}
    ledger.print_scores("F1 in service", SETS, rows)
    labels = [DECODER, QANET, ROBUST, ROBUST_QANET]
    rows = {label: [(label, name) for name in NEAR_MISS_SCORES] for label in labels}
    ledger.print_scores("F1 in service", list(NEAR_MISS_SCORES), rows)
    ledger.print_claims(CLAIMS)
    if arguments.plot:
        # The runs of one seed hold out the same articles.
        runs = {run.model: run for run in ledger.runs if run.seed == 1}
        draw(
            [runs[label] for label in [BASELINE, DECODER, DECODER_4, QANET] if label in runs], arguments.plot
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--ledger", type=Path, default=LEDGERS / "table-2.jsonl", help="a new file starts afresh"
    )
    stages = parser.add_subparsers(required=True)
    running, printing = stages.add_parser("run"), stages.add_parser("tables")
    running.set_defaults(stage=complete)
    running.add_argument("out", type=Path)
    running.add_argument(
        "--train", type=Path, nargs="+", default=[], help="in place of the recipes' download"
    )
    for name in ["vectors", "dev", "addsent", "addonesent", "near-misses"]:
        running.add_argument(f"--{name}", type=Path, required=True)
    running.add_argument("--only", nargs="+", metavar="MODEL:SEED")
    printing.set_defaults(stage=print_tables)
    printing.add_argument("--plot", type=Path, help="an SVG file for the learning curves")
    arguments = parser.parse_args()
    arguments.stage(Ledger(arguments.ledger, MODELS), arguments)


if __name__ == "__main__":
    main()
