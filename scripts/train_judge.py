"""Trains the adapter with which the search's reranker judges the replies that rules cannot.

    .venv/bin/python scripts/train_judge.py EVOUNA_NQ_FILE

It learns from the model-written replies in benchmarks/replies-train.jsonl and from people's verdicts on the
first 1,600 questions of EVOUNA. The next 400 and benchmarks/replies-dev.jsonl show what each threshold gives.
"""

import argparse
import gzip
import json
import random
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import save_file
from transformers import AutoModelForSequenceClassification, AutoTokenizer

ROOT = Path(__file__).resolve().parents[1]
BASE = "cross-encoder/ms-marco-MiniLM-L6-v2"
REVISION = "233902d25c440f23af6f7d6e94d2946bac0bee0a"
ADAPTER = ROOT / "crates/truespan-model/assets/judge.safetensors"
GOLDEN = ROOT / "tests/fixtures/judge/golden.json"
# The order of the model's outputs.
STANCES = ["Right", "Declines", "Other"]
LABELS = {"correct": ["Right"], "withheld": ["Declines"], "wrong": ["Other"]}
SYSTEMS = ["gpt35", "chatgpt", "gpt4", "newbing"]
TRAINING_QUESTIONS, CHOOSING_QUESTIONS = 1600, 2000
RANK, BATCH, RATE, MOST_TOKENS = 16, 16, 1.5e-3, 160


@dataclass
class Reply:
    given: dict[str, Any]
    # EVOUNA's people say only that a reply is not right, which leaves two stances.
    stances: list[str]
    by_rules: str | None = None
    marked: tuple[str, str] = ("", "")
    # Whether truespan lets the model give each stance.
    allowed: tuple[bool, ...] = ()


class LowRank(torch.nn.Module):  # type: ignore[misc]
    """LoRA (Hu et al. 2021): a frozen layer's weights, plus `b @ a`."""

    def __init__(self, layer: torch.nn.Linear) -> None:
        super().__init__()
        self.layer = layer
        self.a = torch.nn.Parameter(torch.randn(RANK, layer.in_features) / layer.in_features**0.5)
        self.b = torch.nn.Parameter(torch.zeros(layer.out_features, RANK))

    def forward(self, states: torch.Tensor) -> torch.Tensor:
        result: torch.Tensor = self.layer(states) + states @ self.a.T @ self.b.T
        return result


def model_written(name: str) -> Iterator[Reply]:
    for line in (ROOT / "benchmarks" / name).read_text().splitlines():
        item = json.loads(line)
        given = {"question": item["question"], "context": item["context"]}
        for label, reply in item["replies"]:
            golds = [item["answer"]] if item["answer"] else []
            yield Reply(given | {"golds": golds, "reply": reply}, LABELS[label])


def with_other_labels(name: str) -> Iterator[Reply]:
    """The model goes by the label, so a right reply is wrong if the look-alike fact is called the answer."""
    for line in (ROOT / "benchmarks" / name).read_text().splitlines():
        item = json.loads(line)
        if item["answer"] and item["rival"]:
            given = {"question": item["question"], "context": item["context"], "golds": [item["rival"]]}
            for label, reply in item["replies"]:
                if label != "wrong":
                    yield Reply(given | {"reply": reply}, LABELS["wrong" if label == "correct" else label])


def without_passage(replies: Iterator[Reply]) -> Iterator[Reply]:
    """A service that searches for itself is judged with no passage."""
    for reply in replies:
        yield Reply(reply.given | {"context": ""}, reply.stances)


def evouna(items: list[dict[str, Any]]) -> Iterator[Reply]:
    for item in items:
        if item["improper"] or not item["golden_answer"]:
            continue
        golds = [gold for gold in item["golden_answer"].split("/") if gold.strip()]
        given = {"question": item["question"], "context": ". ".join(golds), "golds": golds}
        for system in SYSTEMS:
            reply, verdict = item[f"answer_{system}"], item[f"judge_{system}"]
            if isinstance(reply, str) and verdict is not None:
                yield Reply(given | {"reply": reply}, ["Right"] if verdict else ["Declines", "Other"])


def ruled(replies: Iterator[Reply], marker: list[str]) -> list[Reply]:
    """The replies, each with what truespan's rules make of it."""
    all_replies = list(replies)
    lines = "".join(json.dumps(reply.given) + "\n" for reply in all_replies)
    output = subprocess.run(marker, input=lines, stdout=subprocess.PIPE, text=True, check=True, cwd=ROOT)
    for reply, line in zip(all_replies, output.stdout.rstrip("\n").split("\n"), strict=True):
        found = json.loads(line)
        reply.by_rules, reply.marked = found["stance"], tuple(found["marked"])
        reply.allowed = tuple(found["allowed"])
    return all_replies


