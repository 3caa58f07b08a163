"""Input past each default limit is refused by a process that has little memory."""

import gzip
import resource
import subprocess

import pytest

MIB = 1 << 20
# Address space, of which the binary takes about half. A set at the limit on rows has to be held too.
MEMORY = 400 * MIB
MEMORY_FOR_ROWS = 560 * MIB


@pytest.mark.parametrize(
    ("opening", "filler", "mebibytes", "flag"),
    [
        (b"[", b" ", 2049, "--max-data-mib"),
        (b"[", b"[", 1000, "--max-nesting"),
        (b'{"question": "Who?", "context": "', b"x", 1000, "--max-passage-chars"),
        (b"question,context\nWho?,", b"x", 1000, "--max-passage-chars"),
        (b"context,question\nAda won.,", b"x", 1, "--max-question-chars"),
        (b"question,context\n", b"a,b\n", 9, "--max-rows"),
    ],
)
def test_refusal_under_a_memory_cap(binary, tmp_path, opening, filler, mebibytes, flag):
    (tmp_path / "big.gz").write_bytes(gzip.compress(opening) + gzip.compress(filler * MIB) * mebibytes)
    memory = MEMORY_FOR_ROWS if flag == "--max-rows" else MEMORY
    done = subprocess.run(
        [binary, "check", tmp_path / "big.gz"],
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (memory, memory)),
    )
    assert done.returncode == 2
    assert flag in done.stderr
