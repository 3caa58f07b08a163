"""Trains what `truespan scan` groups facts with: an adapter for its model, and small networks for pairs.

    .venv/bin/python scripts/train_scan.py --run FOLDER [--keep-adapter]

It takes about ten minutes on two cores. Of the folders in benchmarks/scan-train, the adapter learns from
three in four. The networks are fitted on the others, where the adapter is no surer than it is in service.
"""

import argparse
import json
import random
import subprocess
from pathlib import Path
from typing import Any

import marked_folders
import torch
from marked_folders import ROOT, Folder
from safetensors.torch import save_file
from torch import Tensor
from torch.nn import functional
from train_judge import LowRank
from transformers import AutoModel, AutoTokenizer

BASE = "sentence-transformers/all-MiniLM-L6-v2"
REVISION = "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"
ADAPTER = ROOT / "crates/truespan-scan/assets/facts.safetensors"
NETWORKS = ROOT / "crates/truespan-scan/assets/pairs.json"
GOLDEN = ROOT / "tests/fixtures/scan/golden.json"
PASSES, RATE, BATCH, TEMPERATURE = 4, 2e-3, 64, 0.07
# A fact with no parallel must be further than this from every other, and any other nearer to its own.
NO_MATCH = 0.55
PAIR_PASSES, HIDDEN, FITTING_STEPS = 2, 12, 600
# Chosen on the held-out folders and siblings/dev, with benchmarks/scan.py.
THRESHOLDS = {"meaning": 0.32, "words": 0.32}

Topics = list[str | None]


def topics(folder: Folder, view: Any) -> Topics:
    marks = (
        folder.mark_of(fact["at"]["source"], fact["at"]["line"], fact["value"]) for fact in view["facts"]
    )
    return [mark.topic if mark else None for mark in marks]


class Embedder:
    def __init__(self) -> None:
        # truespan reads a special token's name in a text, such as [MASK], as plain words.
        self.tokenizer: Any = AutoTokenizer.from_pretrained(
            BASE, revision=REVISION, split_special_tokens=True
        )
        self.model = AutoModel.from_pretrained(BASE, revision=REVISION, add_pooling_layer=False)
        self.model.eval().requires_grad_(False)
        for name, layer in list(self.model.named_modules()):
            if isinstance(layer, torch.nn.Linear):
                self.model.set_submodule(name, LowRank(layer))

    def vectors(self, texts: list[str]) -> Tensor:
        """Texts of a like length run together, which saves most of the padding."""
        order, parts = sorted(range(len(texts)), key=lambda at: len(texts[at])), []
        for start in range(0, len(order), 22):
            batch = self.tokenizer(
                [texts[at] for at in order[start : start + 22]], padding=True, return_tensors="pt"
            )
            parts.append((self.model(**batch).last_hidden_state * batch["attention_mask"][..., None]).sum(1))
        return functional.normalize(torch.cat(parts)[torch.tensor(order).argsort()])

    def train(self, folders: list[list[tuple[str, str | None]]]) -> None:
        steps = [batch for _ in range(PASSES) for batch in batches(folders)]
        weights = [weight for weight in self.model.parameters() if weight.requires_grad]
        optimiser = torch.optim.AdamW(weights, lr=RATE, weight_decay=0.1)
        for step, batch in enumerate(steps):
            optimiser.param_groups[0]["lr"] = RATE * min((step + 1) / 15, 1 - step / len(steps))
            with torch.autocast("cpu", enabled=torch.cpu.get_capabilities().get("avx512_bf16", False)):
                vectors = self.vectors([text for text, _ in batch])
            loss = contrastive_loss(vectors.float(), [topic for _, topic in batch])
            optimiser.zero_grad()
            loss.backward()
            torch.nn.utils.clip_grad_norm_(weights, 1.0)
            optimiser.step()
            if step % 25 == 0:
                print(f"step {step} of {len(steps)}: loss {loss.item():.3f}", flush=True)

    def save(self, samples: list[str]) -> None:
        tensors = {}
        for name, weight in self.model.named_parameters():
            if weight.requires_grad:
                weight.data = weight.data.half().float()
                layer, half = name.rsplit(".", 1)
                tensors[f"{layer}.lora_{half.upper()}.weight"] = weight.data.half()
        save_file(tensors, ADAPTER)
        with torch.no_grad():
            vectors = self.vectors(samples)
        GOLDEN.parent.mkdir(exist_ok=True)
        GOLDEN.write_text(
            json.dumps({"texts": samples, "cosines": (vectors @ vectors[0]).tolist()}, indent=1) + "\n"
        )


