"""Makes a set to audit from near misses in parts, such as near-miss-dev.jsonl beside this script.

Each line gives four rows: the clean question, the question with the near miss, and the twin question
with it and without.
"""

import argparse
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any


def rows(name: str, item: dict[str, Any]) -> Iterator[dict[str, Any]]:
    sentences, at = item["sentences"], item["at"]
    clean, attacked = " ".join(sentences), " ".join([*sentences[:at], item["extra"], *sentences[at:]])
    variant, kind = f"{name}-near", {"family": item["family"]}
    asked = {"question": item["question"], "answer": item["answer"], "domain": item["domain"]}
    twin = {"question": item["twin_question"], "control_of": variant} | kind
    yield {"id": name, "context": clean} | asked
    yield {"id": variant, "context": attacked, "variant_of": name} | asked | kind
    yield {"id": f"{variant}-with", "context": attacked, "answer": item["twin_answer"]} | twin
    yield {"id": f"{variant}-without", "context": clean, "answers": []} | twin


def write(parts: Path, out: Path) -> Path:
    items = map(json.loads, parts.read_text().splitlines())
    made = [row for number, item in enumerate(items) for row in rows(f"item{number}", item)]
    out.write_text("".join(json.dumps(row) + "\n" for row in made))
    return out


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", type=Path)
    parser.add_argument("out", type=Path, help="a .jsonl file")
    arguments = parser.parse_args()
    write(arguments.parts, arguments.out)


if __name__ == "__main__":
    main()
