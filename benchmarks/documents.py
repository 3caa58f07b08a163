"""Search and answers over a folder. A SQuAD file becomes a folder with a text file for each passage."""

import argparse
import csv
import json
import os
import random
import statistics
import subprocess
import tempfile
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from measure import BINARY, CORES, describe_cpu, read_squad, run, spread

SEARCHES = ["words", "meaning"]


def paragraphs(path: Path) -> list[Any]:
    return [paragraph for article in read_squad(path)["data"] for paragraph in article["paragraphs"]]


def write_folder(folder: Path, passages: list[Any]) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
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


def quality(dev: Path, work: Path, most_passages: int | None, answered: int) -> None:
    """Forced F1 under each search. The two audits share a folder, so that no passage is read twice."""
    from transformers.data.metrics.squad_metrics import compute_f1

    chance, passages = random.Random(0), paragraphs(dev)
    passages = chance.sample(passages, most_passages) if most_passages else passages
    folder = write_folder(work / "documents", passages)
    questions = [{**entry, "context": each["context"]} for each in passages for entry in each["qas"]]
    chance.shuffle(questions)
    sample, out = questions[:answered], work / "report"
    (work / "sample.json").write_text(json.dumps(sample))
    scores = []
    for search in SEARCHES:
        flags = [f"--documents={folder}", f"--search={search}", "--attacks=none", "--abstain=never"]
        report = json.loads(run(BINARY, "audit", work / "sample.json", *flags, "--out", out, "--json").output)
        lines = [json.loads(line) for line in (out / "replies.jsonl").read_text().splitlines()[1:]]
        replies = {line["id"]: line["reply"] for line in lines}
        own = [max(compute_f1(gold["text"], replies[row["id"]]) for gold in row["answers"]) for row in sample]
        found = 100 * report["results"][0]["search"]["found"] / len(sample)
        print(
            f"{search}: right passage read {found:.1f}%, forced F1 {100 * statistics.mean(own):.1f}",
            flush=True,
        )
        scores.append(own)
    gains = [100 * (after - before) for before, after in zip(*scores, strict=True)]
    means = sorted(statistics.fmean(chance.choices(gains, k=len(gains))) for _ in range(2000))
    print(f"gain {statistics.mean(gains):+.1f} ({means[49]:+.1f} to {means[-50]:+.1f}) on {len(sample)}")


def reworded(folder: Path) -> None:
    with (Path(__file__).parent / "reworded.csv").open() as file:
        questions = list(csv.DictReader(file))
    run(BINARY, "index", folder)
    for search in SEARCHES:
        lists = ask_all(questions, folder, "--search-only", f"--search={search}")
        names = [[Path(hit["source"]).name for hit in hits] for hits in lists]
        first, five = (
            sum(row["document"] in found[:depth] for row, found in zip(questions, names, strict=True))
            for depth in (1, 5)
        )
        print(f"{search}: first for {first} and in the top 5 for {five} of {len(questions)}")


def speed(dev: Path, train: Path, work: Path) -> None:
    passages, others = paragraphs(dev)[:2000], paragraphs(train)
    questions = [each["qas"][0]["question"] for each in passages[::200]]
    for count in [2000, 20_000]:
        folder = write_folder(work / str(count), (passages + others)[:count])
        for search in SEARCHES:
            made = run(BINARY, "index", folder, f"--search={search}")
            print(f"{count} files, {search}: indexed in {made.seconds:.1f} s and {made.peak_mib:.0f} MiB")
        turns = [
            [run(BINARY, "ask", question, folder, f"--search={search}").seconds for search in SEARCHES]
            for question in questions
        ]
        for search, seconds in zip(SEARCHES, zip(*turns, strict=True), strict=True):
            print(f"{count} files, {search}: an answer in {spread(seconds)} s", flush=True)
        print(f"{count} files: served in {spread(served_seconds(folder, questions))} s", flush=True)


def served_seconds(folder: Path, questions: list[str]) -> list[float]:
    command = [str(BINARY), "serve", f"--documents={folder}", "--port=0", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        assert server.stdout is not None
        url = next(line for line in server.stdout if "http" in line).split('"')[-2]
        seconds = []
        for question in questions:
            started = time.perf_counter()
            urllib.request.urlopen(url, json.dumps({"inputs": {"question": question}}).encode()).read()
            seconds.append(time.perf_counter() - started)
        server.terminate()
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a SQuAD file, or the folder that reworded.csv asks about")
    parser.add_argument("--grow-with", type=Path, help="time folders of two sizes, filled from this file")
    parser.add_argument("--passages", type=int, help="take only so many, at random")
    parser.add_argument("--answered", type=int, default=300)
    parser.add_argument("--keep", type=Path, help="a folder for the index and the readings, to go on from")
    arguments = parser.parse_args()
    print(describe_cpu())
    with tempfile.TemporaryDirectory() as work:
        work = str(arguments.keep or work)
        os.environ["TRUESPAN_CACHE"] = work
        if arguments.data.is_dir():
            reworded(arguments.data)
        elif arguments.grow_with:
            speed(arguments.data, arguments.grow_with, Path(work))
        else:
            quality(arguments.data, Path(work), arguments.passages, arguments.answered)


if __name__ == "__main__":
    main()