class Judge:
    def __init__(self) -> None:
        self.tokenizer: Any = AutoTokenizer.from_pretrained(BASE, revision=REVISION)
        self.model = AutoModelForSequenceClassification.from_pretrained(
            BASE, revision=REVISION, hidden_dropout_prob=0.0, attention_probs_dropout_prob=0.0
        ).requires_grad_(False)
        for name, layer in list(self.model.bert.named_modules()):
            if isinstance(layer, torch.nn.Linear):
                self.model.bert.set_submodule(name, LowRank(layer))
        self.model.classifier = torch.nn.Linear(self.model.config.hidden_size, len(STANCES))

    def logits(self, replies: list[Reply], most_tokens: int = 512) -> torch.Tensor:
        pairs = [reply.marked for reply in replies]
        batch = self.tokenizer(
            pairs, padding=True, truncation=True, max_length=most_tokens, return_tensors="pt"
        )
        logits: torch.Tensor = self.model(**batch).logits
        return logits

    def train(self, replies: list[Reply]) -> None:
        # Replies of a like length share a batch, which saves most of the padding.
        batches = []
        for start in range(0, len(replies), 40 * BATCH):
            near = sorted(replies[start : start + 40 * BATCH], key=lambda reply: len("".join(reply.marked)))
            own = [near[at : at + BATCH] for at in range(0, len(near), BATCH)]
            batches += random.sample(own, len(own))
        weights = [weight for weight in self.model.parameters() if weight.requires_grad]
        optimiser = torch.optim.AdamW(weights, lr=RATE, weight_decay=0.05)
        for step, batch in enumerate(batches):
            optimiser.param_groups[0]["lr"] = RATE * min((step + 1) / 40, 1 - step / len(batches))
            chances = self.logits(batch, MOST_TOKENS).log_softmax(1)
            is_allowed = torch.tensor([[stance in reply.stances for stance in STANCES] for reply in batch])
            loss = -chances.masked_fill(~is_allowed, -1e4).logsumexp(1).mean()
            optimiser.zero_grad()
            loss.backward()
            torch.nn.utils.clip_grad_norm_(weights, 1.0)
            optimiser.step()
            if step % 50 == 0:
                print(f"step {step} of {len(batches)}: loss {loss.item():.3f}", flush=True)

    def save(self, samples: list[Reply]) -> None:
        tensors = {}
        for name, weight in self.model.named_parameters():
            if weight.requires_grad:
                # What is measured from here on is what is stored.
                weight.data = weight.data.half().float()
                layer, kind = name.removeprefix("bert.").rsplit(".", 1)
                tensors[f"{layer}.lora_{kind.upper()}.weight" if kind in "ab" else name] = weight.data.half()
        for path in [ADAPTER, GOLDEN]:
            path.parent.mkdir(parents=True, exist_ok=True)
        save_file(tensors, ADAPTER)
        chances = self.logits(samples).softmax(1).tolist()
        golden = [sample.given | {"chances": own} for sample, own in zip(samples, chances, strict=True)]
        GOLDEN.write_text(json.dumps(golden, indent=1) + "\n")

    def show_thresholds(self, name: str, replies: list[Reply]) -> None:
        left = sorted(
            (reply for reply in replies if not reply.by_rules), key=lambda reply: len(reply.marked[1])
        )
        chances = torch.cat([self.logits(left[at : at + 32]).softmax(1) for at in range(0, len(left), 32)])
        for threshold in [0, 0.6, 0.7, 0.75, 0.8, 0.85, 0.9, 0.95]:
            found = [(reply, reply.by_rules) for reply in replies if reply.by_rules]
            for reply, own in zip(left, chances, strict=True):
                if own.max() >= threshold and reply.allowed[int(own.argmax())]:
                    found.append((reply, STANCES[int(own.argmax())]))
            errors = [stance for reply, stance in found if stance not in reply.stances]
            shares = f"misjudged {len(errors) / len(replies):.1%}, unsure {1 - len(found) / len(replies):.1%}"
            print(f"{name} at {threshold}: {shares}, let off {errors.count('Right')} of {len(replies)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("evouna", type=Path)
    parser.add_argument("--marker", help="the built example mark_replies, in place of cargo run")
    arguments = parser.parse_args()
    cargo = ["cargo", "run", "--quiet", "--profile=quick", "-p", "truespan-judge", "--example=mark_replies"]
    marker = [arguments.marker] if arguments.marker else cargo
    random.seed(0)
    torch.manual_seed(0)
    items = json.loads(gzip.decompress(arguments.evouna.read_bytes()))
    written = ruled(model_written("replies-train.jsonl"), marker)
    bare = ruled(without_passage(model_written("replies-train.jsonl")), marker)
    real = [reply for reply in ruled(evouna(items[:TRAINING_QUESTIONS]), marker) if not reply.by_rules]
    relabelled = ruled(with_other_labels("replies-train.jsonl"), marker)
    for group in [bare, real, relabelled]:
        random.shuffle(group)
    # Four passes over the model-written replies, one of them in all without passages. Two over the real ones.
    replies = []
    for part in range(4):
        own = random.sample(written, 3 * len(written) // 4) + bare[part::4]
        own += real[part % 2 :: 2] + relabelled[part::6]
        replies += random.sample(own, len(own))
    judge = Judge()
    judge.train(replies)
    with torch.no_grad():
        dev = ruled(model_written("replies-dev.jsonl"), marker)
        judge.save([reply for reply in dev if not reply.by_rules][:12])
        judge.show_thresholds("model-written", dev)
        judge.show_thresholds("EVOUNA", ruled(evouna(items[TRAINING_QUESTIONS:CHOOSING_QUESTIONS]), marker))


if __name__ == "__main__":
    main()
