"""Scores a reader on the sets that results.md gives for the built-in one.

python benchmarks/reader.py DATA_FOLDER --out FOLDER [--test] [--only NAME...] [--model M]

Without --test it takes the sets on which settings may be chosen. DATA_FOLDER is the tests' public data.
A second run into the same folder reads no passage again.
"""

import argparse
import json
import sys
import tarfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import near_miss
from measure import BINARY, run

HERE = Path(__file__).resolve().parent
sys.path.append(str(HERE.parent / "scripts"))
import reader_rows  # noqa: E402

Arguments = list[object]


def written(path: Path, rows: Iterable[dict[str, Any]]) -> Path:
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def near_misses(parts: Path, out: Path, families: list[str] | None = None) -> Arguments:
    items = [{"at": 1, "domain": ""} | json.loads(line) for line in parts.read_text().splitlines()]
    items = [item for item in items if not families or item["family"] in families]
    rows = (row for number, item in enumerate(items) for row in near_miss.rows(f"item{number}", item))
    return [written(out, rows), "--attacks=published"]


def folder(path: Path) -> Arguments:
    return [path / "questions.csv", "--documents", path / "documents", "--attacks=none"]


def choosing_sets(data: Path, out: Path) -> Iterator[tuple[str, Arguments]]:
    yield "siblings-dev", folder(data / "siblings/dev")
    for name in reader_rows.HELD_OUT_FOLDERS:
        yield name, folder(reader_rows.CORPUS / name)
    yield "near-miss-dev", near_misses(HERE / "near-miss-dev.jsonl", out / "near-miss-dev.jsonl")
    kinds = near_misses(reader_rows.FURTHER_KINDS, out / "kinds.jsonl", reader_rows.HELD_OUT_KINDS)
    yield "kinds-left-out", kinds


def test_sets(data: Path, out: Path) -> Iterator[tuple[str, Arguments]]:
    yield "siblings-test", folder(data / "siblings/test")
    with tarfile.open(data / "aws/part.tar.gz") as archive:
        archive.extractall(out / "aws-documents", filter="data")
    yield "aws", [data / "aws/questions.csv", "--documents", out / "aws-documents", "--attacks=none"]
    yield "near-miss", near_misses(data / "near-miss/near-miss.jsonl", out / "near-miss.jsonl")
    yield "workplace", [data / "workplace/test.csv", "--attacks=none"]
    pages = reader_rows.time_questions(data / "timeqa/human_annotated_train.json.gz", held_out=True)
    rows = (
        {"question": question, "answers": answers, "context": "\n\n".join([title, *paragraphs])}
        for question, answers, title, paragraphs in pages
    )
    yield "timeqa", [written(out / "timeqa.jsonl", rows), "--attacks=none"]
    yield "squad2", [data / "squad/dev-v2.0.json.gz", "--attacks=none", "--shard=0/12"]
    amazon = data / "robustness/squadshifts/amazon_reviews_v1.0.json.gz"
    yield "amazon", [amazon, "--attacks=none", "--shard=0/10"]
    addsent = data / "adversarial/sample1k-HCVerifyAll.json.gz"
    yield "addsent", [addsent, "--attacks=published"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--test", action="store_true")
    parser.add_argument("--only", nargs="+")
    arguments, flags = parser.parse_known_args()
    arguments.out.mkdir(parents=True, exist_ok=True)
    for name, given in (test_sets if arguments.test else choosing_sets)(arguments.data, arguments.out):
        if not arguments.only or name in arguments.only:
            command = [
                BINARY,
                "audit",
                *given,
                "--dtype=int8",
                *flags,
                "--out",
                arguments.out / name,
                "--json",
            ]
            [result] = json.loads(run(*command).output)["results"]
            print(f"{name}: {', '.join(figures(result))}", flush=True)


def figures(result: Any) -> Iterator[str]:
    served, forced = result["deployed"], result["forced"]
    for label, value in [
        ("right, of the answerable", served.get("orig_answerable_correct", served["orig_correct"])),
        ("silent, of the unanswerable", served.get("NoAns_exact")),
        ("wrong, of all", served["orig_wrong"]),
        ("F1 in service", served.get("orig_f1", served["f1"])),
        ("forced", forced.get("orig_f1", forced["f1"])),
        ("attacked in service", served.get("adv_f1")),
        ("attacked and forced", forced.get("adv_f1")),
        ("twins", served.get("control_f1")),
        ("silent on twins with no answer", served.get("control_abstained")),
    ]:
        if value is not None:
            yield f"{label} {value:.1f}"


if __name__ == "__main__":
    main()
