"""Trained models in transformers."""

import json
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
MODELS = ROOT / "tests/fixtures/models"
SAMPLE = ROOT / "crates/truespan-data/assets/sample.json"
FAMILIES = ["bert", "roberta", "xlm-roberta", "distilbert", "electra"]
RECIPE = """
[model]
dropout = {dropout}
[distil]
[esc]
[optimiser]
learning_rate = 0.003
epsilon = 1e-4
[run]
steps = 4
batch_size = 2
evaluations = 1
evaluation_questions = 2
"""
QUESTION, PASSAGE = "Who built it?", "Oster built the mill in the old valley."


def train(truespan, tmp_path, family, out, *flags, dropout=0.0):
    (tmp_path / "recipe.toml").write_text(RECIPE.format(dropout=dropout))
    truespan("train", "recipe.toml", "--data", SAMPLE, "--model", MODELS / family, "--out", out, *flags)
    return [
        json.loads(line)
        for line in (tmp_path / f"{out}-run" / "training/metrics.jsonl").read_text().splitlines()
    ]


def null_odds(truespan, tmp_path, model, *flags):
    (tmp_path / "row.json").write_text(json.dumps([{"id": "a", "question": QUESTION, "context": PASSAGE}]))
    flags = ["--out", "p.json", "--null-odds", "odds.json", "--max-answer-len", 1, *flags]
    truespan("predict", "row.json", "--model", model, *flags)
    return json.loads((tmp_path / "odds.json").read_text())["a"]


@pytest.mark.parametrize("family", [*FAMILIES, "deberta-v3", "xlm-pieces"])
def test_transformers_loads_a_trained_model_to_the_same_scores(truespan, tmp_path, family, monkeypatch):
    import transformers

    # transformers 4 scripts DeBERTa's helpers on import, which this PyTorch cannot do.
    monkeypatch.setattr("torch.jit.script", lambda function: function, raising=False)
    train(truespan, tmp_path, family, "out")
    network, loading = transformers.AutoModelForQuestionAnswering.from_pretrained(
        tmp_path / "out", output_loading_info=True
    )
    assert not any(loading.values())
    encoded = transformers.AutoTokenizer.from_pretrained(tmp_path / "out")(
        QUESTION, PASSAGE, return_tensors="pt"
    )
    output = network.eval()(**encoded)
    sums = (output.start_logits + output.end_logits)[0].detach()
    blank = [not PASSAGE[start:end].strip() for start, end in encoded.encodings[0].offsets]
    words = [part == 1 and not empty for part, empty in zip(encoded.sequence_ids(), blank, strict=True)]
    expected = float(sums[0] - sums[words].max())
    assert null_odds(truespan, tmp_path, "out") == pytest.approx(expected, abs=1e-4)
    assert null_odds(truespan, tmp_path, MODELS / family) != pytest.approx(expected, abs=1e-4)
