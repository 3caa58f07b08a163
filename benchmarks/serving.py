"""The server beside `predict` on the same rows, and then under ten times the load that it can carry."""

import argparse
import asyncio
import json
import re
import statistics
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from measure import BINARY, describe_cpu, read_squad, run, spread

CLIENTS = 16


@contextmanager
def serving(*flags: str) -> Iterator[tuple[int, int]]:
    """A server's port on loopback, and its process."""
    with subprocess.Popen(
        [BINARY, "serve", "--port", "0", *flags], stderr=subprocess.PIPE, text=True
    ) as server:
        try:
            assert server.stderr is not None
            yield (
                next(int(line.split(":")[-1]) for line in server.stderr if line.startswith("listening")),
                server.pid,
            )
        finally:
            server.terminate()


async def request(port: int, line: str, body: bytes = b"") -> tuple[int, float]:
    """The status and the seconds taken. A plain socket leaves the cores to the server."""
    started = time.perf_counter()
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    head = f"{line} HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\nContent-Length: {len(body)}\r\n\r\n"
    writer.write(head.encode() + body)
    status = int((await reader.readline()).split()[1])
    writer.close()
    return status, time.perf_counter() - started


async def steady(port: int, bodies: list[bytes]) -> tuple[float, list[float]]:
    waiting, started = iter(bodies), time.perf_counter()

    async def client() -> list[tuple[int, float]]:
        return [await request(port, "POST /", body) for body in waiting]

    replies = sum(await asyncio.gather(*(client() for _ in range(CLIENTS))), [])
    assert {status for status, _ in replies} == {200}
    return len(bodies) / (time.perf_counter() - started), [seconds for _, seconds in replies]


async def overload(port: int, pid: int, bodies: list[bytes], rate: float, seconds: int) -> None:
    sent, checks, memory, started = [], [], [], time.perf_counter()
    for number in range(int(rate * seconds)):
        await asyncio.sleep(started + number / rate - time.perf_counter())
        sent.append(asyncio.create_task(request(port, "POST /", bodies[number % len(bodies)])))
        if number % int(rate) == 0:
            checks.append(asyncio.create_task(request(port, "GET /health")))
            memory.append(
                int(re.findall(r"VmRSS:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) >> 10
            )
    replies, health = await asyncio.gather(*sent), await asyncio.gather(*checks)
    refusals = [taken for status, taken in replies if status == 429]
    print(
        f"at {rate:.0f} requests a second for {seconds} s: {dict(Counter(status for status, _ in replies))}"
    )
    print(f"  a refusal takes {1000 * statistics.median(refusals):.1f} ms")
    print(f"  MiB every 10 s: {memory[::10]}, peak {max(memory)}")
    statuses, times = zip(*health, strict=True)
    print(f"  /health: {dict(Counter(statuses))}, at most {1000 * max(times):.0f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--rows", type=int, default=200)
    parser.add_argument("--turns", type=int, default=3)
    arguments = parser.parse_args()
    parts = [part for article in read_squad(arguments.data)["data"] for part in article["paragraphs"]]
    rows = [
        {"question": entry["question"], "context": part["context"]} for part in parts for entry in part["qas"]
    ]
    rows = rows[:: len(rows) // arguments.rows][: arguments.rows]
    bodies = [json.dumps({"inputs": row}).encode() for row in rows]
    print(describe_cpu())
    with tempfile.TemporaryDirectory() as work, serving() as (port, pid):
        (data := Path(work) / "rows.json").write_text(json.dumps(rows))
        direct, served, latencies = [], [], []
        for _ in range(arguments.turns):
            done = json.loads(run(BINARY, "predict", data, "--out", Path(work) / "out.json", "--json").output)
            direct.append(len(rows) / done["seconds"])
            rate, seconds = asyncio.run(steady(port, bodies))
            served.append(rate)
            latencies += seconds
        print(f"questions a second: predict {spread(direct)}, served {spread(served)}")
        print(f"ratio of the medians: {statistics.median(served) / statistics.median(direct):.2f}")
        cuts = statistics.quantiles(latencies, n=100)
        print(f"latency: median {cuts[49]:.2f} s, 99th percentile {cuts[98]:.2f} s")
        asyncio.run(overload(port, pid, bodies, 10 * statistics.median(served), 41))


if __name__ == "__main__":
    main()
