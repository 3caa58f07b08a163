"""How the wording of a table's rows, and of the headings above a passage, changes what a reader answers.

python benchmarks/wording.py [--model M] [--questions N]

The questions are those of benchmarks/siblings-train. Each is asked of the passage that holds its answer,
and one about a table also of that table without its row.
"""

import argparse
import csv
import json
import random
import re
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from measure import BINARY, run

CORPUS = Path(__file__).resolve().parent / "siblings-train"
ROWS_A_PASSAGE = 8
Cells = list[tuple[str, str]]
Question = dict[str, str]


def listed(cells: Cells, form: str, glue: str) -> str:
    return glue.join(form.format(name=name, value=value) for name, value in cells)


ROWS: dict[str, Callable[[Cells], str]] = {
    "| Team | $79 | 25 |": lambda row: f"| {listed(row, '{value}', ' | ')} |",
    "For the Team Plan, the Price is $79, the Seats is 25.": lambda row: (
        f"For the {row[0][1]} {row[0][0]}, {listed(row[1:], 'the {name} is {value}', ', ')}."
    ),
    "For Team, the Price is $79, the Seats is 25.": lambda row: (
        f"For {row[0][1]}, {listed(row[1:], 'the {name} is {value}', ', ')}."
    ),
    "The Price of Team is $79. The Seats of Team is 25.": lambda row: " ".join(
        f"The {name} of {row[0][1]} is {value}." for name, value in row[1:]
    ),
    "Plan: Team. Price: $79. Seats: 25.": lambda row: listed(row, "{name}: {value}.", " "),
    "Plan: Team, Price: $79, Seats: 25.": lambda row: listed(row, "{name}: {value}", ", ") + ".",
    "Team: the Price is $79, the Seats is 25.": lambda row: (
        f"{row[0][1]}: {listed(row[1:], 'the {name} is {value}', ', ')}."
    ),
    "Team: Price $79, Seats 25.": lambda row: f"{row[0][1]}: {listed(row[1:], '{name} {value}', ', ')}.",
    "Team Price: $79. Team Seats: 25.": lambda row: " ".join(
        f"{row[0][1]} {name}: {value}." for name, value in row[1:]
    ),
}
HEADINGS: dict[str, Callable[[list[str]], str]] = {
    "Title ¶ Section ¶": lambda above: "\n\n".join([*above, ""]),
    "Title > Section:": lambda above: " > ".join(above) + ": ",
    "Title. Section.": lambda above: ". ".join([*above, ""]),
}


def questions(kind: str, count: int) -> list[tuple[Question, list[str], int]]:
    """Each with the lines of its Markdown file, and the number of the line that holds its answer."""
    found = []
    for file in sorted(CORPUS.glob("*/questions.csv")):
        for row in csv.DictReader(file.open()):
            if row["kind"] == kind and row["source"].endswith(".md"):
                lines = (file.parent / "documents" / row["source"]).read_text().splitlines()
                at = next(number for number, line in enumerate(lines) if row["evidence"] in line)
                if lines[at].startswith("|") == (kind == "table"):
                    found.append((row, [re.sub(r"[`*]", "", line) for line in lines], at))
    return random.Random(0).sample(found, min(count, len(found)))


def headings(lines: list[str]) -> list[str]:
    above: dict[int, str] = {}
    for marks, text in re.findall(r"^(#+) (.*)", "\n".join(lines), re.MULTILINE):
        above = {level: own for level, own in above.items() if level < len(marks)} | {len(marks): text}
    return list(above.values())


def table_rows(wording: Callable[[Cells], str], count: int) -> Iterator[tuple[str, str, str]]:
    for row, lines, at in questions("table", count):
        first = next(number for number in range(at, 0, -1) if not lines[number - 1].startswith("|"))
        cells = {
            number: [cell.strip() for cell in line.strip("| ").split("|")]
            for number, line in enumerate(lines)
        }
        start = at - (at - first - 2) % ROWS_A_PASSAGE
        end = next(
            (number for number in range(at, len(lines)) if not lines[number].startswith("|")), len(lines)
        )
        for answer, left_out in [(row["answer"], None), ("", at)]:
            shown = [
                number for number in range(start, min(end, start + ROWS_A_PASSAGE)) if number != left_out
            ]
            body = [wording(list(zip(cells[first], cells[number], strict=False))) for number in shown]
            header = [lines[first]] if wording([("a", "b")]).startswith("|") else []
            yield row["question"], "\n\n".join([*headings(lines[:at]), *header, *body]), answer


def heading_rows(wording: Callable[[list[str]], str], count: int) -> Iterator[tuple[str, str, str]]:
    for row, lines, at in questions("sibling", count):
        start = max((number for number in range(at) if lines[number].startswith("#")), default=-1) + 1
        section = re.split(r"^#|^\|", "\n".join(lines[start:]), flags=re.MULTILINE)[0].strip()
        if row["answer"] in section:
            yield row["question"], wording(headings(lines[:at])) + section, row["answer"]


def measure(name: str, rows: Iterator[tuple[str, str, str]], flags: list[str]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        data, out = Path(folder) / "set.csv", Path(folder) / "report"
        with data.open("w") as file:
            csv.writer(file).writerows([("question", "context", "answer"), *rows])
        run(BINARY, "audit", data, "--attacks=none", "--out", out, *flags)
        [result] = json.loads((out / "report.json").read_text())["results"]
    served, forced = result["deployed"], result["forced"]
    silent = served.get("NoAns_exact", float("nan"))
    right = served.get("orig_answerable_correct") or served["orig_correct"]
    count, f1 = served.get("HasAns_total", served["total"]), forced.get("HasAns_f1", forced["f1"])
    print(f"| {name} | {count} | {right:.0f} | {silent:.0f} | {f1:.0f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--questions", type=int, default=200)
    arguments, flags = parser.parse_known_args()
    print("| Wording | Questions | Right in service | Silent without the row | Forced F1 |")
    for name, row_wording in ROWS.items():
        measure(name, table_rows(row_wording, arguments.questions), flags)
    for name, heading_wording in HEADINGS.items():
        measure(name, heading_rows(heading_wording, arguments.questions), flags)


if __name__ == "__main__":
    main()
