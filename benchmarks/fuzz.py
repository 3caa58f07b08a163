"""Feeds our own parsers long runs of random marks, and fails on a crash or on too much time per byte."""

import argparse
import json
import random
import subprocess
import tempfile
import time
from pathlib import Path

from measure import BINARY

MARKS = [
    *" \n\r\t.,;:!?()[]{}<>\"'-/\\|#*_=&$%0Aa",
    "Dr. ",
    "U.S",
    "the ",
    "what ",
    "1,000",
    "é",
    "\u0301",
    "三。",
    "🚀",
    "\u200d",
]
BYTES = 200_000
# Work that grows with the square of the input takes a hundred times this at that size.
MOST_MICROSECONDS_A_BYTE = 10.0


def cases(folder: Path, run: str) -> dict[str, list[object]]:
    """Each parser, and a command that puts `run` through it."""
    passage = f"Oster built the mill in 1874.{run} It stands."
    row = {"id": "1", "question": "When did Oster build the mill?", "context": passage, "answer": "1874"}
    files = {
        "passage.json": json.dumps(row),
        "question.json": json.dumps(
            row | {"question": f"When did Oster {run[:40_000]} build it?", "context": "In 1874."}
        ),
        "offsets.json": json.dumps(row | {"answer": run[:2000] + "x", "answer_start": 7}),
        "gold.json": json.dumps(row | {"answer": run}),
        "answers.json": json.dumps({"1": f"1 {run}"}),
        "table.csv": f"question,context,answer\nWho?,{run},{run[:9]}\n",
        "broken.json": '[{"question": ' + run,
    } | dict.fromkeys(["text.txt", "text.md", "text.html"], passage)
    for name, text in files.items():
        (folder / name).write_text(text)
    attack = ["--kind", "addonesent", "--position", "random", "--out", "out.json"]
    return {
        "sentences": ["attack", "passage.json", *attack],
        "questions": ["attack", "question.json", *attack],
        "near misses, passage": ["attack", "passage.json", "--kind", "nearmiss", "--out", "out.json"],
        "near misses, question": ["attack", "question.json", "--kind", "nearmiss", "--out", "out.json"],
        "offsets": ["check", "offsets.json", "--fix", "out.json"],
        "the judge": ["score", "gold.json", "answers.json"],
        "tables": ["check", "table.csv"],
        "JSON": ["check", "broken.json"],
        "documents": ["ask", "mill", "text.txt", "text.md", "text.html", "--search-only", "--search=words"],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--rounds", type=int, default=100)
    arguments = parser.parse_args()
    draw = random.Random(arguments.seed)
    slowest: dict[str, tuple[float, str]] = {}
    faults = []
    with tempfile.TemporaryDirectory() as folder:
        for number in range(arguments.rounds):
            unit = (
                MARKS[number] if number < len(MARKS) else "".join(draw.choices(MARKS, k=draw.randint(2, 4)))
            )
            for name, command in cases(Path(folder), unit * (BYTES // len(unit.encode()))).items():
                started = time.perf_counter()
                line = ["timeout", "20", str(BINARY), *map(str, command)]
                code = subprocess.run(
                    line, cwd=folder, env={"TRUESPAN_CACHE": folder}, capture_output=True
                ).returncode
                cost = 1e6 * (time.perf_counter() - started) / BYTES
                slowest[name] = max(slowest.get(name, (0.0, "")), (cost, unit))
                if code not in (0, 1, 2) or cost > MOST_MICROSECONDS_A_BYTE:
                    faults.append(f"{name}: {unit!r} gave exit code {code} at {cost:.1f} µs a byte")
    for name, (cost, unit) in slowest.items():
        print(f"{name}: at most {cost:.1f} µs a byte, on {unit!r}")
    raise SystemExit("\n".join(faults) or None)


if __name__ == "__main__":
    main()
