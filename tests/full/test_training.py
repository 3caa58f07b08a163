"""Trained models in transformers, and the GPU path on whatever adapter there is: Mesa's will do."""

import json
import os
import subprocess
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
WORD_RECIPE = "[model]\ndropout = 0.0\n[run]\nsteps = 1\nbatch_size = 2\nevaluations = 0\n"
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


@pytest.mark.parametrize("family", ["bert", "electra", "deberta-v3"])
def test_a_gpu_answers_as_the_cpu_does(truespan, tmp_path, family):
    cpu, gpu = (null_odds(truespan, tmp_path, MODELS / family, "--device", name) for name in ["cpu", "gpu"])
    assert gpu == pytest.approx(cpu, abs=1e-4)


def test_a_gpu_trains_as_the_cpu_does(truespan, tmp_path):
    cpu, gpu = (
        train(truespan, tmp_path, "bert", name, "--device", name, "--dtype=f32") for name in ["cpu", "gpu"]
    )
    for key in ["loss", "gradient_norm"]:
        assert [line[key] for line in gpu] == pytest.approx([line[key] for line in cpu], rel=1e-3)
    assert null_odds(truespan, tmp_path, "gpu") == pytest.approx(
        null_odds(truespan, tmp_path, "cpu"), abs=1e-3
    )

    dropped = train(truespan, tmp_path, "bert", "dropped", "--device", "gpu", dropout=0.1)
    assert dropped[0]["terms"]["context"] > gpu[0]["terms"]["context"]


@pytest.mark.parametrize("design", ["bidaf-dd", "qanet"])
def test_a_gpu_trains_a_word_model_as_the_cpu_does(truespan, tmp_path, design):
    (tmp_path / "recipe.toml").write_text(WORD_RECIPE)
    rows = [{"question": QUESTION, "context": f"{PASSAGE} {at}", "answer": "Oster"} for at in range(10)]
    (tmp_path / "rows.json").write_text(json.dumps(rows))
    steps = []
    for name in ["cpu", "gpu"]:
        flags = ["--model", ROOT / "tests/fixtures/words" / design, "--out", name, "--device", name]
        truespan("train", "recipe.toml", "--data", "rows.json", *flags)
        step = json.loads((tmp_path / f"{name}-run" / "training/metrics.jsonl").read_text())
        steps.append([step["loss"], step["gradient_norm"]])
    assert steps[1] == pytest.approx(steps[0], rel=1e-3)


@pytest.mark.parametrize("device", ["gpu", "gpu:7"])
def test_no_adapter_is_one_clear_error(binary, device):
    # Without Vulkan, wgpu falls back on OpenGL.
    drivers = ["VK_DRIVER_FILES", "VK_ICD_FILENAMES", "__EGL_VENDOR_LIBRARY_FILENAMES"]
    hidden = os.environ | dict.fromkeys(drivers, "/none")
    command = [binary, "ask", QUESTION, "--context", PASSAGE, "--model", MODELS / "bert", "--device", device]
    done = subprocess.run(command, capture_output=True, text=True, env=hidden)
    assert done.returncode == 3
    assert done.stderr.startswith("error: no GPU can be used") and "--device cpu" in done.stderr
