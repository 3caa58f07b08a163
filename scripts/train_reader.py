"""Trains the adapter that makes truespan's built-in reader of deepset/tinyroberta-squad2.

    .venv/bin/python scripts/train_reader.py TIMEQA_FILE SQUAD_FILE... --run FOLDER

It takes about an hour and a half on two cores, and goes on from the checkpoint in FOLDER if it is run again.
`reader_rows.py` says what it learns from.
"""

import argparse
import json
import subprocess
import time
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Any

import reader_rows
import torch
from reader_rows import ROOT, Group, Row
from safetensors.torch import save_file
from torch import Tensor
from torch.nn import functional
from transformers import AutoModelForQuestionAnswering, AutoTokenizer

BASE = "deepset/tinyroberta-squad2"
REVISION = "12b287c9df677e28b07f0a023850dba68c997dbf"
ADAPTER = ROOT / "crates/truespan-model/assets/reader.safetensors"
GOLDEN = ROOT / "tests/fixtures/reader/golden.json"
RANK, STEP_TOKENS, MOST_TOKENS, THREADS = 32, 2000, 384, 2
# B starts at zero, and has further to go than A (Hayou et al. 2024).
RATES = {"A": 3e-4, "B": 9e-4, "head": 1e-4}
WARM_UP_STEPS = 40
# Most of a question's passages lack its answer. At full weight they would teach silence.
NEGATIVE_WEIGHT = 0.5
# As in harden's recipe.
TEACHER_WEIGHT, TEMPERATURE, NULL_LEAD_WEIGHT, STATES_WEIGHT = 0.7, 2.0, 0.05, 10.0


@dataclass
class Stage:
    steps: int
    # Its part of RATES, and the part of its steps over which they fall to zero.
    pace: float
    cooling: float
    # Each stream's part of the tokens, in percent.
    shares: dict[str, int]


STAGES = [
    Stage(1400, 1.0, 0.5, {"siblings": 47, "editions": 6, "harden": 26, "near misses": 15, "time": 6}),
    # The first stage costs skill on other text. This one wins some back, with more from the teacher.
    Stage(
        440,
        0.6,
        0.8,
        {"siblings": 7, "reworded": 23, "editions": 3, "harden": 39}
        | {"near misses": 6, "hard near misses": 9, "informal": 10, "time": 3},
    ),
]


@dataclass
class Window:
    ids: list[int]
    # The places that can start or end an answer. The first is no answer, and the rest are the passage.
    choices: list[int]
    # The first and the last token of the answer, as indices into `choices`.
    answer: tuple[int, int]
    added: set[int]
    guide: str


def windows(tokenizer: Any, group: Group) -> list[Window]:
    """A row that does not fit in one window is cut at its end, or left out if that would lose its answer."""

    def window(row: Row) -> Window | None:
        encoded = tokenizer(
            row.question,
            row.passage,
            truncation="only_second",
            max_length=MOST_TOKENS,
            return_offsets_mapping=True,
        )
        passage = [at for at, part in enumerate(encoded.sequence_ids()) if part == 1]
        offsets = encoded["offset_mapping"]

        def tokens(span: tuple[int, int] | None) -> list[int]:
            return [at for at in passage if span and offsets[at][0] < span[1] and span[0] < offsets[at][1]]

        answer, choices = tokens(row.answer), [0, *passage]
        if not passage or (row.answer and (not answer or offsets[answer[-1]][1] < row.answer[1])):
            return None
        ends = (choices.index(answer[0]), choices.index(answer[-1])) if answer else (0, 0)
        added = set(tokens(row.added))
        guide = "Label" if len(added) == len(passage) or added & set(answer) else row.guide
        return Window(encoded["input_ids"], choices, ends, added, guide)

    return [own for row in group if (own := window(row))]


class FrozenLinear(torch.autograd.Function):  # type: ignore[misc]
    """With the weights kept both ways round, each direction takes the layout that multiplies faster."""

    @staticmethod
    def forward(context: Any, states: Tensor, weight: Tensor, turned: Tensor, bias: Tensor) -> Tensor:
        context.weight = weight
        return torch.addmm(bias, states, turned)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None, None, None]:
        return gradient @ context.weight, None, None, None


