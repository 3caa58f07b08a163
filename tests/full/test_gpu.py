"""The GPU path on whatever adapter there is: Mesa's will do. scripts/test-gpu builds it and runs these."""

import json
import os
import subprocess

import pytest
from test_training import MODELS, PASSAGE, QUESTION, ROOT, null_odds, train

pytestmark = pytest.mark.gpu

WORD_RECIPE = "[model]\ndropout = 0.0\n[run]\nsteps = 1\nbatch_size = 2\nevaluations = 0\n"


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
