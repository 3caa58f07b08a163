"""The manual's walks and the Python page's examples, run as they are printed, and its links."""

import csv
import os
import re
import shutil
import socket
import subprocess
import sys

import pytest
from conftest import BINARY, ROOT


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / "docs" / page).read_text(), re.M | re.S)


def outline(text):
    """Its lines without their figures, which differ a little between CPUs."""
    return [" ".join(re.sub(r"[\d.]+", "0", line).split()) for line in text.splitlines() if line.strip(". ")]


def run_page(page, folder):
    """Runs a page's commands in one shell, beside a copy of the examples, and gives what they print."""
    shutil.copytree(ROOT / "examples", folder / "examples")
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = str(probe.getsockname()[1])
    environment = os.environ | {"PATH": f"{BINARY.parent}:{os.environ['PATH']}", "TRUESPAN_CACHE": folder}
    commands = "".join(blocks(page, "sh")).replace("8080", port)
    script = "trap 'jobs -p | xargs -r kill || true' EXIT\n" + commands
    done = subprocess.run(
        ["bash", "-ec", script], cwd=folder, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("exit code 1") == script.count('|| echo "exit code $?"')
    return done.stdout


# What each walk prints on any CPU, to the digit.
WALKS = {
    "check-my-documents.md": ["Contradiction d80853d60c3b", "The scan found no contradiction"],
    "audit-my-service.md": ["Answer:   25 days\nSources:  leeds.md"],
    "ship-a-reader.md": [
        "handbook/leeds.md:15",
        "receive [25 days] of",
        '"answer":"25 days"',
        '"source":"leeds.md"',
    ],
}


@pytest.mark.parametrize("walk", WALKS)
def test_a_walk_runs_and_prints_what_it_shows(walk, tmp_path):
    output = run_page(walk, tmp_path)
    for exact in WALKS[walk]:
        assert exact in output
    printed = "\n".join(outline(output))
    for shown in blocks(walk, "text"):
        lines = outline(shown.replace(", ...}]", ""))
        # A grade's words and the most telling failure can turn on one question.
        assert 2 * sum(line in printed for line in lines) >= len(lines), (shown, output)
        assert all(line in printed for line in lines if line.startswith("Gate orig_correct"))


def test_every_link_of_the_manual_leads_to_a_page_and_a_heading():
    broken = []
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.S)
        for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose):
            name, _, anchor = link.partition("#")
            target = page.parent / name if name else page
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M) if anchor and target.exists() else []
            anchors = [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
            if not target.exists() or (anchor and anchor not in anchors):
                broken.append((page.name, link))
    assert broken == []


def test_the_python_examples_run(shared, tmp_path):
    with (shared / "data/workplace/test.csv").open(newline="") as file:
        few = list(csv.reader(file))[:7]
    with (tmp_path / "test.csv").open("w", newline="") as file:
        csv.writer(file).writerows(few)
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    script = "".join(blocks("python.md", "python"))
    (tmp_path / "examples.py").write_text(f"if __name__ == '__main__':\n    exec({script!r}, globals())\n")
    done = subprocess.run([sys.executable, "examples.py"], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "Rotterdam" in done.stdout and (tmp_path / "report/report.html").exists()


def test_the_reference_names_every_command():
    listing = subprocess.run([BINARY, "--help"], capture_output=True, text=True).stdout
    commands = set(re.findall(r"^  (\w+) ", listing.split("Commands:")[1].split("\n\n")[0], re.M)) - {"help"}
    assert (
        set(re.findall(r"^\| `(\w+)", (ROOT / "docs/commands.md").read_text(), re.M)) >= commands > {"serve"}
    )