class Reader:
    """RoBERTa with LoRA (Hu et al. 2021) on every linear layer. Sequences lie end to end, with no padding."""

    def __init__(self) -> None:
        self.model = AutoModelForQuestionAnswering.from_pretrained(BASE, revision=REVISION)
        self.model.eval().requires_grad_(False)
        layers = self.model.roberta.encoder.named_modules(prefix="encoder")
        self.names = {layer: name for name, layer in layers if isinstance(layer, torch.nn.Linear)}
        self.turned = {layer: layer.weight.T.contiguous() for layer in self.names}
        self.weights = {"qa_outputs.weight": self.model.qa_outputs.weight.clone()}
        for layer, name in self.names.items():
            self.weights[f"{name}.lora_A.weight"] = (
                torch.randn(RANK, layer.in_features) / layer.in_features**0.5
            )
            self.weights[f"{name}.lora_B.weight"] = torch.zeros(layer.out_features, RANK)
        for weight in self.weights.values():
            weight.requires_grad_()

    def read(self, sequences: list[list[int]], is_adapted: bool) -> list[tuple[Tensor, Tensor]]:
        """For each sequence, its last layer `[tokens, width]` and its logits `[tokens, 2]`."""

        def linear(layer: torch.nn.Linear, states: Tensor) -> Tensor:
            result: Tensor = FrozenLinear.apply(states, layer.weight, self.turned[layer], layer.bias)
            if not is_adapted:
                return result
            a, b = (self.weights[f"{self.names[layer]}.lora_{half}.weight"] for half in "AB")
            return result.addmm_(states @ a.T, b.T)

        roberta, lengths = self.model.roberta, [len(ids) for ids in sequences]
        states = torch.cat([roberta.embeddings(torch.tensor([ids]))[0] for ids in sequences])
        for layer in roberta.encoder.layer:
            own, heads = layer.attention.self, (1, len(states), self.model.config.num_attention_heads, -1)
            parts = [
                linear(part, states).view(heads).transpose(1, 2) for part in [own.query, own.key, own.value]
            ]
            each = zip(*(part.split(lengths, 2) for part in parts), strict=True)
            mixed = torch.cat(
                [functional.scaled_dot_product_attention(*one).transpose(1, 2) for one in each], 1
            )
            attended = linear(layer.attention.output.dense, mixed.reshape(states.shape))
            states = layer.attention.output.LayerNorm(attended + states)
            inner = functional.gelu(linear(layer.intermediate.dense, states))
            states = layer.output.LayerNorm(linear(layer.output.dense, inner) + states)
        head = self.weights["qa_outputs.weight"] if is_adapted else self.model.qa_outputs.weight
        logits = functional.linear(states, head, self.model.qa_outputs.bias)
        return list(zip(states.split(lengths), logits.split(lengths), strict=True))

    def save(self, adapter: Path) -> None:
        """Writes the adapter in f16, and merges just that into the model."""
        stored = {name: weight.detach().half() for name, weight in self.weights.items()}
        save_file(stored, adapter)
        self.model.qa_outputs.weight.copy_(stored["qa_outputs.weight"])
        for layer, name in self.names.items():
            layer.weight += stored[f"{name}.lora_B.weight"].float() @ stored[f"{name}.lora_A.weight"].float()


def cross_entropy(logits: Tensor, answer: tuple[int, int]) -> Tensor:
    return functional.cross_entropy(logits.T, torch.tensor(answer))


def together(group: list[Window], logits: list[Tensor]) -> Tensor:
    """One softmax over all of a question's passages (Clark and Gardner 2018). As in service, no answer has
    the lowest of the passages' scores for it."""
    null = min((own[:1] for own in logits), key=lambda own: own.sum().item())
    return cross_entropy(torch.cat([null, *(own[1:] for own in logits)]), group[0].answer)


