"""Writes a published AddSent file with each distractor moved from the end of its passage to the front.

--other-answers also swaps the distractors' stock fake answers for those of Jia and Liang's AddSentMod.
"""

import argparse
import json
import re
from pathlib import Path

from measure import read_squad

OTHER_ANSWERS = {
    "Jeff Dean": "Charles Babbage",
    "Chicago": "Stockholm",
    "Stark Industries": "Acme Corporation",
    "Jupiter": "Soylent",
    "LSTM": "PCFG",
    "1956": "2004",
    "42": "200",
    "hamsters": "apples",
    "hamster": "apple",
    "Central Park": "Sears Tower",
    "Kew Gardens": "Hobbits",
    "aliens": "cosmic rays",
    "silently": "quickly",
    "learning": "running",
    "learned": "ran",
    "learns": "runs",
    "learn": "run",
    "deepest": "bluest",
    "deeper": "bluer",
    "deep": "blue",
}


def with_other_answers(distractor: str, question: str) -> str:
    """A word that the question has is no fake answer, and stays."""
    for stock, other in OTHER_ANSWERS.items():
        pattern = re.compile(rf"\b{stock}\b", re.IGNORECASE)
        if not pattern.search(question):
            distractor = pattern.sub(other, distractor)
    return distractor[0].upper() + distractor[1:]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("addsent", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--other-answers", action="store_true")
    arguments = parser.parse_args()

    data = read_squad(arguments.addsent)
    paragraphs = [paragraph for article in data["data"] for paragraph in article["paragraphs"]]
    passages = {entry["id"]: paragraph["context"] for paragraph in paragraphs for entry in paragraph["qas"]}
    for paragraph in paragraphs:
        original = passages[paragraph["qas"][0]["id"].partition("-")[0]]
        if distractor := paragraph["context"].removeprefix(original).strip():
            if arguments.other_answers:
                distractor = with_other_answers(distractor, paragraph["qas"][0]["question"])
            paragraph["context"] = f"{distractor} {original}"
            for answer in (answer for entry in paragraph["qas"] for answer in entry["answers"]):
                answer["answer_start"] += len(distractor) + 1
    arguments.out.write_text(json.dumps(data))


if __name__ == "__main__":
    main()
