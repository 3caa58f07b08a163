import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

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


@pytest.fixture
def serve():
    """Starts a server on a free port of loopback, and gives its URL."""
    servers = []

    def start(*arguments):
        command = [BINARY, "serve", "--port", "0", *map(str, arguments)]
        servers.append(subprocess.Popen(command, stderr=subprocess.PIPE, text=True))
        return next(line.split()[-1] for line in servers[-1].stderr if line.startswith("listening on"))

    yield start
    for server in servers:
        server.kill()
        server.communicate()


@pytest.fixture
def page():
    """A page of Chromium at a phone's width. An error in a script fails the test."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_context(viewport={"width": 360, "height": 800}).new_page()
        errors = []
        page.on("pageerror", lambda error: errors.append(error))
        yield page
        browser.close()
        assert errors == []
