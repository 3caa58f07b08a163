"""The ESC paper's tables 1 to 3, from recipes/esc-minilm.toml: three passes over 8,000 questions.

`run` trains and scores the runs that the ledger lacks. A run that is cut off goes on where it stopped.
`tables` prints the ledger's figures, which are forced F1. Choose settings by the last table alone.
It is on training articles that no run saw, as they are and with truespan's addonesent.
"""

import argparse
from pathlib import Path
from typing import Any

from ledger import LEDGERS, Claim, Ledger, Model
from training import RECIPES, audit, evenly, hold_out, questions, read_recipe, write_squad

TRAINING_QUESTIONS = 8000
HELD_OUT_QUESTIONS = 600
# The last weights are scored, as in the paper. A step's rows fit in one pass, which is faster than two.
THREE_PASSES = {"data": {"held_out": 0}, "run": {"epochs": 3, "evaluations": 0, "pass_tokens": 4096}}
PLAIN, ESC = "Plain", "ESC"


def variant(label: str, esc: dict[str, Any] | None, seeds: int) -> Model:
    return Model(label, read_recipe(RECIPES / "esc-minilm.toml", THREE_PASSES | {"esc": esc}), range(seeds))


MODELS = [
    variant(PLAIN, None, 3),
    variant("ESC-P", {"scope": "passage"}, 2),
    variant("ESC-Q", {"scope": "question"}, 2),
    variant(ESC, {}, 3),
    variant("+Semantic", {"constraints": "semantic"}, 2),
    variant("+Context", {"constraints": "context"}, 2),
]
# Weights of the context loss below the recipe's. They are there to be chosen among, so they see no test set.
LOWER_WEIGHTS = [variant(f"ESC, λ = {weight}", {"lambda": float(weight)}, 1) for weight in [1, 3]]
TEST_TABLES = [["Original", "AddSent", "AddOneSent"], ["Para-Orig", "Para-Q", "Adv-Orig", "Adv-Q"]]
HELD_OUT = ["Held out", "Held out, attacked"]


def gains(first: str, second: str, paper: dict[str, float]) -> list[Claim]:
    against = "plain" if second == PLAIN else second
    return [
        Claim(f"{first} beats {against} on {name}", gain, (first, name), (second, name))
        for name, gain in paper.items()
    ]


# The paper's figures are for BERT-base.
CLAIMS = [
    *gains(ESC, PLAIN, {"Original": 1.2, "AddSent": 4.1, "AddOneSent": 3.7, "Para-Q": 1.0, "Adv-Q": 4.2}),
    *gains("ESC-P", PLAIN, {"AddSent": 2.3, "AddOneSent": 2.1}),
    *gains("ESC-Q", PLAIN, {"AddSent": 1.5, "AddOneSent": 1.6}),
    *gains("ESC-P", "ESC-Q", {"AddSent": 0.8}),
    *gains("+Semantic", PLAIN, {"Para-Q": 0.6}),
    *gains("+Context", PLAIN, {"AddSent": 1.5, "AddOneSent": 1.5}),
    *gains("+Semantic", "+Context", {"Para-Q": 0.2}),
    *gains("+Context", "+Semantic", {"AddSent": 1.4}),
    *gains(ESC, "+Semantic", {"AddSent": 4.0}),
    *gains(ESC, "+Context", {"AddSent": 2.6}),
]


def complete(ledger: Ledger, arguments: argparse.Namespace) -> None:
    out: Path = arguments.out
    out.mkdir(parents=True, exist_ok=True)
    seen, unseen = hold_out([arguments.train], every=10)
    train = write_squad(evenly(questions(seen), TRAINING_QUESTIONS), out / "seen.json")
    held_out = write_squad(evenly(questions(unseen), HELD_OUT_QUESTIONS), out / "unseen.json")
    paraphrases = {
        "Para-Orig": arguments.para_orig,
        "Para-Q": arguments.para_q,
        "Adv-Orig": arguments.adv_orig,
        "Adv-Q": arguments.adv_q,
    }

    def score(model: Model, folder: Path) -> dict[str, float]:
        [own] = audit(folder, "held-out", held_out, "--attacks=addonesent", "--position=random")
        scores = {"Held out": own["forced"]["orig_f1"], "Held out, attacked": own["forced"]["adv_f1"]}
        if model in LOWER_WEIGHTS:
            return scores
        published = [arguments.addsent, arguments.addonesent, "--attacks=published"]
        addsent, addonesent = audit(folder, "distractors", *published)
        scores |= {
            "Original": addsent["forced"]["orig_f1"],
            "AddSent": addsent["forced"]["adv_f1"],
            "AddOneSent": addonesent["forced"]["adv_f1"],
        }
        results = audit(folder, "paraphrases", *paraphrases.values(), "--attacks=none")
        return scores | {
            name: result["forced"]["f1"] for name, result in zip(paraphrases, results, strict=True)
        }

    ledger.complete(arguments.only, out, ["--data", train], score)


def print_tables(ledger: Ledger, _: argparse.Namespace) -> None:
    def print_scores(models: list[Model], columns: list[str]) -> None:
        rows = {model.label: [(model.label, name) for name in columns] for model in models}
        ledger.print_scores("Forced F1", columns, rows)

    for columns in TEST_TABLES:
        print_scores(MODELS, columns)
    ledger.print_claims(CLAIMS)
    plain, full = (model for model in MODELS if model.label in [PLAIN, ESC])
    print_scores([plain, *LOWER_WEIGHTS, full], HELD_OUT)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ledger", type=Path, default=LEDGERS / "esc.jsonl", help="a new file starts afresh")
    stages = parser.add_subparsers(required=True)
    running = stages.add_parser("run")
    running.set_defaults(stage=complete)
    running.add_argument("out", type=Path)
    running.add_argument("--train", type=Path, required=True, help="SQuAD 1.1's training set")
    for name in ["addsent", "addonesent", "para-orig", "para-q", "adv-orig", "adv-q"]:
        running.add_argument(f"--{name}", type=Path, required=True)
    running.add_argument("--only", nargs="+", metavar="MODEL:SEED")
    stages.add_parser("tables").set_defaults(stage=print_tables)
    arguments = parser.parse_args()
    arguments.stage(Ledger(arguments.ledger, MODELS + LOWER_WEIGHTS), arguments)


if __name__ == "__main__":
    main()
