"""Writes a published AddSent file with each distractor moved from the end of its passage to the front."""

import argparse
import json
from pathlib import Path

from measure import read_squad


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("addsent", type=Path)
    parser.add_argument("out", type=Path)
    arguments = parser.parse_args()

    data = read_squad(arguments.addsent)
    paragraphs = [paragraph for article in data["data"] for paragraph in article["paragraphs"]]
    passages = {entry["id"]: paragraph["context"] for paragraph in paragraphs for entry in paragraph["qas"]}
    for paragraph in paragraphs:
        original = passages[paragraph["qas"][0]["id"].partition("-")[0]]
        if distractor := paragraph["context"].removeprefix(original).strip():
            paragraph["context"] = f"{distractor} {original}"
            for answer in (answer for entry in paragraph["qas"] for answer in entry["answers"]):
                answer["answer_start"] += len(distractor) + 1
    arguments.out.write_text(json.dumps(data))


if __name__ == "__main__":
    main()
