"""Chooses the search's weights, in crates/truespan-documents/src/search.rs, on training data.

Each question's best passages are listed once with their three scores, and read once. Every choice of
weights is then tried on those figures.
"""

import argparse
import csv
import itertools
import json
import os
import random
import statistics
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from documents import ask_all, write_folder
from measure import BINARY, read_squad, run
from transformers.data.metrics.squad_metrics import compute_f1

LISTED, READ, USED = 16, 10, 5
WORDS, MEANING, HEAD_START = [0, 0.125, 0.25, 0.5, 1], [0, 15, 30, 60, 120], [0.25, 0.5, 0.75, 1, 1.5, 2.5]


@dataclass
class Passage:
    words: float
    meaning: float
    relevance: float
    is_right: bool
    logit: float
    f1: float


def observe(questions: list[Any], folder: Path, work: Path) -> list[list[Passage]]:
    run(BINARY, "index", folder)
    lists = [hits[:READ] for hits in ask_all(questions, folder, "--search-only", f"--passages={LISTED}")]
    rows = [
        {"id": f"{number}/{rank}", "question": entry["question"], "context": hit["text"]}
        for number, (entry, hits) in enumerate(zip(questions, lists, strict=True))
        for rank, hit in enumerate(hits)
    ]
    (work / "rows.json").write_text(json.dumps(rows))
    outputs = ["--out", str(work / "answers.json"), "--nbest", str(work / "nbest.json"), "--top-k=1"]
    run(BINARY, "predict", work / "rows.json", "--abstain=never", "--dtype=int8", *outputs)
    best = json.loads((work / "nbest.json").read_text())

    def passage(entry: Any, hit: Any, span: Any) -> Passage:
        f1 = max(compute_f1(answer["text"], span["text"]) for answer in entry["answers"])
        is_right = entry["context"][:60] in hit["text"]
        logit = span["start_logit"] + span["end_logit"]
        return Passage(hit["words"], hit["meaning"], hit["relevance"], is_right, logit, f1)

    return [
        [passage(entry, hit, best[f"{number}/{rank}"][0]) for rank, hit in enumerate(hits)]
        for number, (entry, hits) in enumerate(zip(questions, lists, strict=True))
    ]


def figures(observed: list[list[Passage]], words: float, meaning: float, start: float) -> list[float]:
    """The share of right passages that come first, and forced F1."""

    def score(passage: Passage) -> float:
        return passage.relevance + words * passage.words + meaning * passage.meaning

    ranked = [sorted(passages, key=score, reverse=True)[:USED] for passages in observed]
    chosen = [max(passages, key=lambda own: own.logit + start * score(own)) for passages in ranked]
    first = statistics.mean(passages[0].is_right for passages in ranked)
    return [100 * first, 100 * statistics.mean(passage.f1 for passage in chosen)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train", type=Path, help="SQuAD's training file")
    parser.add_argument("workplace", type=Path, help="a folder with documents/ and train.csv")
    parser.add_argument("--articles", type=int, default=16)
    parser.add_argument("--questions", type=int, default=300)
    arguments = parser.parse_args()
    chance = random.Random(0)
    articles = chance.sample(read_squad(arguments.train)["data"], arguments.articles)
    passages = [paragraph for article in articles for paragraph in article["paragraphs"]]
    asked = [{**entry, "context": each["context"]} for each in passages for entry in each["qas"]]
    with (arguments.workplace / "train.csv").open() as file:
        own = [{**row, "answers": [{"text": row["answer"]}]} for row in csv.DictReader(file) if row["answer"]]
    with tempfile.TemporaryDirectory() as name:
        os.environ["TRUESPAN_CACHE"], work = name, Path(name)
        sets = [
            observe(chance.sample(asked, arguments.questions), write_folder(work / "train", passages), work),
            observe(own, arguments.workplace / "documents", work),
        ]
    print("words, meaning, head start: first and F1 on articles, and on the workplace")
    tried = [
        (weights, [figure for observed in sets for figure in figures(observed, *weights)])
        for weights in itertools.product(WORDS, MEANING, HEAD_START)
    ]
    for weights, found in sorted(tried, key=lambda entry: -sum(entry[1])):
        print(*weights, ":", *(f"{figure:.1f}" for figure in found))


if __name__ == "__main__":
    main()
