"""truespan's search and reading as a plain Python pipeline on ONNX Runtime, in int8, for served_documents.py.

It has the same passages and the same three models. It reranks all that the two searches offer, and reads the
best five. The reader is the built-in one's base, which has the same shape and so the same speed.
"""

import hashlib
import json
import re
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy
import onnxruntime
import tokenizers
from measure import BASE_MODEL, BINARY, CORES, run
from peers import answerer, onnx_runtime

MODELS = {
    "embedder": ("intfloat/e5-small-v2", "AutoModel"),
    "reranker": ("cross-encoder/ms-marco-MiniLM-L6-v2", "AutoModelForSequenceClassification"),
    "reader": (BASE_MODEL, "AutoModelForQuestionAnswering"),
}
BY_WORDS, BY_MEANING, READ, WIDTH = 12, 8, 5, 384


def export_graphs(graphs: Path) -> None:
    from export import export

    for name, (model, head) in MODELS.items():
        if not (graphs / name / "fused-int8.onnx").exists():
            export(model, graphs / name, head)


class Encoder:
    """One text on each core, which beats padded batches."""

    def __init__(self, folder: Path) -> None:
        self.tokenizer = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))
        self.tokenizer.no_padding()
        self.tokenizer.enable_truncation(512)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self.session = onnxruntime.InferenceSession(str(folder / "fused-int8.onnx"), options)

    def __call__(self, *texts: str) -> Any:
        encoded = self.tokenizer.encode(*texts)
        ids, types = numpy.array([encoded.ids]), numpy.array([encoded.type_ids])
        inputs = {"input_ids": ids, "attention_mask": numpy.ones_like(ids), "token_type_ids": types}
        return self.session.run(None, inputs)[0][0]


def words(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())


def stored_vectors(passages: list[str]) -> Any:
    """Those that truespan has made of the same passages, so that a large folder is embedded only once."""
    record = numpy.dtype([("hash", "<u8"), ("values", "<i2", WIDTH)])
    known: dict[int, Any] = {}
    for index in json.loads(run(BINARY, "cache", "list", "--json").output):
        for path in Path(index["path"]).glob(f"[!s]*-{WIDTH}.vectors"):
            records = numpy.fromfile(path, record)
            known.update(zip(records["hash"].tolist(), records["values"], strict=True))
    texts = (" ".join(text.split()).encode() for text in passages)
    digests = (hashlib.sha256(len(text).to_bytes(8, "little") + text).digest() for text in texts)
    return numpy.array([known[int.from_bytes(own[:8], "little")] for own in digests], numpy.float32) / 32767


class Pipeline:
    def __init__(self, graphs: Path, documents: Path) -> None:
        shown = json.loads(run(BINARY, "index", "--show", "--json", documents).output)
        self.passages: list[str] = list(dict.fromkeys(passage["text"] for passage in shown["passages"]))
        self.embed, self.rerank = Encoder(graphs / "embedder"), Encoder(graphs / "reranker")
        reader = onnx_runtime(str(graphs / "reader/fused-int8.onnx"), 1, CORES, "")
        self.read = answerer(reader, str(graphs / "reader/tokenizer.json"))
        self.pool, self.vectors = ThreadPoolExecutor(CORES), stored_vectors(self.passages)
        counts = [Counter(words(text)) for text in self.passages]
        usual, postings = sum(own.total() for own in counts) / len(counts), defaultdict(list)
        for number, own in enumerate(counts):
            length = 1.2 * (0.25 + 0.75 * own.total() / usual)
            for word, count in own.items():
                postings[word].append((number, 2.2 * count / (count + length)))
        self.bm25 = {}
        for word, found in postings.items():
            numbers, weights = map(numpy.array, zip(*found, strict=True))
            self.bm25[word] = (
                numbers,
                weights * numpy.log1p((len(counts) - len(found) + 0.5) / (len(found) + 0.5)),
            )

    def vector(self, text: str) -> Any:
        mean = self.embed(text).mean(0)
        return mean / numpy.linalg.norm(mean)

    def seconds_to_embed(self) -> float:
        started = time.perf_counter()
        list(self.pool.map(self.vector, (f"passage: {text}" for text in self.passages)))
        return time.perf_counter() - started

    def answers(self, question: str) -> list[str]:
        scores, cosines = numpy.zeros(len(self.passages)), self.vectors @ self.vector(f"query: {question}")
        for word in set(words(question)) & self.bm25.keys():
            numbers, weights = self.bm25[word]
            scores[numbers] += weights
        found = list(
            {*(-scores).argpartition(BY_WORDS)[:BY_WORDS], *(-cosines).argpartition(BY_MEANING)[:BY_MEANING]}
        )
        logits = numpy.array(
            list(self.pool.map(lambda at: self.rerank(question, self.passages[at])[0], found))
        )
        best = (-logits - 0.14 * scores[found] - 56 * cosines[found]).argsort()[:READ]
        rows = [{"question": question, "context": self.passages[found[at]]} for at in best]
        return list(self.pool.map(self.read, rows))
