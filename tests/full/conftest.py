import contextlib
import io
import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from playwright.sync_api import Error, sync_playwright
from pypdf import PdfReader

ROOT = Path(__file__).resolve().parents[2]
TARGET = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target"))
BINARY = TARGET / os.environ.get("TRUESPAN_TEST_PROFILE", "quick") / "truespan"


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

    def start(*arguments, **options):
        command = [BINARY, "serve", *([] if "--port" in arguments else ["--port", "0"]), *map(str, arguments)]
        servers.append(subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **options))
        return next(line.split()[-1] for line in servers[-1].stderr if line.startswith("listening on"))

    start.processes = servers
    yield start
    for server in servers:
        server.kill()
        server.communicate()


def launch(playwright, name, dark):
    if name == "chromium":
        return playwright.chromium.launch(executable_path=shutil.which("chromium"))
    # Firefox as its makers ship it, driven through WebDriver BiDi.
    return playwright.firefox.launch(
        channel="moz-firefox",
        executable_path=shutil.which("firefox") or shutil.which("firefox-esr"),
        firefox_user_prefs={"layout.css.prefers-color-scheme.content-override": 0 if dark else 1},
    )


@pytest.fixture(params=["chromium", "firefox"])
def page(request):
    """A page at a phone's width, dark if the test's name says so. An error in a script fails the test."""
    dark = "dark" in request.node.name
    with sync_playwright() as playwright:
        browser = launch(playwright, request.param, dark)
        scheme = "dark" if dark else "light"
        page = browser.new_context(viewport={"width": 390, "height": 800}, color_scheme=scheme).new_page()
        errors = []
        page.on("pageerror", lambda error: errors.append(error))
        yield page
        browser.close()
        assert errors == []


def fits_the_screen(page):
    return page.evaluate("document.documentElement.scrollWidth <= document.documentElement.clientWidth")


def after_going_back(page, expression):
    """Playwright waits for ever on a page that Firefox brings back from its cache, so this polls."""
    page.evaluate("setTimeout(() => history.back())")
    for _ in range(50):
        page.wait_for_timeout(200)
        with contextlib.suppress(Error):
            if value := page.evaluate(expression):
                return value
    return None


def is_dark(page):
    ink, paper = (
        page.evaluate(f"getComputedStyle(document.body).{side}.match(/\\d+/g).map(Number)")
        for side in ["color", "backgroundColor"]
    )
    return max(paper[:3]) < 60 and min(ink[:3]) > 200


def printed(page):
    """The text of the page as the browser prints it."""
    return " ".join(
        " ".join(sheet.extract_text().split()) for sheet in PdfReader(io.BytesIO(page.pdf())).pages
    )
