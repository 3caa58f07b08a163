"""One training step of each kind of model: truespan and PyTorch in turns, on rows of one length."""

import json
import random
import statistics
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
import transformers
from measure import BASE_MODEL, BINARY, CORES, describe_cpu, print_header, print_row, run, spread
from torch.nn import functional
from torch_words import DROPOUT, POOL, VECTOR, WIDTH, Bidaf, Qanet, WithDecoder
from training import read_log

QUESTION = "What is in the old mill?"
TURNS = 3
# Rows, tokens in each, and timed steps.
TRANSFORMER, WORDS = (4, 192, 3), (32, 150, 15)
# PyTorch's side skips no sublayer.
QANET = "[qanet]\nheads = 1\nmodel_blocks = 1\nstochastic_depth = 0"


@dataclass
class Case:
    recipe: str
    passages: list[str]
    steps: int
    model: Any
    loss: Callable[[], Any]


def passages(count: int, tokens: int, length: Callable[[str], int]) -> list[str]:
    """Each has exactly `tokens`, so that PyTorch pays for no padding."""
    found = []
    for number in range(count):
        passage = f"Room {number} has grain"
        found.append(passage + " and" * (tokens - length(passage)))
    return found


def transformer(with_esc: bool) -> Case:
    rows, tokens, steps = TRANSFORMER
    tokenizer = transformers.AutoTokenizer.from_pretrained(BASE_MODEL)
    model = transformers.AutoModelForQuestionAnswering.from_pretrained(BASE_MODEL).train()
    texts = passages(40, tokens, lambda passage: len(tokenizer(QUESTION, passage)["input_ids"]))
    ids = tokenizer([QUESTION] * rows, texts[:rows], return_tensors="pt")["input_ids"]
    labels = dict.fromkeys(["start_positions", "end_positions"], torch.full([rows], 13))
    embeddings, layers, contexts = model.roberta.embeddings, model.roberta.encoder.layer, []
    for layer in layers:
        layer.attention.self.register_forward_hook(lambda _, __, output: contexts.append(output[0]))

    def loss() -> Any:
        contexts.clear()
        if not with_esc:
            return model(ids, **labels).loss
        table, chosen = embeddings.word_embeddings, torch.rand(ids.shape) < 0.1
        with torch.no_grad():
            nearest = (table(ids[chosen]) @ table.weight.T / table.weight.norm(dim=1)).topk(5).indices[:, 1:]
        words = table(ids)
        span = model(inputs_embeds=words, **labels).loss
        # As in truespan, the second pass stops at the deepest sampled layer.
        sampled = random.sample(range(len(layers)), 3)
        hidden = embeddings(inputs_embeds=words.index_put((chosen,), table(nearest).mean(1)))
        for layer in layers[: max(sampled) + 1]:
            hidden = layer(hidden)[0]
        return span + sum(functional.mse_loss(contexts[len(layers) + at], contexts[at]) for at in sampled) / 3

    recipe = f"[run]\nsteps = {steps + 1}\nbatch_size = {rows}\nevaluations = 0\n" + "[esc]\n" * with_esc
    return Case(recipe, texts, steps, model, loss)


def words(encoder_table: str, encoder: Any) -> Case:
    rows, tokens, steps = WORDS
    recipe = f"""
        {encoder_table}
        width = {WIDTH}
        [model]
        dropout = {DROPOUT}
        [words]
        flags = true
        [decoder]
        width = {WIDTH}
        pool = {POOL}
        [run]
        steps = {steps + 1}
        batch_size = {rows}
        pass_tokens = 3200
        evaluations = 0
    """
    model, inputs = (
        WithDecoder(encoder),
        [torch.randn(rows, length + 1, VECTOR + 2) for length in [tokens, 7]],
    )
    texts = passages(20 * rows, tokens, lambda passage: len(passage.split()))
    return Case(recipe, texts, steps, model, lambda: model(*inputs, torch.full([rows], 4)))


def ours(case: Case, folder: Path) -> float:
    rows = [{"question": QUESTION, "context": text, "answer": "grain"} for text in case.passages]
    known = ["room", "has", "grain", "and", "what", "is", "in", "the", "old", "mill"]
    vectors = "".join(
        f"{word} {' '.join(f'{random.random():.3f}' for _ in range(VECTOR))}\n" for word in known
    )
    for name, text in [
        ("recipe.toml", case.recipe),
        ("rows.json", json.dumps(rows)),
        ("vectors.txt", vectors),
    ]:
        (folder / name).write_text(text)
    flags = ["--data", folder / "rows.json", "--out", folder / "out", "--overwrite", "--dtype", "f32"]
    flags += ["--vectors", folder / "vectors.txt"] if "[words]" in case.recipe else []
    run(BINARY, "train", folder / "recipe.toml", *flags)
    log = read_log(folder / "out")
    assert len(log) == case.steps + 1 and len({line["tokens"] for line in log}) == 1
    return float(log[-1]["seconds"] - log[0]["seconds"]) / case.steps


def theirs(case: Case, optimiser: Any) -> float:
    ends = []
    for _ in range(case.steps + 1):
        case.loss().backward()
        torch.nn.utils.clip_grad_norm_(case.model.parameters(), 1.0)
        optimiser.step()
        optimiser.zero_grad()
        ends.append(time.perf_counter())
    return (ends[-1] - ends[0]) / case.steps


def main() -> None:
    torch.set_num_threads(CORES)
    cases: dict[str, Callable[[], Case]] = {
        "BiDAF with the decoder": lambda: words("[bidaf]", Bidaf()),
        "QANet with the decoder": lambda: words(QANET, Qanet()),
        "The base model": lambda: transformer(with_esc=False),
        "The base model with ESC": lambda: transformer(with_esc=True),
    }
    print(f"{describe_cpu()}\n")
    print_header("Seconds a step", "truespan", f"PyTorch {torch.__version__}", "Ratio")
    for name, make in cases.items():
        case = make()
        optimiser = torch.optim.AdamW(case.model.parameters(), 3e-5, fused=True)
        with tempfile.TemporaryDirectory() as folder:
            turns = [(ours(case, Path(folder)), theirs(case, optimiser)) for _ in range(TURNS)]
        truespan, pytorch = zip(*turns, strict=True)
        ratio = statistics.median(truespan) / statistics.median(pytorch)
        print_row(name, spread(truespan, 3), spread(pytorch, 3), f"{ratio:.2f}")


if __name__ == "__main__":
    main()
