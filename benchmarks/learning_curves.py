"""Held-out F1 against the questions seen, for models that `truespan train` made."""

from itertools import cycle
from pathlib import Path

from matplotlib import rc_context
from matplotlib.figure import Figure
from measure import read_log, read_recipe

COLOURS = ["#555555", "#0072b2", "#008c64", "#d55e00"]


def draw(models: dict[str, Path], file: Path) -> None:
    figure = Figure(figsize=(7, 3.6), layout="constrained")
    axes = figure.subplots()
    for (label, model), colour, marker in zip(models.items(), cycle(COLOURS), cycle("osD^vP"), strict=False):
        batch = read_recipe(model)["run"]["batch_size"]
        scored = [entry for entry in read_log(model) if "held_out_f1" in entry]
        thousands = [entry["step"] * batch / 1000 for entry in scored]
        scores = [entry["held_out_f1"] for entry in scored]
        axes.plot(thousands, scores, label=label, color=colour, marker=marker, markersize=4)
    axes.set(xlabel="Thousands of questions seen", ylabel="F1 on held-out articles", xlim=(0, None))
    axes.grid(alpha=0.3)
    axes.legend(loc="lower right")
    # Text stays text, and the same figures give the same file.
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "curves"}):
        figure.savefig(file, metadata={"Date": None, "Creator": None})
