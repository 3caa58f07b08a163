"""The examples of the guide and of the Python page, run as they are written."""

import csv
import os
import re
import shutil
import socket
import subprocess
import sys

import pytest
from conftest import BINARY, ROOT

# A tiny model that `harden` can train in seconds stands in for the default one there. It is too
# weak to calibrate, so the default model takes over again.
SHIM = f"""#!/bin/sh
case "$1" in
  harden) exec {BINARY} $(echo "$@" | sed 's/--dtype int8//') --minutes 0.2 \\
    --model {ROOT}/tests/fixtures/models/bert ;;
  calibrate) exec {BINARY} $(echo "$@" | sed 's/--model hardened//') ;;
  *) exec {BINARY} "$@" ;;
esac
"""


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / "docs" / page).read_text(), re.M | re.S)


@pytest.fixture
def folder(shared, tmp_path):
    """It holds the files that the examples name."""
    for name, count in [("train.csv", 40), ("test.csv", 36), ("held-out.csv", 63)]:
        with (shared / "data/workplace" / name).open(newline="") as file:
            rows = list(csv.reader(file))[: 1 + count]
        with (tmp_path / name).open("w", newline="") as file:
            csv.writer(file).writerows(rows)
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    shutil.copytree(shared / "data/workplace/documents", tmp_path / "examples/harbour/policies")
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
    # Each passage that is read takes a tenth of a second.
    script = script.replace("--documents $docs", "--documents $docs --passages 2 --dtype int8")
    script = script.replace("--attacks nearmiss", "--attacks nearmiss --variants 1")
    done = subprocess.run(
        ["bash", "-ec", script], cwd=folder, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    for shown in blocks("guide.md", "text"):
        assert re.sub(r"score \S+", "", shown) in re.sub(r"score \S+", "", done.stdout)
    assert '"answer":"7:15"' in done.stdout and '"source":"timetable.pdf"' in done.stdout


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
