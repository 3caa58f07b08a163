"""One peer in a process of its own, for compare.py. It imports only what that peer needs."""

import json
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy

Row = dict[str, str]
Network = Callable[[dict[str, Any]], Any]
LONGEST_ANSWER = 30


def onnx_runtime(graph: str, threads: int, _workers: int, _precision: str) -> Network:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(graph, options)
    return lambda inputs: session.run(None, inputs)


def open_vino(graph: str, threads: int, workers: int, precision: str) -> Network:
    # Without this package OpenVINO reports nothing to its makers.
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
    import openvino

    settings: dict[str, object] = {"NUM_STREAMS": workers, "INFERENCE_NUM_THREADS": threads * workers}
    settings |= {"INFERENCE_PRECISION_HINT": precision} if precision else {}
    compiled, own = openvino.Core().compile_model(graph, "CPU", settings), threading.local()

    def run(inputs: dict[str, Any]) -> Any:
        if not hasattr(own, "request"):
            own.request = compiled.create_infer_request()
        # Unlike `infer`, this runs on a stream's own thread.
        own.request.start_async(inputs)
        own.request.wait()
        return [tensor.data.copy() for tensor in own.request.output_tensors]

    return run


def answerer(network: Network, tokenizer_file: str) -> Callable[[Row], str]:
    """truespan's windows and decoding, in NumPy."""
    import tokenizers

    tokenizer = tokenizers.Tokenizer.from_file(tokenizer_file)
    tokenizer.no_padding()
    tokenizer.enable_truncation(384, stride=128, strategy="only_second")

    def answer(row: Row) -> str:
        encoded, best = tokenizer.encode(row["question"].strip(), row["context"]), (-numpy.inf, "")
        for window in [encoded, *encoded.overflowing]:
            ids = numpy.array([window.ids])
            starts, ends = network({"input_ids": ids, "attention_mask": numpy.ones_like(ids)})
            inside = numpy.flatnonzero([part == 1 for part in window.sequence_ids])
            length = inside[None, :] - inside[:, None]
            sums = numpy.add.outer(starts[0, inside], ends[0, inside])
            sums[(length < 0) | (length >= LONGEST_ANSWER)] = -numpy.inf
            first, last = divmod(int(sums.argmax()), len(inside))
            offsets = window.offsets
            best = max(
                best,
                (sums[first, last], row["context"][offsets[inside[first]][0] : offsets[inside[last]][1]]),
            )
        return best[1].strip()

    return answer


def pipeline(model: str, threads: int) -> Callable[[Row], str]:
    import torch
    import transformers

    transformers.logging.set_verbosity_error()
    torch.set_num_threads(threads)
    ask = transformers.pipeline("question-answering", model)
    settings = {"max_answer_len": LONGEST_ANSWER, "align_to_words": False}
    return lambda row: ask(question=row["question"].strip(), context=row["context"], **settings)[
        "answer"
    ].strip()


def main() -> None:
    job = json.loads(sys.argv[1])
    rows, workers = json.loads(Path(job["rows"]).read_text()), job["workers"]
    threads = job["cores"] // workers
    if job["runtime"] == "pipeline":
        answer = pipeline(job["graph"], threads)
    else:
        runtime = {"onnxruntime": onnx_runtime, "openvino": open_vino}[job["runtime"]]
        answer = answerer(runtime(job["graph"], threads, workers, job["precision"]), job["tokenizer"])
    answer(job["first"])
    answered_at = time.time()
    peak = next(
        line for line in Path("/proc/self/status").read_text().splitlines() if line.startswith("VmHWM")
    )

    def timed(row: Row) -> tuple[str, float]:
        started = time.perf_counter()
        return answer(row), time.perf_counter() - started

    with ThreadPoolExecutor(workers) as pool:
        list(pool.map(answer, sorted(rows, key=lambda row: len(row["context"]))[-workers:]))
        started = time.perf_counter()
        answers, latencies = zip(*pool.map(timed, rows), strict=True)
        rate = len(rows) / (time.perf_counter() - started)
    result = {"answered_at": answered_at, "mib": int(peak.split()[1]) / 1024, "rate": rate}
    print(json.dumps({**result, "answers": answers, "latencies": latencies}))


if __name__ == "__main__":
    main()
