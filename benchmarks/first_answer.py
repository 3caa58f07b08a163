"""From process start to one answer, with the model cached: truespan and transformers' pipeline in turns."""

import os
import statistics
import sys

from measure import BINARY, DEFAULT_MODEL, describe_cpu, run, spread

QUESTION, PASSAGE = "Where do the ships sail from?", "Ships sail from Rotterdam."
PIPELINE = (
    "import sys, transformers\n"
    "answer = transformers.pipeline('question-answering', sys.argv[1])\n"
    "print(answer(question=sys.argv[2], context=sys.argv[3]))"
)
COMMANDS: dict[str, list[object]] = {
    "truespan": [BINARY, "ask", QUESTION, "--context", PASSAGE],
    "pipeline": [sys.executable, "-c", PIPELINE, DEFAULT_MODEL, QUESTION, PASSAGE],
}
TURNS = 5


def main() -> None:
    for command in COMMANDS.values():
        run(*command)
    os.environ["HF_HUB_OFFLINE"] = "1"
    turns = [[run(*command) for command in COMMANDS.values()] for _ in range(TURNS)]
    print(describe_cpu())
    medians = []
    for name, runs in zip(COMMANDS, zip(*turns, strict=True), strict=True):
        seconds = [each.seconds for each in runs]
        medians.append(statistics.median(seconds))
        print(f"{name}: {spread(seconds)} s, peak {max(each.peak_mib for each in runs):.0f} MiB")
    print(f"truespan answers {medians[1] / medians[0]:.1f} times sooner")


if __name__ == "__main__":
    main()
