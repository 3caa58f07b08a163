"""What the benchmarks share: the binary, the data, and a child process's time and memory."""

import gzip
import json
import os
import platform
import re
import statistics
import subprocess
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

BINARY = Path(
    os.environ.get("TRUESPAN_BINARY", Path(__file__).resolve().parent.parent / "target/release/truespan")
)
BASE_MODEL = "deepset/tinyroberta-squad2"
CORES = len(os.sched_getaffinity(0))


@dataclass
class Measured:
    seconds: float
    peak_mib: float
    output: str


def run(*command: object) -> Measured:
    """Runs a command to its end. Its peak cannot read lower than this process's own."""
    started = time.perf_counter()
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, text=True) as child:
        assert child.stdout is not None
        output = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
    if status != 0:
        raise SystemExit(f"{command[:2]} failed")
    return Measured(time.perf_counter() - started, usage.ru_maxrss / 1024, output)


def read_squad(path: Path) -> Any:
    return json.loads(gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes())


def describe_cpu() -> str:
    info = Path("/proc/cpuinfo").read_text()
    name = re.search(r"model name\s*: (.*)", info)
    vectors = next((flag for flag in ["avx512f", "avx2", "asimd"] if flag in info.split()), "no vector unit")
    return f"{name[1] if name else platform.machine()}, {vectors}, {CORES} cores"


def spread(values: Sequence[float], digits: int = 2) -> str:
    return f"{statistics.median(values):.{digits}f} ({min(values):.{digits}f} to {max(values):.{digits}f})"


def print_row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def print_header(*cells: str) -> None:
    print_row(*cells)
    print("|---" + "|--:" * (len(cells) - 1) + "|")