def taught(window: Window, student: tuple[Tensor, Tensor], teacher: tuple[Tensor, Tensor]) -> Tensor | None:
    """The distance from what the original does without the added text, unless the label shows it wrong."""
    kept = [at for at in range(len(window.ids)) if at not in window.added]
    passage = [at for at in window.choices[1:] if at not in window.added]
    scores = teacher[1][[kept.index(at) for at in passage]]
    best, (first, last) = scores.max(0), (window.choices[end] for end in window.answer)
    start, end = (passage[at] for at in best.indices) if best.values.sum() > teacher[1][0].sum() else (0, 0)
    if window.guide == "Both" and not (start <= last and first <= end and start <= end):
        return None
    own = student[1][window.choices[1:]]
    shares = (own / TEMPERATURE).log_softmax(0)[[window.choices.index(at) - 1 for at in passage]]
    target = (scores / TEMPERATURE).log_softmax(0)
    divergence = (target.exp() * (target - shares)).sum(0).mean() * TEMPERATURE**2
    lead = functional.mse_loss(student[1][0] - own.logsumexp(0), teacher[1][0] - scores.logsumexp(0))
    states = functional.mse_loss(student[0][kept], teacher[0])
    return divergence + NULL_LEAD_WEIGHT * lead + STATES_WEIGHT * states


Batch = list[tuple[str, list[Window]]]


def gradients(reader: Reader, batch: Batch) -> tuple[tuple[Tensor, ...], list[float]]:
    """Those of the sum of the groups' losses, and each of the losses."""
    every = [window for _, group in batch for window in group]
    guided = [own for own in every if own.guide != "Label"]
    clean = [[token for at, token in enumerate(own.ids) if at not in own.added] for own in guided]
    with torch.no_grad():
        teachers = iter(reader.read(clean, is_adapted=False) if clean else [])
    students, losses = iter(reader.read([own.ids for own in every], is_adapted=True)), []
    for _, group in batch:
        outputs = [next(students) for _ in group]
        logits = [output[1][window.choices] for window, output in zip(group, outputs, strict=True)]
        alone = [cross_entropy(own, window.answer) for window, own in zip(group, logits, strict=True)]
        if len(group) > 1:
            weights = [1.0 if window.answer != (0, 0) else NEGATIVE_WEIGHT for window in group]
            weighted = sum(weight * loss for weight, loss in zip(weights, alone, strict=True))
            losses.append(weighted + together(group, logits))
        elif group[0].guide != "Label" and (far := taught(group[0], outputs[0], next(teachers))) is not None:
            share = 1.0 if group[0].guide == "Teacher" else TEACHER_WEIGHT
            losses.append(share * far + (1 - share) * alone[0])
        else:
            losses.append(alone[0])
    found = torch.autograd.grad(torch.stack(losses).sum(), list(reader.weights.values()))
    return found, [loss.item() for loss in losses]


def schedule(streams: dict[str, Iterator[Group]], tokenizer: Any) -> Iterator[tuple[float, list[Batch]]]:
    """Each step's part of RATES, and its groups."""
    for stage in STAGES:
        for step, parts in zip(range(stage.steps), batches(streams, stage.shares, tokenizer), strict=False):
            cooled = (stage.steps - step) / (stage.cooling * stage.steps)
            yield stage.pace * min((step + 1) / WARM_UP_STEPS, 1, cooled), parts


def batches(
    streams: dict[str, Iterator[Group]], shares: dict[str, int], tokenizer: Any
) -> Iterator[list[Batch]]:
    """A step's groups, in one part for each thread."""
    drawn = dict.fromkeys(shares, 0)
    while True:
        step: list[tuple[float, str, list[Window]]] = []
        limit = sum(drawn.values()) + STEP_TOKENS
        while sum(drawn.values()) < limit:
            name = min(drawn, key=lambda name: drawn[name] / shares[name])
            if group := windows(tokenizer, next(streams[name])):
                tokens = sum(len(window.ids) for window in group)
                drawn[name] += tokens
                step.append((tokens * (1.0 if group[0].guide == "Label" else 1.45), name, group))
        parts: list[Batch] = [[] for _ in range(THREADS)]
        costs = [0.0] * THREADS
        for cost, name, group in sorted(step, key=lambda own: -own[0]):
            least = costs.index(min(costs))
            parts[least].append((name, group))
            costs[least] += cost
        yield parts


