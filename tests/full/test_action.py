"""The steps of action.yml, with the real curl and gh, against a mock of GitHub on loopback."""

import hashlib
import io
import json
import os
import re
import subprocess
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
import yaml
from conftest import BINARY, ROOT

STEPS = yaml.safe_load((ROOT / "action.yml").read_text())["runs"]["steps"]
ARCHIVE = "truespan-Linux-X64.tar.gz"


class GitHub(BaseHTTPRequestHandler):
    """A release's files, and a pull request's comments at one a page."""

    def reply(self, status, body, link=None):
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        if link:
            self.send_header("Link", f'<{link}>; rel="next"')
        self.end_headers()
        self.wfile.write(body if isinstance(body, bytes) else json.dumps(body).encode())

    def do_GET(self):
        if self.path.startswith("/comments"):
            page = int((re.findall(r"\bpage=(\d+)", self.path) or [1])[0])
            more = page < len(self.server.comments) and f"{self.server.url}/comments?page={page + 1}"
            self.reply(200, self.server.comments[page - 1 : page], more)
        else:
            self.reply(200 if self.path in self.server.files else 404, self.server.files.get(self.path, {}))

    def sent_body(self):
        return json.loads(self.rfile.read(int(self.headers["Content-Length"])))["body"]

    def do_POST(self):
        url = f"{self.server.url}/comment/{len(self.server.comments)}"
        self.server.comments.append({"url": url, "user": {"type": "Bot"}, "body": self.sent_body()})
        self.reply(201, {})

    def do_PATCH(self):
        self.server.comments[int(self.path.split("/")[-1])]["body"] = self.sent_body()
        self.reply(200, {})


@pytest.fixture
def github():
    program, packed = f'#!/bin/sh\nexec {BINARY} "$@"\n'.encode(), io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        member = tarfile.TarInfo("truespan")
        member.size, member.mode = len(program), 0o755
        archive.addfile(member, io.BytesIO(program))
    version = subprocess.check_output([BINARY, "--version"], text=True).split()[1]
    path = f"/owner/truespan/releases/download/v{version}/{ARCHIVE}"
    digest = hashlib.sha256(packed.getvalue()).hexdigest()
    with HTTPServer(("127.0.0.1", 0), GitHub) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.files = {path: packed.getvalue(), f"{path}.sha256": f"{digest} *{ARCHIVE}\n".encode()}
        server.comments = [{"url": "", "user": {"type": "User"}, "body": "Looks good"}]
        threading.Thread(target=server.serve_forever).start()
        yield server
        server.shutdown()


def run_action(github, folder, arguments="", out="report"):
    """Runs the steps as a runner would, and gives the first exit code that is not 0."""
    files = {name: folder / name for name in ["GITHUB_PATH", "GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY"]}
    for file in files.values():
        file.write_text("")
    runner = {"RUNNER_OS": "Linux", "RUNNER_ARCH": "X64", "RUNNER_TEMP": folder / "temp", "CI": "true"}
    runner |= {"GITHUB_SERVER_URL": github.url, "GITHUB_ACTION_PATH": ROOT, "HOME": folder, **files}
    code = 0
    for step in STEPS:
        if code and "if" not in step:
            continue
        values = {"REPOSITORY": "owner/truespan", "VERSION": "", "ARGUMENTS": arguments, "OUT": out}
        values |= {"AUDIT_NAME": out, "GH_TOKEN": "none", "COMMENTS_URL": f"{github.url}/comments"}
        values["EXIT_CODE"] = files["GITHUB_OUTPUT"].read_text().strip().removeprefix("exit-code=")
        path = ":".join([*files["GITHUB_PATH"].read_text().split(), os.environ["PATH"]])
        environment = runner | {"PATH": path} | {name: values[name] for name in step["env"]}
        done = subprocess.run(["bash", "-eo", "pipefail", "-c", step["run"]], cwd=folder, env=environment)
        code = code or done.returncode
    return code


@pytest.fixture
def folder(tmp_path):
    data, model = ROOT / "crates/truespan-data/assets/sample.json", ROOT / "tests/fixtures/models/bert"
    (tmp_path / "truespan.toml").write_text(f"data = '{data}'\nmodel = '{model}'\nattacks = 'typo'\n")
    return tmp_path


def test_each_audit_keeps_one_comment_up_to_date(github, folder):
    assert run_action(github, folder) == 0
    assert run_action(github, folder, "--limit 30\n--fail-under orig_correct=100") == 1
    _, ours = github.comments
    assert (folder / "report/report.md").read_text() in ours["body"]
    assert ours["body"] == (folder / "GITHUB_STEP_SUMMARY").read_text()

    assert run_action(github, folder, "$(touch${IFS}run)") == 2
    assert "did not finish" in ours["body"] and not (folder / "run").exists()
    assert run_action(github, folder, out="other") == 0
    assert len(github.comments) == 3 and "did not finish" in ours["body"]


def test_a_damaged_archive_is_not_run(github, folder):
    github.files[min(github.files)] += b"more"
    assert run_action(github, folder) == 3
    assert not (folder / "report").exists() and "did not finish" in github.comments[1]["body"]


def test_a_folder_with_nothing_to_audit_does_not_pass(github, tmp_path):
    assert run_action(github, tmp_path) == 2
