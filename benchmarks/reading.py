"""Compares what truespan reads of each file in a folder with another converter's Markdown of it.

    python benchmarks/reading.py FOLDER [--truespan PATH] [--verbose]

FOLDER/expected/NAME.md is the other reading of FOLDER/NAME, as in docling's test files. A file differs
if truespan lacks over 2% of those words or any of the numbers, or if a table's cell is not read in one line
with the first cell of its row. The other converter errs too, so read the files that differ before you
count them as misread.
"""

import argparse
import html
import json
import re
import subprocess
import unicodedata
from pathlib import Path

MOST_MISSING = 0.02
# Markdown's own marks, and what the other converter adds to the text.
NOT_SHOWN = re.compile(r"<!--.*?-->|\]\([^)]*\)|^\s*(?:- )?(?:\d+\.)+ |\\[a-zA-Z]+|~~.*?~~", re.MULTILINE)


def words(text: str) -> list[str]:
    return re.findall(r"[^\W\d_]+|\d+", unicodedata.normalize("NFKC", html.unescape(text)).casefold())


def parted_cells(expected: str, sentences: list[set[str]]) -> list[str]:
    parted = []
    for row in re.findall(r"^\|(.*)\|$", expected, re.MULTILINE):
        first, *others = [cell.strip() for cell in row.split("|")]
        for cell in others:
            both = set(words(first) + words(cell))
            if not any(both <= sentence for sentence in sentences):
                parted.append(f"{first} | {cell}")
    return parted


def differences(expected: str, passages: list[str]) -> dict[str, list[str]]:
    expected = NOT_SHOWN.sub(" ", expected)
    sentences = [set(words(line)) for passage in passages for line in passage.splitlines()]
    ours, theirs = set().union(*sentences), words(expected)
    missing = [word for word in theirs if word not in ours]
    found = {
        "words": missing if len(missing) > MOST_MISSING * len(theirs) else [],
        "numbers": [word for word in missing if word.isdigit()],
        "cells": parted_cells(expected, sentences),
    }
    return {kind: own for kind, own in found.items() if own}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--truespan", default="target/release/truespan")
    parser.add_argument("--verbose", action="store_true", help="list what differs")
    arguments = parser.parse_args()
    counts = dict.fromkeys(["agrees", "warned", "differs", "has no other reading"], 0)
    for path in sorted(own for own in arguments.folder.iterdir() if own.is_file()):
        run = subprocess.run(
            [arguments.truespan, "index", "--show", "--json", path], capture_output=True, text=True
        )
        passages = [own["text"] for own in json.loads(run.stdout)["passages"]] if run.stdout else []
        expected = arguments.folder / "expected" / f"{path.name}.md"
        found = differences(expected.read_text(), passages) if expected.exists() else {}
        if "warning:" in run.stderr or "error:" in run.stderr:
            outcome = "warned"
        else:
            outcome = "differs" if found else "agrees" if expected.exists() else "has no other reading"
        counts[outcome] += 1
        if outcome != "agrees":
            print(f"{path.name}: {outcome}", *(f"{len(own)} {kind}" for kind, own in found.items()), sep=", ")
        if arguments.verbose:
            print(*(f"    {kind}: {own[:12]}\n" for kind, own in found.items()), run.stderr, sep="", end="")
    print(", ".join(f"{outcome}: {count}" for outcome, count in counts.items()))


if __name__ == "__main__":
    main()