def train(reader: Reader, steps: Iterator[tuple[float, list[Batch]]], checkpoint: Path) -> None:
    kinds = {name: name.partition("lora_")[2][:1] or "head" for name in reader.weights}
    groups = [{"params": [reader.weights[name] for name in kinds if kinds[name] == kind]} for kind in RATES]
    optimiser, done = torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=0.0), 0
    if checkpoint.exists():
        done, weights, state = torch.load(checkpoint)
        optimiser.load_state_dict(state)
        for name, weight in reader.weights.items():
            weight.data.copy_(weights[name])
    pool, recent, started = ThreadPoolExecutor(THREADS), defaultdict(list), time.monotonic()
    count = sum(stage.steps for stage in STAGES)
    for step, (pace, parts) in enumerate(steps, 1):
        if step <= done:
            continue
        results = list(pool.map(lambda part: gradients(reader, part), parts))
        for weight, *found in zip(reader.weights.values(), *(own for own, _ in results), strict=True):
            weight.grad = sum(found) / sum(map(len, parts))
        torch.nn.utils.clip_grad_norm_(reader.weights.values(), 1.0)
        for group, rate in zip(optimiser.param_groups, RATES.values(), strict=True):
            group["lr"] = pace * rate
        optimiser.step()
        for part, (_, losses) in zip(parts, results, strict=True):
            for (name, _), loss in zip(part, losses, strict=True):
                recent[name].append(loss)
        if step % 25 == 0 or step == count:
            means = ", ".join(f"{name} {sum(own) / len(own):.2f}" for name, own in sorted(recent.items()))
            print(f"step {step} of {count}, {time.monotonic() - started:.0f} s: {means}", flush=True)
            recent.clear()
            torch.save((step, reader.weights, optimiser.state_dict()), checkpoint.with_suffix(".new"))
            checkpoint.with_suffix(".new").replace(checkpoint)


def write_golden(model: Any, tokenizer: Any) -> None:
    """The logits that transformers gives with the merged weights."""
    question = "How much is the joining fee at Heron Lake?"
    golden = []
    for club in ["Heron Lake", "Foundry Street"]:
        passage = f"{club} club\n\nFees\n\nA locker is $6 a month. New members pay $45 to join."
        encoded = tokenizer(question, passage, return_tensors="pt")
        output = model(**encoded)
        first, last = (encoded.char_to_token(0, passage.index("$45") + at, 1) for at in [0, 2])
        null = output.start_logits[0, 0] + output.end_logits[0, 0]
        span = output.start_logits[0, first] + output.end_logits[0, last]
        golden.append({"question": question, "passage": passage, "$45": span.item(), "null": null.item()})
    GOLDEN.parent.mkdir(exist_ok=True)
    GOLDEN.write_text(json.dumps(golden, indent=1) + "\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("timeqa", type=Path)
    parser.add_argument("squad", type=Path, nargs="+")
    parser.add_argument("--run", type=Path, required=True, help="the folder for the checkpoint")
    parser.add_argument(
        "--programs", type=Path, help="a folder with truespan and examples/, in place of a build"
    )
    arguments = parser.parse_args()
    if not arguments.programs:
        build = ["cargo", "build", "--profile=quick", "--workspace", "--bin=truespan", "--examples"]
        subprocess.run(build, check=True, cwd=ROOT)
    programs = arguments.programs or ROOT / "target/quick"
    arguments.run.mkdir(parents=True, exist_ok=True)
    torch.manual_seed(0)
    torch.set_num_threads(1)
    folders = reader_rows.training_folders(reader_rows.CORPUS, programs)
    reworded = reader_rows.training_folders(reader_rows.WRITTEN / "reworded", programs)
    streams = {
        "siblings": reader_rows.sibling_groups(folders, Random(0)),
        "editions": reader_rows.edition_groups(folders, Random(4)),
        "harden": reader_rows.harden_groups(programs, arguments.squad, Random(1)),
        "near misses": reader_rows.near_miss_groups(
            [reader_rows.FURTHER_KINDS, reader_rows.HARDENS_KINDS], Random(2)
        ),
        "hard near misses": reader_rows.near_miss_groups(
            [reader_rows.WRITTEN / "hard-kinds.jsonl"], Random(5)
        ),
        "reworded": reader_rows.sibling_groups(reworded, Random(6)),
        "informal": reader_rows.informal_groups(Random(7)),
        "time": reader_rows.time_groups(arguments.timeqa, Random(3)),
    }
    reader, tokenizer = Reader(), AutoTokenizer.from_pretrained(BASE, revision=REVISION)
    train(reader, schedule(streams, tokenizer), arguments.run / "checkpoint.pt")
    reader.save(ADAPTER)
    write_golden(reader.model, tokenizer)


if __name__ == "__main__":
    main()
