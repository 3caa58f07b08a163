"""The papers' tables: their statistics against SciPy's own tests, and the manual against the ledgers."""

import importlib
import json
import subprocess
import sys
from dataclasses import asdict

import pytest
from conftest import ROOT
from scipy import stats

BENCHMARKS = ROOT / "benchmarks"


@pytest.fixture
def ledger(monkeypatch):
    monkeypatch.syspath_prepend(BENCHMARKS)
    return importlib.import_module("ledger")


def opened(ledger, file, scores, recipe=None):
    """`scores` has each model's scores for each seed. They are stored as runs of the empty recipe."""
    lines = [
        json.dumps(asdict(ledger.Run(model, seed, ledger.fingerprint({}), "a CPU", own, [])))
        for model, seeds in scores.items()
        for seed, own in enumerate(seeds)
    ]
    file.write_text("\n".join(lines))
    return ledger.Ledger(file, [ledger.Model(model, recipe or {}, range(3)) for model in scores])


def test_two_models_get_the_interval_of_a_two_sample_test(ledger, tmp_path):
    new, old = [61.0, 63.5, 62.0], [60.0, 60.5, 61.5]
    scores = {"new": [{"F1": f1} for f1 in new], "old": [{"F1": f1} for f1 in old]}
    claim = ledger.Claim("", 1.0, ("new", "F1"), ("old", "F1"))
    found = opened(ledger, tmp_path / "runs.jsonl", scores).interval(claim, [1.0, 3.0, 0.5])
    assert found == pytest.approx(tuple(stats.ttest_ind(new, old).confidence_interval()))


def test_two_scores_of_one_model_get_the_interval_of_a_paired_test(ledger, tmp_path):
    first, second = [40.0, 45.0, 43.0], [41.0, 47.0, 44.5]
    scores = {"model": [{"a": a, "b": b} for a, b in zip(first, second, strict=True)]}
    claim = ledger.Claim("", -1.0, ("model", "a"), ("model", "b"))
    found = opened(ledger, tmp_path / "runs.jsonl", scores).interval(claim, [-1.0, -2.0, -1.5])
    assert found == pytest.approx(tuple(stats.ttest_rel(first, second).confidence_interval()))


@pytest.mark.parametrize(
    ("paper", "margin", "interval", "expected"),
    [
        (2.0, None, (0.5, 2.5), "Holds"),
        (2.0, None, (0.5, 1.5), "Holds, smaller"),
        (2.0, None, (-0.5, 1.5), "Not at that size"),
        (2.0, None, (-0.5, 2.5), "Open"),
        (2.0, None, (-1.5, -0.5), "Reversed"),
        (2.0, None, None, "Open"),
        (-2.0, None, (-2.5, -0.5), "Holds"),
        (-2.0, None, (0.5, 1.5), "Reversed"),
        (0.0, 0.5, (-0.2, 0.3), "Holds"),
        (0.0, 0.5, (-0.2, 0.7), "Open"),
        (0.0, 0.5, (-0.9, -0.7), "Fails"),
    ],
)
def test_a_verdict_follows_the_interval(ledger, paper, margin, interval, expected):
    assert ledger.verdict(ledger.Claim("", paper, ("", ""), ("", ""), margin), interval) == expected


def test_the_runs_of_a_changed_recipe_are_made_again(ledger, tmp_path):
    file, scores = tmp_path / "runs.jsonl", {"model": [{"F1": 1.0}, {"F1": 2.0}]}
    assert [seed for _, seed in opened(ledger, file, scores).lacking()] == [2]
    assert [seed for _, seed in opened(ledger, file, scores, {"run": {"epochs": 1}}).lacking()] == [0, 1, 2]


@pytest.mark.parametrize("script", ["table2.py", "esc.py"])
def test_the_manual_has_the_tables_that_a_ledger_gives(script):
    printed = subprocess.check_output([sys.executable, BENCHMARKS / script, "tables"], text=True)
    manual = (ROOT / "docs/results.md").read_text()
    tables = printed.strip().split("\n\n")
    assert len(tables) >= 3
    for table in tables:
        assert f"\n{table}\n\n" in manual
