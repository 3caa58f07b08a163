"""One training step of the default model: truespan and PyTorch in turns, on rows of one length."""

import json
import statistics
import tempfile
import time
from pathlib import Path
from typing import Any

import torch
import transformers
from measure import BINARY, CORES, DEFAULT_MODEL, describe_cpu, run, spread

ROWS, TOKENS, STEPS, TURNS = 4, 192, 3, 3
QUESTION = "What is in the old mill?"
RECIPE = f"[run]\nsteps = {STEPS + 1}\nbatch_size = {ROWS}\nevaluations = 0\n"


def passages(tokenizer: Any) -> list[str]:
    """Each fills TOKENS exactly, so that PyTorch pays for no padding."""
    found = []
    for number in range(40):
        passage = f"Room {number} has grain"
        while len(tokenizer(QUESTION, passage)["input_ids"]) < TOKENS:
            passage += " and"
        found.append(passage)
    return found


def ours(folder: Path) -> float:
    out = folder / "out"
    run(BINARY, "train", folder / "recipe.toml", "--data", folder / "rows.json", "--out", out, "--overwrite")
    log = [json.loads(line) for line in (out / "training/metrics.jsonl").read_text().splitlines()]
    assert all(line["tokens"] == ROWS * TOKENS for line in log)
    return float(log[-1]["seconds"] - log[0]["seconds"]) / STEPS


def theirs(model: Any, optimiser: Any, batch: Any) -> float:
    ends = []
    labels = dict.fromkeys(["start_positions", "end_positions"], torch.full([ROWS], 13))
    for _ in range(STEPS + 1):
        model(**batch, **labels).loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimiser.step()
        optimiser.zero_grad()
        ends.append(time.perf_counter())
    return (ends[-1] - ends[0]) / STEPS


def main() -> None:
    torch.set_num_threads(CORES)
    tokenizer = transformers.AutoTokenizer.from_pretrained(DEFAULT_MODEL)
    model = transformers.AutoModelForQuestionAnswering.from_pretrained(DEFAULT_MODEL).train()
    optimiser = torch.optim.AdamW(model.parameters(), 3e-5, fused=True)
    texts = passages(tokenizer)
    batch = tokenizer([QUESTION] * ROWS, texts[:ROWS], return_tensors="pt")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "recipe.toml").write_text(RECIPE)
        rows = [{"question": QUESTION, "context": text, "answer": "grain"} for text in texts]
        (folder / "rows.json").write_text(json.dumps(rows))
        turns = [(ours(folder), theirs(model, optimiser, batch)) for _ in range(TURNS)]
    truespan, pytorch = zip(*turns, strict=True)
    print(f"{describe_cpu()}; seconds for a step of {ROWS} x {TOKENS} tokens")
    print(f"truespan: {spread(truespan)}\nPyTorch {torch.__version__}: {spread(pytorch)}")
    print(f"truespan takes {statistics.median(truespan) / statistics.median(pytorch):.2f} times as long")


if __name__ == "__main__":
    main()