def batches(folders: list[list[tuple[str, str | None]]]) -> list[list[tuple[str, str | None]]]:
    """A batch is of one folder, whose other facts are the hardest to tell apart. A topic stays whole."""
    every = []
    for facts in folders:
        rank = {topic or text: random.random() for text, topic in facts}
        ordered, count = (
            sorted(facts, key=lambda fact: rank[fact[1] or fact[0]]),
            round(len(facts) / BATCH) or 1,
        )
        own: list[list[tuple[str, str | None]]] = [[] for _ in range(count)]
        for text, topic in ordered:
            own[int(rank[topic or text] * count)].append((text, topic))
        every += own
    return random.sample(every, len(every))


def contrastive_loss(vectors: Tensor, own: Topics) -> Tensor:
    """Each parallel must beat the facts of other topics (Khosla et al. 2020), with NO_MATCH between."""
    is_parallel = torch.tensor([[one is not None and one == other for other in own] for one in own])
    is_self, scores = torch.eye(len(own), dtype=torch.bool), (vectors @ vectors.T - NO_MATCH) / TEMPERATURE
    others = scores.masked_fill(is_parallel | is_self, -1e4).logsumexp(1, keepdim=True)
    is_parallel &= ~is_self
    each = functional.softplus(functional.softplus(others) - scores) * is_parallel
    return (each.sum(1) / is_parallel.sum(1).clamp(min=1)).mean() + 0.3 * functional.softplus(others).mean()


def fitted(pairs: list[tuple[list[float], bool]]) -> dict[str, Any]:
    features, labels = torch.tensor([own for own, _ in pairs]), torch.tensor([float(own) for _, own in pairs])
    mean, spread = features.mean(0), features.std(0).clamp(min=0.1)
    hidden, output = torch.nn.Linear(len(mean), HIDDEN), torch.nn.Linear(HIDDEN, 1)
    optimiser = torch.optim.Adam([*hidden.parameters(), *output.parameters()], weight_decay=3e-4)
    for step in range(FITTING_STEPS):
        optimiser.param_groups[0]["lr"] = 0.03 * (1 - step / FITTING_STEPS)
        logits = output(hidden((features - mean) / spread).relu())[:, 0]
        optimiser.zero_grad()
        functional.binary_cross_entropy_with_logits(logits, labels).backward()
        optimiser.step()
    # The scan gives the features as they are, so their scaling goes into the weights.
    weights = hidden.weight / spread
    rows = torch.cat([weights, (hidden.bias - weights @ mean)[:, None]], 1)
    last = torch.cat([output.weight[0], output.bias])
    return {
        "hidden": [[round(weight, 4) for weight in row] for row in rows.tolist()],
        "output": [round(weight, 4) for weight in last.tolist()],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--run", type=Path, required=True, help="the folder for the documents without their marks"
    )
    parser.add_argument("--keep-adapter", action="store_true", help="fit only the networks")
    parser.add_argument("--program", type=Path, help="the built example scan_view, in place of a build")
    arguments = parser.parse_args()
    if not arguments.program:
        subprocess.run(
            ["cargo", "build", "--profile=quick", "--workspace", "--example=scan_view"], check=True, cwd=ROOT
        )
    program = arguments.program or ROOT / "target/quick/examples/scan_view"
    random.seed(0)
    torch.manual_seed(0)
    folders = marked_folders.unmarked(arguments.run)
    held_out = folders[::4]
    if not arguments.keep_adapter:
        taught = [folder for folder in folders if folder not in held_out]
        seen = zip(taught, marked_folders.views(program, [folder.path for folder in taught]), strict=True)
        facts = [
            list(zip([own["masked"] for own in view["facts"]], topics(folder, view), strict=True))
            for folder, view in seen
        ]
        embedder = Embedder()
        embedder.train(facts)
        embedder.save([text for text, _ in facts[0][:8]])
    networks: dict[str, Any] = {
        name: {"passes": [], "threshold": least} for name, least in THRESHOLDS.items()
    }
    for _ in range(PAIR_PASSES):
        NETWORKS.write_text(json.dumps(networks) + "\n")
        views = marked_folders.views(program, [folder.path for folder in held_out], ADAPTER, NETWORKS)
        for name, network in networks.items():
            pairs = []
            for folder, view in zip(held_out, views, strict=True):
                own = topics(folder, view)
                pairs += [
                    (features, own[a] is not None and own[a] == own[b])
                    for (a, b), features in view[name]["pairs"]
                ]
            network["passes"].append(fitted(pairs))
    NETWORKS.write_text(json.dumps(networks) + "\n")


if __name__ == "__main__":
    main()
