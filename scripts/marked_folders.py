"""The model-written folders of benchmarks/scan-train with their marks, and the scan's view of them."""

import json
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
CORPUS = ROOT / "benchmarks/scan-train"
MARK = re.compile(r"\{\{([^:{}!]+)(?:!(\d))?::(.*?)\}\}")


@dataclass(frozen=True)
class Mark:
    source: str
    line: int
    value: str
    topic: str
    # Two marks with one tag contradict each other.
    tag: str | None


@dataclass
class Folder:
    path: Path
    marks: list[Mark]

    def mark_of(self, source: str, line: int, value: str) -> Mark | None:
        """The mark of a fact that the scan found. Their values can be cut differently."""
        own = [mark for mark in self.marks if (mark.source, mark.line) == (source, line)]
        near = [mark for mark in own if is_within(mark.value, value) or is_within(value, mark.value)]
        return min(near, key=lambda mark: abs(len(mark.value) - len(value)), default=None)


def is_within(part: str, whole: str) -> bool:
    return re.search(rf"(?<![\w.]){re.escape(part)}(?!\w|\.\d)", whole) is not None


def unmarked(out: Path) -> list[Folder]:
    """Writes each folder to `out` without its marks."""
    folders = []
    for marked in sorted(path for path in CORPUS.iterdir() if path.is_dir()):
        folder = Folder(out / marked.name, [])
        folder.path.mkdir(parents=True, exist_ok=True)
        for file in sorted(marked.iterdir()):
            text, plain = file.read_text(), folder.path / file.name
            for number, line in enumerate(text.splitlines(), 1):
                for topic, tag, value in MARK.findall(line):
                    folder.marks.append(Mark(file.name, number, value, topic, tag or None))
            # A file that is left alone keeps its vectors in the cache.
            if not plain.exists() or plain.read_text() != MARK.sub(r"\3", text):
                plain.write_text(MARK.sub(r"\3", text))
        folders.append(folder)
    return folders


def views(
    program: Path, paths: list[Path], adapter: Path | str = "-", networks: Path | str = "-"
) -> list[Any]:
    """What the example scan_view prints for each of `paths`."""
    output = subprocess.run(
        [program, adapter, networks, *paths], stdout=subprocess.PIPE, text=True, check=True
    )
    return [json.loads(line) for line in output.stdout.splitlines()]
