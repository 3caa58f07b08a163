"""Chooses the search's weights, in crates/truespan-documents/src/search.rs, on training data.

Each question's best passages are listed once with their three scores, and read once. A conditional logit
then fits the order of the passages, and another the choice between their spans. SQuAD's questions name
what they ask about, as many users' do not, so a second copy of them lacks its names and numbers.
reworded-train.csv has model-written versions of some in other words.
"""

import argparse
import csv
import json
import os
import random
import re
import tempfile
from pathlib import Path
from typing import Any

import torch
from documents import ask_all, write_folder
from measure import BINARY, read_squad, run
from transformers.data.metrics.squad_metrics import compute_f1

ARTICLES, LISTED, USED = 16, 12, 5
# The columns of an observation, which is [questions, LISTED, columns].
RELEVANCE, WORDS, MEANING, IS_RIGHT, LOGIT, F1 = range(6)


def observe(questions: list[Any], folder: Path, work: Path) -> torch.Tensor:
    run(BINARY, "index", folder)
    lists = ask_all(questions, folder, "--search-only", f"--passages={LISTED}")
    rows = [
        {"id": f"{number}/{rank}", "question": entry["question"], "context": hit["text"]}
        for number, (entry, hits) in enumerate(zip(questions, lists, strict=True))
        for rank, hit in enumerate(hits)
    ]
    (work / "rows.json").write_text(json.dumps(rows))
    outputs = ["--out", str(work / "answers.json"), "--nbest", str(work / "nbest.json"), "--top-k=1"]
    run(BINARY, "predict", work / "rows.json", "--abstain=never", "--dtype=int8", *outputs)
    best = json.loads((work / "nbest.json").read_text())

    def passage(entry: Any, hit: Any, key: str) -> list[float]:
        [span] = best[key]
        f1 = max(compute_f1(answer["text"], span["text"]) for answer in entry["answers"])
        is_right = entry["context"][:60] in hit["text"]
        logit = span["start_logit"] + span["end_logit"]
        return [hit["relevance"], hit["words"], hit["meaning"], is_right, logit, f1]

    return torch.tensor(
        [
            [passage(entry, hit, f"{number}/{rank}") for rank, hit in enumerate(hits)]
            for number, (entry, hits) in enumerate(zip(questions, lists, strict=True))
        ]
    )


def fitted(features: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    """The weights with which a softmax over a question's passages finds its targets. The first is 1."""
    is_possible = targets.amax(1) > 0.5
    features, targets, scales = features[is_possible], targets[is_possible], features.std(1).mean(0)
    weights = torch.zeros(len(scales), requires_grad=True)
    optimiser = torch.optim.Adam([weights], 0.05)
    for _ in range(600):
        optimiser.zero_grad()
        found = ((features / scales @ weights).softmax(1) * targets).sum(1)
        torch.autograd.backward(-found.log().mean())
        optimiser.step()
    chosen = weights.detach() / scales
    return chosen / chosen[0]


def without_names(question: str) -> str:
    return re.sub(r"( (the )?[A-Z0-9][\w'.-]*)+", " it", question)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train", type=Path, help="SQuAD's training file")
    parser.add_argument("workplace", type=Path, help="a folder with documents/ and train.csv")
    parser.add_argument("--questions", type=int, default=250)
    arguments = parser.parse_args()
    chance = random.Random(0)
    articles = chance.sample(read_squad(arguments.train)["data"], ARTICLES)
    passages = [paragraph for article in articles for paragraph in article["paragraphs"]]
    asked = [{**entry, "context": each["context"]} for each in passages for entry in each["qas"]]
    with (arguments.workplace / "train.csv").open() as file:
        labelled = [
            {**row, "answers": [{"text": row["answer"]}]} for row in csv.DictReader(file) if row["answer"]
        ]
    with (Path(__file__).parent / "reworded-train.csv").open() as file:
        others = {row["id"]: row["question"] for row in csv.DictReader(file)}
    with tempfile.TemporaryDirectory() as name:
        os.environ["TRUESPAN_CACHE"], work = name, Path(name)
        folder, sample = write_folder(work / "train", passages), chance.sample(asked, 2 * arguments.questions)
        vague = [{**entry, "question": without_names(entry["question"])} for entry in sample[::2]]
        reworded = [{**entry, "question": others[entry["id"]]} for entry in asked if entry["id"] in others]
        sets = [observe(questions, folder, work) for questions in [sample[1::2], vague, reworded]]
        sets.append(observe(labelled, arguments.workplace / "documents", work))
    ranking = fitted(torch.cat(sets)[..., :IS_RIGHT], torch.cat(sets)[..., IS_RIGHT])
    best = [(own[..., :IS_RIGHT] @ ranking).topk(USED) for own in sets]
    used = [own.take_along_dim(top.indices[..., None], 1) for own, top in zip(sets, best, strict=True)]
    spans = [torch.stack([own[..., LOGIT], top.values], 2) for own, top in zip(used, best, strict=True)]
    choice = fitted(torch.cat(spans), torch.cat(used)[..., F1])
    print(f"words {ranking[WORDS]:.2f}, meaning {ranking[MEANING]:.0f}, head start {choice[1]:.2f}")
    for title, read, features in zip(
        ["articles", "without names", "reworded", "workplace"], used, spans, strict=True
    ):
        f1 = read[..., F1].take_along_dim((features @ choice).argmax(1, keepdim=True), 1).mean()
        print(f"{title}: right passage first {read[:, 0, IS_RIGHT].mean():.1%}, forced F1 {100 * f1:.1f}")


if __name__ == "__main__":
    main()
