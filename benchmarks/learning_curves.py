"""Held-out F1 against the questions seen, for the runs of a ledger."""

from itertools import cycle
from pathlib import Path

from ledger import Run
from matplotlib import rc_context
from matplotlib.figure import Figure

COLOURS = ["#555555", "#0072b2", "#008c64", "#d55e00"]


def draw(runs: list[Run], file: Path) -> None:
    figure = Figure(figsize=(7, 3.6), layout="constrained")
    axes = figure.subplots()
    for run, colour, marker in zip(runs, cycle(COLOURS), cycle("osD^vP"), strict=False):
        thousands = [questions / 1000 for questions, _ in run.curve]
        scores = [f1 for _, f1 in run.curve]
        axes.plot(thousands, scores, label=run.model, color=colour, marker=marker, markersize=4)
    axes.set(xlabel="Thousands of questions seen", ylabel="F1 on held-out articles", xlim=(0, None))
    axes.grid(alpha=0.3)
    axes.legend(loc="lower right")
    # Text stays text, and the same figures give the same file.
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "curves"}):
        figure.savefig(file, metadata={"Date": None, "Creator": None})
