"""Scores a scan's groups against a folder's list of parallel facts.

python benchmarks/scan.py FOLDER [--errors] [FLAG...]

FOLDER has documents/ and pairs.csv. Further flags go to `truespan scan`. A listed pair is found if one group
has a fact of each of its two texts. A pair of a group that is not listed counts as false, though a list can
miss loose parallels.
"""

import argparse
import csv
import json
import re
import tempfile
from itertools import combinations
from pathlib import Path
from typing import Any

from measure import BINARY, run

Side = tuple[str, str]


def words(text: str) -> set[str]:
    return set(re.findall(r"\w+(?:[.:]\d+)?", text.lower()))


def side_of(fact: Any, listed: set[Side]) -> Side:
    """The listed text that a fact is of, or else its own. A table's cell is listed as its whole row."""
    own = words(fact["text"])
    holding = [
        side for side in listed if side[0] == fact["source"] and words(fact["value"]) <= words(side[1])
    ]
    likeness = {side: len(own & words(side[1])) / min(len(own), len(words(side[1]))) for side in holding}
    best = max(likeness, key=likeness.__getitem__, default=None)
    return best if best and likeness[best] >= 0.7 else (fact["source"], fact["text"])


def score(scanned: Any, pairs_file: Path, shows_errors: bool = False) -> str:
    with pairs_file.open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    relations = {
        frozenset((row[f"source_{end}"], row[f"text_{end}"]) for end in "ab"): row["relation"] for row in rows
    }
    listed = {side for pair in relations for side in pair}
    contradictions = {pair for pair, relation in relations.items() if relation == "contradiction"}
    grouped, disputes = set(), []
    for group in scanned["groups"]:
        sides = [(side_of(fact, listed), fact["value"]) for fact in group["facts"]]
        pairs = {
            frozenset([a, b])
            for (a, ours), (b, theirs) in combinations(sides, 2)
            if a != b and ours != theirs
        }
        grouped |= pairs
        if group["kind"] == "contradiction":
            disputes.append(pairs)
    false_disputes = [pairs for pairs in disputes if not pairs & contradictions]
    if shows_errors:
        errors = [("missed", relations.keys() - grouped), ("not listed", grouped - relations.keys())]
        errors += [("missed contradiction", contradictions.difference(*disputes))]
        for name, wrong in [*errors, *(("false contradiction", pairs) for pairs in false_disputes)]:
            for pair in sorted(map(sorted, wrong)):
                print(name, *(f"\n    {source}: {text}" for source, text in pair))
    found = len(grouped & relations.keys())
    return (
        f"{found} of {len(relations)} listed pairs are in one group ({found / len(relations):.1%}); "
        f"{found} of the groups' {len(grouped)} pairs are listed ({found / max(len(grouped), 1):.1%}); "
        f"{len(contradictions & set().union(*disputes))} of {len(contradictions)} contradictions are found, "
        f"with {len(false_disputes)} false ones"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--errors", action="store_true", help="list the pairs that are missed or not listed")
    arguments, flags = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as out:
        scanned = json.loads(
            run(BINARY, "scan", arguments.folder / "documents", *flags, "--out", out, "--json").output
        )
    print(score(scanned, arguments.folder / "pairs.csv", arguments.errors))


if __name__ == "__main__":
    main()
