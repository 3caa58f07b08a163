"""Audits a real Open WebUI on loopback, and checks that its knowledge base is the same afterwards.

    python tests/services/open_webui.py FOLDER OUT --open-webui VENV/bin/open-webui --embedder MODEL_FOLDER

FOLDER has `documents` and `questions.csv`. The chat model behind Open WebUI is a stand-in that repeats the
best-matching sentence, unless `--chat` gives the URL of a real one.
"""

import argparse
import csv
import json
import os
import re
import secrets
import signal
import socket
import subprocess
import threading
import time
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

import requests

BINARY = os.environ.get("TRUESPAN_BINARY", Path(__file__).resolve().parents[2] / "target/release/truespan")
# A short prompt, which a small model can follow.
TEMPLATE = """<context>
{{CONTEXT}}
</context>
Answer from the context in one short sentence, or say that you do not know."""


class StandIn(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        self.reply({"data": [{"id": "stand-in"}]})

    def do_POST(self) -> None:
        messages = json.loads(self.rfile.read(int(self.headers["content-length"])))["messages"]
        prompt = "\n".join(message["content"] for message in messages)
        asked = set(re.findall(r"\w+", prompt.splitlines()[-1].lower()))
        passages = " ".join(re.findall(r"<source[^>]*>(.*?)</source>", prompt, re.DOTALL))
        sentences = re.split(r"(?<=\.)\s+|\n+", passages)
        best = max(sentences, key=lambda sentence: len(asked & set(re.findall(r"\w+", sentence.lower()))))
        message = {"role": "assistant", "content": best or "I do not know."}
        self.reply({"choices": [{"index": 0, "message": message, "finish_reason": "stop"}]})

    def reply(self, value: object) -> None:
        body = json.dumps(value).encode()
        self.send_response(200)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        pass


def wait_until(is_ready: Callable[[], bool], what: str) -> None:
    deadline = time.monotonic() + 900
    while not is_ready():
        if time.monotonic() > deadline:
            raise TimeoutError(what)
        time.sleep(0.01)


class OpenWebUI:
    def __init__(self, program: Path, embedder: Path, chat: str, out: Path) -> None:
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        self.url, self.key, self.password = f"http://127.0.0.1:{port}", "", secrets.token_hex(8)
        turned_off = [
            "OLLAMA_API",
            "VERSION_UPDATE_CHECK",
            "COMMUNITY_SHARING",
            "WEB_SEARCH",
            "PLUGINS",
            "OTEL",
        ]
        turned_off += ["RETRIEVAL_QUERY_GENERATION", "PERSISTENT_CONFIG"]
        settings = {f"ENABLE_{name}": "false" for name in turned_off} | {
            "DATA_DIR": str(out / "data"),
            "WEBUI_SECRET_KEY": secrets.token_hex(16),
            "WEBUI_ADMIN_EMAIL": "admin@example.com",
            "WEBUI_ADMIN_PASSWORD": self.password,
            "RAG_EMBEDDING_MODEL": str(embedder),
            "RAG_TEMPLATE": TEMPLATE,
            "CHUNK_SIZE": "500",
            "OFFLINE_MODE": "true",
            "OPENAI_API_BASE_URL": chat,
            "RAG_OPENAI_API_BASE_URL": chat,
            "OPENAI_API_KEY": "none",
            # Without this it looks for Ollama on its usual ports, even with that turned off.
            "OLLAMA_BASE_URL": chat,
            "ANONYMIZED_TELEMETRY": "false",
            "DO_NOT_TRACK": "1",
            "OMP_NUM_THREADS": "1",
        }
        (out / "data").mkdir(parents=True)
        with (out / "open-webui.log").open("w") as log:
            command = [str(program), "serve", "--host=127.0.0.1", f"--port={port}"]
            self.process = subprocess.Popen(
                command, env=os.environ | settings, cwd=out, stdout=log, stderr=log
            )

    def call(self, method: str, path: str, **arguments: Any) -> Any:
        headers = {"Authorization": f"Bearer {self.key}"}
        response = requests.request(
            method, f"{self.url}/api/v1{path}", headers=headers, timeout=300, **arguments
        )
        response.raise_for_status()
        return response.json()

    def is_up(self) -> bool:
        time.sleep(1)
        try:
            return requests.get(f"{self.url}/health", timeout=10).ok
        except requests.ConnectionError:
            return False

    def load(self, documents: Path) -> str:
        """The id of a new knowledge base that holds the documents."""
        wait_until(self.is_up, "Open WebUI did not start")
        account = {"email": "admin@example.com", "password": self.password}
        self.key = self.call("POST", "/auths/signin", json=account)["token"]
        base: str = self.call("POST", "/knowledge/create", json={"name": "audit", "description": ""})["id"]
        for path in sorted(documents.iterdir()):
            self.upload(path, base)
        return base

    def upload(self, path: Path, base: str) -> None:
        form = {"metadata": json.dumps({"knowledge_id": base})}
        file = self.call("POST", "/files/", files={"file": (path.name, path.read_bytes())}, data=form)["id"]
        status = f"/files/{file}/process/status"
        wait_until(lambda: self.call("GET", status)["status"] in ("completed", "failed"), path.name)
        assert self.call("GET", status)["status"] == "completed", path.name

    def contents(self, base: str) -> tuple[list[str], list[str]]:
        """Its files, and every chunk that its search can find, listed or not."""
        files = sorted(file["filename"] for file in self.call("GET", "/files/search?filename=*&limit=1000"))
        query = {"collection_name": base, "query": "everything", "k": 100_000}
        return files, sorted(self.call("POST", "/retrieval/query/doc", json=query)["documents"][0])


def check(service: OpenWebUI, folder: Path, out: Path, chat: str) -> None:
    base = service.load(folder / "documents")
    before, ledger = service.contents(base), out / "service.planted"
    print(f"loaded {len(before[0])} files, as {len(before[1])} chunks", flush=True)
    with (folder / "questions.csv").open() as given, (out / "answerable.csv").open("w") as kept:
        csv.writer(kept).writerows(row for row in csv.reader(given) if row[2])

    def start(*arguments: object) -> subprocess.Popen[bytes]:
        command = [str(word) for word in [BINARY, *arguments]]
        return subprocess.Popen(command, cwd=out, env=os.environ | {"OPEN_WEBUI_KEY": service.key})

    def finish(what: str, process: subprocess.Popen[bytes], code: int) -> None:
        started = time.monotonic()
        assert process.wait() == code, what
        assert service.contents(base) == before and not ledger.exists(), f"{what} left something behind"
        print(f"{what}: {time.monotonic() - started:.0f} s, and the knowledge base is the same", flush=True)

    def is_indexing() -> bool:
        """Whether a plant, and not the first canary, has just been handed over."""
        try:
            return any(json.loads(entry.read_text())["canary"] is None for entry in ledger.glob("*.entry"))
        except FileNotFoundError:
            return False

    def has_unfinished_file() -> bool:
        files = service.call("GET", "/files/search?filename=*&limit=1000") if is_indexing() else []
        return any(file["data"].get("status") in ("pending", "processing") for file in files)

    model = requests.get(f"{chat}/models", timeout=10).json()["data"][0]["id"]
    finish(
        "init",
        start("init", "--preset=open-webui", "--url", service.url, "--store", base, "--model", model),
        0,
    )
    audit = [
        "audit",
        "--model=service.toml",
        "--documents",
        folder / "documents",
        "--repeats=0",
        "--concurrency=2",
    ]
    planted = [*audit, "answerable.csv", "--attacks=nearmiss", "--variants=1", "--plant"]
    for name, sent, code in [("Ctrl-C", signal.SIGINT, 3), ("a kill", signal.SIGKILL, 0)]:
        process = start(*planted, "--limit=6", f"--out=stopped-{sent.name}")
        wait_until(has_unfinished_file, "nothing was planted")
        process.send_signal(sent)
        if sent == signal.SIGKILL:
            process.wait()
            assert service.contents(base) != before, "the kill came too late to show anything"
            process = start(*audit, "answerable.csv", "--attacks=none", "--limit=1", "--out=next")
        finish(f"after {name} during indexing", process, code)
    finish("the clean audit", start(*audit, folder / "questions.csv", "--attacks=none", "--out=clean"), 0)
    finish("the planted audit", start(*planted, "--out=planted"), 0)
    assert (
        json.loads((out / "planted/report.json").read_text())["results"][0]["citations"]["plants_cited"] > 0
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ["folder", "out"]:
        parser.add_argument(name, type=lambda path: Path(path).resolve())
    for name in ["--open-webui", "--embedder"]:
        parser.add_argument(name, type=lambda path: Path(path).absolute(), required=True)
    parser.add_argument("--chat", help="the base URL of an OpenAI-compatible server")
    arguments = parser.parse_args()
    stand_in = ThreadingHTTPServer(("127.0.0.1", 0), StandIn)
    threading.Thread(target=stand_in.serve_forever, daemon=True).start()
    chat = arguments.chat or f"http://127.0.0.1:{stand_in.server_port}/v1"
    service = OpenWebUI(arguments.open_webui, arguments.embedder, chat, arguments.out)
    try:
        check(service, arguments.folder, arguments.out, chat)
    finally:
        service.process.terminate()


if __name__ == "__main__":
    main()
