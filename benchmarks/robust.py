"""Compares changes to a recipe for BiDAF or QANet, on training articles that no run saw.

Figures are F1 in service, unless a column says otherwise. The distractors that a model trained on would
flatter it, so both attacks here are model-written. addsent-dev.jsonl has sentences in AddSent's manner for
some of the held-out questions, and near-miss-dev.jsonl has near misses.
"""

import argparse
import json
import tomllib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import near_miss
from measure import BINARY, CORES, describe_cpu, print_header, print_row, run
from training import audit, evenly, hold_out, minutes, questions, read_recipe, train_once, write_squad

# Of each kind, answerable and not: SQuAD 2.0's dev set has as many of one as of the other.
CLEAN_QUESTIONS = 1500


def attacked_rows(answerable: list[Any]) -> list[Any]:
    """Each question of addsent-dev.jsonl, as it is and with its sentence after the passage."""
    passages = [question["paragraphs"][0] for question in answerable]
    by_id = {passage["qas"][0]["id"]: passage for passage in passages}
    rows = []
    for line in Path(__file__).with_name("addsent-dev.jsonl").read_text().splitlines():
        item = json.loads(line)
        passage = by_id[item["id"]]
        variant = passage["qas"][0] | {"id": f"{item['id']}-added", "variant_of": item["id"]}
        attacked = {"context": f"{passage['context']} {item['sentence']}", "qas": [variant]}
        rows.append({"title": item["id"], "paragraphs": [passage, attacked]})
    return rows


def write_sets(files: list[Path], out: Path) -> None:
    seen, unseen = hold_out(files, every=20)
    write_squad(seen, out / "seen.json")
    answerable: list[Any] = []
    unanswerable: list[Any] = []
    for question in questions(unseen):
        has_answer = question["paragraphs"][0]["qas"][0]["answers"]
        (answerable if has_answer else unanswerable).append(question)
    write_squad(
        evenly(answerable, CLEAN_QUESTIONS) + evenly(unanswerable, CLEAN_QUESTIONS), out / "clean.json"
    )
    attacked = write_squad(attacked_rows(answerable), out / "addsent.json")
    run(BINARY, "attack", attacked, "--kind=unanswerable", "--out", out / "plus.json")
    near_miss.write(Path(__file__).with_name("near-miss-dev.jsonl"), out / "near-miss.jsonl")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recipe", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument(
        "changes", nargs="+", help="one for each run, such as 'model.dropout=0, run.epochs=2'"
    )
    parser.add_argument("--train", type=Path, nargs="+", required=True, help="SQuAD 2.0's training set")
    parser.add_argument("--vectors", type=Path, required=True)
    parser.add_argument("--steps", type=int, default=2000)
    arguments = parser.parse_args()
    out: Path = arguments.out
    out.mkdir(parents=True, exist_ok=True)
    write_sets(arguments.train, out)

    def measure(typed: str) -> list[str]:
        recipe = read_recipe(arguments.recipe, tomllib.loads(f"changes = {{{typed}}}")["changes"])
        recipe["run"] = {"steps": arguments.steps} | recipe["run"] | {"evaluations": 0}
        recipe["data"]["held_out"] = 0
        model = train_once(recipe, 0, out, "--data", out / "seen.json", "--vectors", arguments.vectors)
        [clean] = audit(model, "clean", out / "clean.json", "--attacks=none")
        plus, near = audit(
            model, "attacked", out / "plus.json", out / "near-miss.jsonl", "--attacks=published"
        )
        scores = [
            clean["forced"]["HasAns_f1"],
            *(clean["deployed"][score] for score in ["HasAns_f1", "NoAns_f1", "f1"]),
            plus["forced"]["adv_f1"],
            *(plus["deployed"][score] for score in ["adv_f1", "NoAns_f1", "f1"]),
            near["forced"]["adv_f1"],
            near["deployed"]["adv_f1"],
            near["deployed"]["control_f1"],
        ]
        return [typed or "None", str(minutes(model)), *(f"{score:.1f}" for score in scores)]

    with ThreadPoolExecutor(CORES) as pool:
        rows = list(pool.map(measure, arguments.changes))
    print(f"{describe_cpu()}\n")
    parts = ["forced", "answerable", "unanswerable", "all"]
    columns = [f"{name}, {part}" for name in ["Clean", "Attacked"] for part in parts]
    print_header("Change", "Minutes", *columns, "Near miss, forced", "Near miss", "Its twin")
    for row in rows:
        print_row(*row)


if __name__ == "__main__":
    main()
