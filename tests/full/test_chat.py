"""A real chat model behind a real server, on loopback."""

import json
import socket
import subprocess
import sys
import time
import urllib.request
from pathlib import Path
from xml.etree import ElementTree

import pytest
from huggingface_hub import snapshot_download
from truespan import audit


@pytest.fixture(scope="module")
def chat():
    """The name of the model, and the URL of its server."""
    folder = snapshot_download(
        "HuggingFaceTB/SmolLM2-135M-Instruct",
        allow_patterns=["*.json", "*.safetensors"],
        ignore_patterns="*/*",
    )
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    command = [
        Path(sys.executable).with_name("transformers"),
        "serve",
        "--host",
        "127.0.0.1",
        "--port",
        str(port),
        "--device",
        "cpu",
        "--dtype",
        "float32",
    ]
    server = subprocess.Popen(command)
    try:
        while server.poll() is None:
            try:
                urllib.request.urlopen(f"http://127.0.0.1:{port}/health").close()
                break
            except OSError:
                time.sleep(0.5)
        yield f"openai:{folder}", f"http://127.0.0.1:{port}/v1"
    finally:
        server.kill()
        server.wait()


def test_a_real_chat_model_is_audited_and_compared_with_its_stored_audit(chat, truespan, tmp_path):
    model, url = chat
    rows = [
        {
            "question": f"When did {who} build the mill?",
            "context": f"{who} built the mill in {year}.",
            "answer": year,
        }
        for who, year in [("Oster", "1874"), ("Harlow", "1902")]
    ]
    (tmp_path / "mills.json").write_text(json.dumps(rows))
    flags = [
        "--attacks",
        "nearmiss",
        "--variants",
        "1",
        "--max-reply-tokens",
        "16",
        "--concurrency",
        "1",
        "--timeout",
        "300",
    ]
    [result] = truespan("audit", "mills.json", "--model", model, "--base-url", url, *flags)["results"]
    assert (result["failed"], result["attacked"], result["noise"]["questions"]) == (0, 2, 2)
    assert result["deployed"]["orig_correct"] >= 50 and "forced" not in result
    assert ElementTree.parse(tmp_path / "report/junit.xml").find("testsuite/testcase/skipped") is not None

    options = {"base_url": url, "max_reply_tokens": 16, "concurrency": 1, "attacks": "none", "repeats": 0}
    assert audit(rows, model, dry_run=True, **options)["estimates"][0]["requests"] == 2
    [again] = audit(rows, model, baseline=tmp_path / "report", **options)["results"]
    assert again["baseline"]["deployed"]["orig_correct"] == result["deployed"]["orig_correct"]
