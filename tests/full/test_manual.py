"""The examples of the guide and of the Python page, run as they are written."""

import csv
import gzip
import json
import os
import re
import socket
import subprocess
import sys

import pytest
from conftest import BINARY, ROOT

# A tiny model that `harden` can train in seconds stands in for the default one there. It is too
# weak to calibrate, so the default model takes over again.
SHIM = f"""#!/bin/sh
case "$1" in
  harden) exec {BINARY} "$@" --model {ROOT}/tests/fixtures/models/bert --minutes 0.2 --general none ;;
  calibrate) exec {BINARY} $(echo "$@" | sed 's/--model hardened//') ;;
  *) exec {BINARY} "$@" ;;
esac
"""


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / "docs" / page).read_text(), re.M | re.S)


@pytest.fixture
def folder(shared, tmp_path):
    """It holds the files that the examples name."""
    articles = json.loads(gzip.decompress((shared / "data/squad/cs224n-dev-v2.0.json.gz").read_bytes()))[
        "data"
    ]
    rows = [
        [entry["question"], paragraph["context"], entry["answers"][0]["text"] if entry["answers"] else ""]
        for article in articles
        for paragraph in article["paragraphs"]
        for entry in paragraph["qas"][:: len(paragraph["qas"]) - 1 or 1]
        if len(paragraph["context"]) < 560
    ]
    # A gate needs twenty attacked questions.
    test = [row for row in rows[146:] if row[2]][:30]
    for name, part in [("train.csv", rows[:40]), ("test.csv", test), ("held-out.csv", rows[46:146])]:
        with (tmp_path / name).open("w", newline="") as file:
            csv.writer(file).writerows([["question", "context", "answer"], *part])
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    return tmp_path


def test_the_guide_runs_from_ask_to_serve(folder):
    (folder / "bin").mkdir()
    (folder / "bin/truespan").write_text(SHIM)
    (folder / "bin/truespan").chmod(0o755)
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = str(probe.getsockname()[1])
    environment = os.environ | {"PATH": f"{folder}/bin:{os.environ['PATH']}", "TRUESPAN_CACHE": str(folder)}
    script = "trap 'kill $(jobs -p)' EXIT\n" + "".join(blocks("guide.md", "sh")).replace("8080", port)
    done = subprocess.run(
        ["bash", "-ec", script], cwd=folder, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    for shown in blocks("guide.md", "text"):
        assert re.sub(r"score \S+", "", shown) in re.sub(r"score \S+", "", done.stdout)
    assert '"answer":"1874"' in done.stdout


def test_the_python_examples_run(folder):
    with (folder / "test.csv").open(newline="") as file:
        few = list(csv.reader(file))[:7]
    with (folder / "test.csv").open("w", newline="") as file:
        csv.writer(file).writerows(few)
    script = "".join(blocks("python.md", "python"))
    (folder / "examples.py").write_text(f"if __name__ == '__main__':\n    exec({script!r}, globals())\n")
    done = subprocess.run([sys.executable, "examples.py"], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "Rotterdam" in done.stdout and (folder / "report/report.html").exists()


def test_the_reference_names_every_command():
    listing = subprocess.run([BINARY, "--help"], capture_output=True, text=True).stdout
    commands = set(re.findall(r"^  (\w+) ", listing.split("Commands:")[1].split("\n\n")[0], re.M)) - {"help"}
    assert (
        set(re.findall(r"^\| `(\w+)", (ROOT / "docs/commands.md").read_text(), re.M)) >= commands > {"serve"}
    )
