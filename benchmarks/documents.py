"""`ask` over a folder that holds each passage of a SQuAD file as a numbered text file."""

import argparse
import json
import os
import random
import statistics
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from measure import BINARY, CORES, describe_cpu, read_squad, run, spread


def paragraphs(path: Path) -> list[Any]:
    return [paragraph for article in read_squad(path)["data"] for paragraph in article["paragraphs"]]


def write_folder(folder: Path, passages: list[Any]) -> Path:
    folder.mkdir()
    for number, passage in enumerate(passages):
        (folder / f"passage{number}.txt").write_text(passage["context"])
    return folder


def ask_all(questions: list[Any], folder: Path, *flags: str) -> list[Any]:
    def ask(entry: Any) -> Any:
        command = [
            str(BINARY),
            "ask",
            "--json",
            "--threads",
            "1",
            *flags,
            "--",
            entry["question"],
            str(folder),
        ]
        return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)

    with ThreadPoolExecutor(CORES) as pool:
        return list(pool.map(ask, questions))


def quality(dev: Path, work: Path, searched: int, answered: int) -> None:
    passages = paragraphs(dev)
    folder = write_folder(work / "dev", passages)
    questions = [
        {**entry, "file": f"passage{at}.txt"} for at, each in enumerate(passages) for entry in each["qas"]
    ]
    random.Random(0).shuffle(questions)
    hits = ask_all(questions[:searched], folder, "--search-only")
    found = [
        any(Path(hit["source"]).name == entry["file"] for hit in top)
        for entry, top in zip(questions, hits, strict=False)
    ]
    print(f"right passage in the top 5: {100 * statistics.mean(found):.1f}% of {len(found)}", flush=True)

    sample = questions[:answered]
    answers = ask_all(sample, folder, "--abstain", "never")
    files = {
        "sample.json": [{**entry, "context": (folder / entry["file"]).read_text()} for entry in sample],
        "answers.json": {entry["id"]: best[0]["answer"] for entry, best in zip(sample, answers, strict=True)},
    }
    for name, value in files.items():
        (work / name).write_text(json.dumps(value))
    scores = json.loads(run(BINARY, "score", *(work / name for name in files), "--json").output)
    print(f"forced F1: {scores['f1']:.1f} {scores['f1_ci']} on {scores['total']}")


def speed(dev: Path, train: Path, work: Path) -> None:
    passages, others = paragraphs(dev), paragraphs(train)
    questions = [each["qas"][0]["question"] for each in passages[::200]]
    folders = [
        write_folder(work / "one", passages),
        write_folder(work / "ten", passages + others[: 9 * len(passages)]),
    ]
    for folder in folders:
        first = run(BINARY, "ask", questions[0], folder, "--search-only")
        files = len(list(folder.iterdir()))
        print(f"{files} files: indexed in {first.seconds:.1f} s and {first.peak_mib:.0f} MiB")
    for name, flags in [("search", ["--search-only"]), ("answer", [])]:
        turns = [
            [run(BINARY, "ask", question, folder, *flags).seconds for folder in folders]
            for question in questions
        ]
        print(f"seconds to {name}: {' against '.join(spread(times) for times in zip(*turns, strict=True))}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dev", type=Path)
    parser.add_argument(
        "--grow-with", type=Path, help="time a folder ten times the size, filled from this file"
    )
    parser.add_argument("--searched", type=int, default=4000)
    parser.add_argument("--answered", type=int, default=400)
    arguments = parser.parse_args()
    print(describe_cpu())
    with tempfile.TemporaryDirectory() as work:
        os.environ["TRUESPAN_CACHE"] = work
        if arguments.grow_with:
            speed(arguments.dev, arguments.grow_with, Path(work))
        else:
            quality(arguments.dev, Path(work), arguments.searched, arguments.answered)


if __name__ == "__main__":
    main()
