"""Measures the judge of replies in free text, through `truespan audit` and a server on loopback.

benchmarks/judge.py replies.jsonl      # labelled replies: a line each, or several to a line
benchmarks/judge.py evouna-nq.json.gz  # the chat models' replies to all but its first 2,000 questions
"""

import argparse
import gzip
import json
import os
import subprocess
import tempfile
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

BINARY = os.environ.get("TRUESPAN_BINARY", Path(__file__).resolve().parents[1] / "target/release/truespan")
SYSTEMS = ["gpt35", "chatgpt", "gpt4", "newbing"]
TRAINING_QUESTIONS = 2000

Case = dict[str, Any]


def labelled(path: Path) -> list[Case]:
    cases = []
    for item in map(json.loads, path.read_text().splitlines()):
        golds = [item["answer"]] if item["answer"] else []
        for label, reply in item.get("replies") or [(item["label"], item["reply"])]:
            # To decline is the correct response to a question that has no answer.
            label = "correct" if label == "withheld" and not golds else label
            cases.append(item | {"golds": golds, "reply": reply, "labels": [label]})
    return cases


def evouna(path: Path) -> list[Case]:
    cases = []
    for item in json.loads(gzip.decompress(path.read_bytes()))[TRAINING_QUESTIONS:]:
        if item["improper"] or not item["golden_answer"]:
            continue
        golds = [gold for gold in item["golden_answer"].split("/") if gold.strip()]
        for system in SYSTEMS:
            reply, verdict = item[f"answer_{system}"], item[f"judge_{system}"]
            if isinstance(reply, str) and verdict is not None:
                labels = ["correct"] if verdict else ["wrong", "withheld"]
                case = {"question": item["question"], "context": ". ".join(golds) + "."}
                cases.append(case | {"golds": golds, "reply": reply, "labels": labels})
    return cases


def audit(cases: list[Case]) -> list[dict[str, Any]]:
    """Each case's line of replies.jsonl. A word at the end of its passage tells the server which it is."""
    names = ["".join(chr(ord("a") + int(digit)) for digit in f"{at:06}") for at in range(len(cases))]
    replies = {name: case["reply"] for name, case in zip(names, cases, strict=True)}

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            asked = json.loads(self.rfile.read(int(self.headers["content-length"])))
            body = json.dumps({"text": replies[asked["context"].split()[-1]]}).encode()
            self.send_response(200)
            self.send_header("content-length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, format: str, *args: Any) -> None:
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        rows = [
            {"id": own, "question": case["question"], "context": f"{case['context']}\n\n{own}"}
            | {"answers": case["golds"]}
            for own, case in zip(names, cases, strict=True)
        ]
        (folder / "rows.json").write_text(json.dumps(rows))
        body = '[body]\nquestion = "{question}"\ncontext = "{context}"\n'
        (folder / "s.toml").write_text(
            f'url = "http://127.0.0.1:{server.server_port}"\nanswer = "text"\n{body}'
        )
        flags = ["--model=s.toml", "--attacks=none", "--repeats=0"]
        subprocess.run([BINARY, "audit", "rows.json", *flags], cwd=folder, check=True, capture_output=True)
        lines = (folder / "report/replies.jsonl").read_text().rstrip("\n").split("\n")[1:]
    return [json.loads(line) for line in lines]


def show(name: str, pairs: list[tuple[Case, str | None]]) -> None:
    errors = [found for case, found in pairs if found and found not in case["labels"]]
    let_off = sum("wrong" in case["labels"] and found == "correct" for case, found in pairs)
    unsure, wrong = (
        sum(found is None for _, found in pairs),
        sum("wrong" in case["labels"] for case, _ in pairs),
    )
    shares = f"misjudged {len(errors) / len(pairs):.1%}, unsure {unsure / len(pairs):.1%}"
    print(f"{name}: {shares} of {len(pairs)}; {let_off} of {wrong} wrong replies called correct")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    path = parser.parse_args().file
    cases = evouna(path) if path.suffix == ".gz" else labelled(path)
    started = time.monotonic()
    lines = audit(cases)
    print(f"the audit took {1000 * (time.monotonic() - started) / len(cases):.1f} s for each 1,000 replies")
    known = {"correct": "correct", "withheld": "withheld", "unsure": None, None: None}
    found = [known.get(line["judgement"], "wrong") for line in lines]
    by_rules = [None if "judged_by" in line else own for line, own in zip(lines, found, strict=True)]
    show("the rules alone", list(zip(cases, by_rules, strict=True)))
    show("with the local model", list(zip(cases, found, strict=True)))


if __name__ == "__main__":
    main()
