import json
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BINARY = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")) / "quick/truespan"


def pytest_addoption(parser):
    parser.addoption("--all-rows", action="store_true", help="answer all of AddSent, not a fifth of it")


@pytest.fixture(scope="session")
def shared():
    folder = Path(os.environ.get("TRUESPAN_TEST_DATA", ROOT.parent / "shared")).resolve()
    if not (folder / "data").is_dir():
        pytest.fail(f"{folder} has no data folder; set TRUESPAN_TEST_DATA as docs/development.md says")
    return folder


@pytest.fixture
def binary():
    return BINARY


@pytest.fixture
def truespan(tmp_path):
    """Runs a command in the test's folder, and gives the JSON that it prints."""

    def run(*arguments, text="", code=0):
        command = [BINARY, *map(str, arguments), "--json"]
        done = subprocess.run(command, input=text.encode(), capture_output=True, cwd=tmp_path)
        assert done.returncode == code, done.stderr.decode()
        return json.loads(done.stdout)

    return run
