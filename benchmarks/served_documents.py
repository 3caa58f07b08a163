"""A served answer from documents, beside a plain Python pipeline on ONNX Runtime, in turns on each question.

python benchmarks/served_documents.py QUESTIONS_CSV DOCUMENTS GRAPHS [--earlier BINARY] [--whole-jobs]

GRAPHS is a folder for the peer's models. --earlier adds another build of truespan, with its own defaults.
--whole-jobs also times the making of vectors, and a default audit from an empty folder and then again.
"""

import argparse
import csv
import json
import re
import statistics
import subprocess
import tempfile
import time
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from documents_peer import Pipeline, export_graphs
from measure import BINARY, describe_cpu, run

MOST_QUESTIONS = 60


@contextmanager
def served(name: str, command: list[str], documents: Path) -> Iterator[Callable[[str], object]]:
    flags = ["serve", f"--documents={documents}", "--port=0", "--json"]
    with subprocess.Popen([*command, *flags], stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout is not None
            url = next(line for line in server.stdout if "http" in line).split('"')[-2]
            yield lambda text: urllib.request.urlopen(
                url, json.dumps({"inputs": {"question": text}}).encode()
            ).read()
            [peak] = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{server.pid}/status").read_text())
            print(f"{name}: the server's peak is {int(peak) >> 10} MiB")
        finally:
            server.terminate()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ["questions", "documents", "graphs"]:
        parser.add_argument(name, type=Path)
    parser.add_argument("--earlier", type=Path)
    parser.add_argument("--whole-jobs", action="store_true")
    arguments = parser.parse_args()
    with arguments.questions.open(encoding="utf-8-sig") as file:
        questions = [row["question"] for row in csv.DictReader(file)][:MOST_QUESTIONS]
    print(describe_cpu())
    export_graphs(arguments.graphs)
    with tempfile.TemporaryDirectory() as work, ExitStack() as servers:
        builds = {"truespan": [str(BINARY)]}
        if arguments.earlier:
            # Two versions would replace each other's index.
            builds["earlier"] = [
                "env",
                f"TRUESPAN_CACHE={arguments.graphs / 'earlier'}",
                str(arguments.earlier),
            ]
        for command in builds.values():
            run(*command, "index", arguments.documents)
        peer = Pipeline(arguments.graphs, arguments.documents)
        if arguments.whole_jobs:
            fresh = run("env", f"TRUESPAN_CACHE={work}/cache", BINARY, "index", arguments.documents)
            theirs = peer.seconds_to_embed()
            print(f"{len(peer.passages)} vectors: {fresh.seconds:.1f} s, and the peer {theirs:.1f} s")
            for name, command in builds.items():
                audit = [
                    "audit",
                    arguments.questions,
                    f"--documents={arguments.documents}",
                    f"--out={work}/{name}",
                ]
                first, again = (run(*command, *audit).seconds for _ in range(2))
                print(f"{name}: an audit takes {first:.1f} s, and the same again {again:.1f} s", flush=True)
        sides = {
            name: servers.enter_context(served(name, own, arguments.documents))
            for name, own in builds.items()
        }
        sides["the peer"] = peer.answers
        seconds: dict[str, list[float]] = {name: [] for name in sides}
        for question in [questions[-1], *questions]:
            for name, ask in sides.items():
                started = time.perf_counter()
                ask(question)
                seconds[name].append(time.perf_counter() - started)
        for name, taken in seconds.items():
            low, median, high = (1000 * value for value in statistics.quantiles(taken[1:]))
            print(f"{name}: {median:.0f} ms an answer, and the middle half from {low:.0f} to {high:.0f}")


if __name__ == "__main__":
    main()
