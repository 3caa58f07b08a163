"""The figures of finished training runs, a line for each run, and what they say across seeds.

A study takes more hours than one machine is usually free for. Its ledger lets the runs be made on several.
"""

import json
import math
import statistics
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from pathlib import Path

from measure import CORES, describe_cpu, print_header, print_row
from scipy.stats import t as student_t
from training import Recipe, fingerprint, minutes, read_log, train_once

LEDGERS = Path(__file__).with_name("ledgers")
# A model's label, and one of its scores.
Cell = tuple[str, str]


@dataclass
class Model:
    label: str
    recipe: Recipe
    seeds: Sequence[int]


@dataclass
class Run:
    model: str
    seed: int
    # The recipe's fingerprint.
    recipe: str
    cpu: str
    scores: dict[str, float]
    # The questions seen, and the F1 on held-out articles, at each evaluation.
    curve: list[tuple[int, float]]


@dataclass
class Claim:
    """That `first` less `second` has the sign of `paper`, or with a `margin` that it is within that of 0."""

    text: str
    paper: float
    first: Cell
    second: Cell
    margin: float | None = None


class Ledger:
    def __init__(self, file: Path, models: list[Model]) -> None:
        """A run of a recipe that has changed since does not count."""
        self.file, self.models = file, models
        current = {model.label: fingerprint(model.recipe) for model in models}
        lines = file.read_text().splitlines() if file.exists() else []
        stored = [Run(**json.loads(line)) for line in lines]
        self.runs = [run for run in stored if current.get(run.model) == run.recipe]

    def lacking(self) -> list[tuple[Model, int]]:
        done = {(run.model, run.seed) for run in self.runs}
        planned = [(model, seed) for model in self.models for seed in model.seeds]
        return [(model, seed) for model, seed in planned if (model.label, seed) not in done]

    def complete(
        self,
        only: list[str] | None,
        out: Path,
        flags: list[object],
        score: Callable[[Model, Path], dict[str, float]],
    ) -> None:
        """Trains and scores the runs that it lacks, or `only` some such as "Baseline:1", one on each core."""
        lacking = {f"{model.label}:{seed}": (model, seed) for model, seed in self.lacking()}
        for name in only or []:
            if name not in lacking:
                raise SystemExit(f"{name} is not among the runs to make: {'; '.join(lacking)}")

        def make(name: str) -> None:
            model, seed = lacking[name]
            folder = train_once(model.recipe, seed, out, *flags)
            scores = {"Minutes": minutes(folder)} | score(model, folder)
            batch = model.recipe["run"]["batch_size"]
            evaluations = [entry for entry in read_log(folder) if "held_out_f1" in entry]
            curve = [(entry["step"] * batch, round(entry["held_out_f1"], 2)) for entry in evaluations]
            rounded = {key: round(value, 2) for key, value in scores.items()}
            run = Run(model.label, seed, fingerprint(model.recipe), describe_cpu(), rounded, curve)
            self.runs.append(run)
            with self.file.open("a") as file:
                file.write(json.dumps(asdict(run), ensure_ascii=False) + "\n")

        self.file.parent.mkdir(exist_ok=True)
        with ThreadPoolExecutor(CORES) as pool:
            list(pool.map(make, only or lacking))

    def by_seed(self, cell: Cell) -> dict[int, float]:
        model, score = cell
        return {
            run.seed: run.scores[score] for run in self.runs if run.model == model and score in run.scores
        }

    def print_scores(self, corner: str, columns: list[str], rows: dict[str, list[Cell]]) -> None:
        print_header(corner, "Seeds", *columns)
        for label, cells in rows.items():
            values = [list(self.by_seed(cell).values()) for cell in cells]
            if values[0]:
                print_row(label, str(len(values[0])), *(mean_and_range(own) for own in values))
        print()

    def print_claims(self, claims: list[Claim]) -> None:
        print_header("Claim", "The paper", "Ours", "95% interval", "Verdict")
        for claim in claims:
            first, second = self.by_seed(claim.first), self.by_seed(claim.second)
            differences = [first[seed] - second[seed] for seed in first if seed in second]
            interval = self.interval(claim, differences)
            print_row(
                claim.text,
                figure(claim.paper, "+"),
                mean_and_range(differences, "+"),
                " to ".join(figure(end, "+") for end in interval) if interval else "",
                verdict(claim, interval) if differences else "Not measured",
            )
        print()

    def interval(self, claim: Claim, differences: list[float]) -> tuple[float, float] | None:
        """Student's interval for the mean of the differences. It covers the luck of training alone."""
        if len(differences) < 2:
            return None
        (first, score), (second, _) = claim.first, claim.second
        if first == second:
            variance, freedom = statistics.variance(differences), len(differences) - 1
        else:
            # Two or three seeds say little about a spread, so every model with this score adds to it.
            groups = [list(self.by_seed((model.label, score)).values()) for model in self.models]
            groups = [group for group in groups if len(group) > 1]
            freedom = sum(len(group) - 1 for group in groups)
            squares = sum((len(group) - 1) * statistics.variance(group) for group in groups)
            # A difference has the noise of two runs.
            variance = 2 * squares / freedom
        reach = float(student_t.ppf(0.975, freedom)) * math.sqrt(variance / len(differences))
        return statistics.mean(differences) - reach, statistics.mean(differences) + reach


def verdict(claim: Claim, interval: tuple[float, float] | None) -> str:
    if interval is None:
        return "Open"
    # Turned so that the paper's side is the positive one.
    low, high = sorted(end * math.copysign(1, claim.paper) for end in interval)
    if claim.margin is not None:
        if -claim.margin < low and high < claim.margin:
            return "Holds"
        return "Fails" if low > claim.margin or high < -claim.margin else "Open"
    if high < 0:
        return "Reversed"
    is_smaller = high < abs(claim.paper)
    if low > 0:
        return "Holds, smaller" if is_smaller else "Holds"
    return "Not at that size" if is_smaller else "Open"


def figure(value: float, sign: str = "") -> str:
    return "0.0" if round(value, 1) == 0 else f"{value:{sign}.1f}".replace("-", "−")


def mean_and_range(values: list[float], sign: str = "") -> str:
    if not values:
        return ""
    mean = figure(statistics.mean(values), sign)
    return (
        mean if len(values) == 1 else f"{mean} ({figure(min(values), sign)} to {figure(max(values), sign)})"
    )
