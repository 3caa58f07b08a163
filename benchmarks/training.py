"""What the benchmarks that train share: recipes, runs that resume, and articles held out for choosing."""

import hashlib
import json
import tomllib
from pathlib import Path
from typing import Any

from measure import BINARY, read_squad, run

RECIPES = Path(__file__).resolve().parent.parent / "recipes"
# A recipe's tables, by name.
Recipe = dict[str, Any]


def read_recipe(file: Path, changes: Recipe | None = None) -> Recipe:
    """`changes` sets keys, as in {"run": {"steps": 9}}. A table that it sets to None is left out."""
    recipe = tomllib.loads(file.read_text())
    for name, table in (changes or {}).items():
        if table is None:
            del recipe[name]
        else:
            recipe[name] = recipe.get(name, {}) | table
    return recipe


def fingerprint(recipe: Recipe) -> str:
    """It changes with any setting, and not with the file's comments or order."""
    return hashlib.sha256(json.dumps(recipe, sort_keys=True).encode()).hexdigest()[:12]


def train_once(recipe: Recipe, seed: int, out: Path, *flags: object) -> Path:
    """Trains on one thread, from where an earlier run stopped, and gives the model's folder in `out`."""
    model = out / f"{fingerprint(recipe)}-{seed}"
    if (model / "README.md").exists():
        return model
    tables = dict(recipe)
    lines = [f"schema_version = {tables.pop('schema_version')}"]
    for name, table in tables.items():
        lines += [f"[{name}]", *(f"{key} = {json.dumps(value)}" for key, value in table.items())]
    file = model.with_suffix(".toml")
    file.write_text("\n".join(lines))
    # A CPU with bf16 would otherwise train another model than one without.
    exact = [f"--seed={seed}", "--threads=1", "--dtype=f32"]
    run(BINARY, "train", file, *flags, *exact, "--out", model, "--resume")
    return model


def read_log(model: Path) -> list[Any]:
    """An entry for each step."""
    log = model.with_name(f"{model.name}-run") / "training/metrics.jsonl"
    return [json.loads(line) for line in log.read_text().splitlines()]


def minutes(model: Path) -> int:
    return int(round(read_log(model)[-1]["seconds"] / 60))


def audit(model: Path, name: str, *flags: object) -> list[Any]:
    """A result for each set and attack. A second call with this `name` takes the answers of the first."""
    report = model.with_name(f"{model.name}-{name}")
    own = ["--model", model, "--out", report, "--threads=1", "--json"]
    results: list[Any] = json.loads(run(BINARY, "audit", *flags, *own).output)["results"]
    return results


def hold_out(files: list[Path], every: int) -> tuple[list[Any], list[Any]]:
    """The articles to train on, and one title in `every`. A title is held out of all files together."""
    articles = [article for file in files for article in read_squad(file)["data"]]
    unseen = set(sorted({article["title"] for article in articles})[::every])
    return (
        [article for article in articles if article["title"] not in unseen],
        [article for article in articles if article["title"] in unseen],
    )


def questions(articles: list[Any]) -> list[Any]:
    """Each question as an article of its own, so that any choice of them is a set."""
    found = []
    for article in articles:
        for passage in article["paragraphs"]:
            for question in passage["qas"]:
                own = {"context": passage["context"], "qas": [question]}
                found.append({"title": article["title"], "paragraphs": [own]})
    return found


def evenly(items: list[Any], count: int) -> list[Any]:
    count = min(count, len(items))
    return [items[at * len(items) // count] for at in range(count)]


def write_squad(articles: list[Any], file: Path) -> Path:
    file.write_text(json.dumps({"data": articles}))
    return file
