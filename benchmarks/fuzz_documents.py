"""Feeds the readers of documents repeated markup and damaged real files.

It fails on a crash, or on too much time or memory.

python benchmarks/fuzz_documents.py [--seed N] [--rounds N]
"""

import argparse
import io
import random
import re
import subprocess
import tempfile
import time
import zipfile
from collections.abc import Iterator
from pathlib import Path

import pymupdf
from measure import BINARY

REAL = Path(__file__).resolve().parent.parent / "tests/fixtures/reading"
BYTES = 400_000
# Work that grows with the square of the input takes a hundred times these at that size.
MOST_SECONDS = 4.0
MOST_MIB = 600
COMMON = ["\n", "\n\n", " ", "    ", "a", "é", "1", "🚀"]
# The marks of each format, with ¦ between them.
MARKUP = {
    "md": (
        '!!! a\n¦=== "a"\n¦:::a\n¦:::¦```¦```{tab}\n¦<Tab a={¦<Tab>¦</Tab>¦<b>¦</b>¦{/*¦import {\n¦'
        "---\n¦# ¦- ¦> ¦|a|¦\n|-|\n¦[¦](¦*¦~~¦&amp;¦\t"
    ),
    "rst": (
        ".. ¦.. a::¦.. tab:: a\n¦.. csv-table::\n ¦.. list-table::\n ¦* ¦- ¦===\n¦== ==\n¦+--+\n¦"
        '| a |¦::\n¦`¦``¦:a:¦|a|¦**¦\\¦_¦[1]_¦"¦,¦ <'
    ),
    "html": (
        "<div>¦</div>¦<p class=a>¦<style>.a ~ .a b{display:none}</style>¦"
        "<style>p:has(b) {float:left}</style>¦<style>¦a{¦}¦@media{¦&¦:is(¦<math>¦<mfrac>¦<select>¦"
        "<option>¦<table>¦<tr>¦<td rowspan=999 colspan=999>¦<th>¦<a href=#a>¦<i id=a hidden>¦"
        "<i role=tab>¦<i role=tabpanel>¦<sup>¦<li>¦<a:b>¦<![CDATA[¦<h1>¦<img alt=a>¦<s>"
    ),
    "csv": (',¦;¦\t¦"¦""¦\r¦a,1\n¦,,,,,,,,'),
    "pdf": (
        "BT /F 9 Tf X Y Td (a 1) Tj ET\n¦BT /F 9 Tf 9 9 Td (a) Tj ET\n¦"
        "BT /F 1 Tf X Y Td (1) Tj ET\n¦BT /F 4 Tf 0.7 0.7 -0.7 0.7 X Y Tm (\\302a) Tj ET\n¦"
        "X Y 9 9 re f\n¦X Y 9 9 re S\n¦0 0 600 800 re f\n¦0 Y m 600 Y l S\n¦X 0 m X 800 l S\n¦"
        "X Y 20 0.5 re f\n¦q ¦0 0 600 800 re W n\n¦1 g ¦/S<</ActualText(a)>>BDC ¦EMC "
    ),
}


def repeated(draw: random.Random, kind: str) -> tuple[str, bytes]:
    marks = MARKUP[kind].split("¦") + ([] if kind == "pdf" else COMMON)
    head, unit = ("".join(draw.choices(marks, k=draw.randint(least, 4))) for least in (0, 1))
    text = head + unit * (BYTES // len(unit.encode()))
    if kind != "pdf":
        return f"{head!r} and {unit!r}", text.encode()
    document = pymupdf.open()
    page = document.new_page()
    page.insert_text((9, 9), "a", fontname="helv")
    content = re.sub("[XY]", lambda _: str(draw.randrange(600)), text.replace("/F ", "/helv "))
    document.update_stream(page.get_contents()[0], content.encode())
    return f"{head!r} and {unit!r}", document.tobytes()


def damaged(draw: random.Random, content: bytes) -> bytes:
    """Numbers become extreme, and stretches are dropped or doubled."""
    for _ in range(draw.randint(1, 12)):
        at = draw.randrange(len(content) + 1)
        found = re.compile(draw.choice([rb"\d+", rb"\d+", rb"<[^<>]*/>", rb"[^<>]{1,9}"])).search(content, at)
        if found:
            extreme = draw.choice([b"0", b"-1", b"9" * 9, b"18446744073709551615", b"", found[0][:40] * 300])
            content = content[: found.start()] + extreme + content[found.end() :]
    return content


def damaged_file(draw: random.Random, path: Path) -> bytes:
    if path.suffix == ".pdf":
        return damaged(draw, pymupdf.open(path).tobytes(expand=255))
    if not zipfile.is_zipfile(path):
        return damaged(draw, path.read_bytes())
    out = io.BytesIO()
    with zipfile.ZipFile(path) as original, zipfile.ZipFile(out, "w") as copy:
        for name in original.namelist():
            copy.writestr(
                name, damaged(draw, original.read(name)) if draw.random() < 0.4 else original.read(name)
            )
    return out.getvalue()


def cases(draw: random.Random, rounds: int) -> Iterator[tuple[str, str, bytes]]:
    files = sorted(path for path in REAL.iterdir() if path.suffix != ".json")
    for _ in range(rounds):
        for kind in MARKUP:
            yield kind, *repeated(draw, kind)
        for path in draw.sample(files, 5):
            yield path.suffix[1:], f"a damaged {path.name}", damaged_file(draw, path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--rounds", type=int, default=100)
    arguments = parser.parse_args()
    folder, faults, slowest = Path(tempfile.mkdtemp()), 0, dict[str, float]()
    for number, (kind, name, content) in enumerate(cases(random.Random(arguments.seed), arguments.rounds)):
        path, started = folder / f"{number}.{kind}", time.perf_counter()
        path.write_bytes(content)
        limits = ["prlimit", f"--data={MOST_MIB << 20}", "timeout", "10"]
        code = subprocess.run([*limits, BINARY, "index", "--show", path], capture_output=True).returncode
        seconds = time.perf_counter() - started
        slowest[kind] = max(slowest.get(kind, 0.0), seconds)
        if code in (0, 2) and seconds <= MOST_SECONDS:
            path.unlink()
        else:
            faults += 1
            print(f"{path}, {name}: exit code {code} after {seconds:.1f} s", flush=True)
    for kind, seconds in slowest.items():
        print(f"{kind}: at most {seconds:.1f} s")
    raise SystemExit(f"{faults} faults" if faults else None)


if __name__ == "__main__":
    main()
