"""The built-in reader: its numbers, its evidence, and the folders that are made from it."""

import json
import math

import pytest
from conftest import ROOT

GOLDEN = json.loads((ROOT / "tests/fixtures/reader/golden.json").read_text())
POLICY = "Staff get 25 days of leave. Contractors are not eligible for paid leave. Requests go to HR."
YES_OR_NO = ["ask", "Do contractors get paid leave?", "--context", POLICY]


def test_it_has_the_logits_that_transformers_gives_and_tells_siblings_apart(truespan):
    for row in GOLDEN:
        found = truespan("ask", row["question"], "--context", row["passage"], "--top-k", 50, "--dtype=f32")
        scores = {own["answer"]: own["score"] for own in found}
        assert math.log(scores["$45"] / scores[""]) == pytest.approx(row["$45"] - row["null"], abs=1e-2)
        assert found[0]["answer"] == ("$45" if row["passage"].startswith("Heron Lake") else "")


def test_yes_or_no_gets_its_sentence_as_evidence_and_the_base_model_is_as_it_was(truespan):
    [found] = truespan(*YES_OR_NO)
    assert (found["answer"], found["evidence"]) == ("Contractors are not eligible for paid leave.", True)
    assert POLICY[found["start"] : found["end"]] == found["answer"]
    [plain] = truespan(*YES_OR_NO, "--model", "deepset/tinyroberta-squad2")
    assert "evidence" not in plain
    assert "evidence" not in truespan("ask", "How much leave do staff get?", "--context", POLICY)[0]


def test_the_sample_audit_shows_it_beside_its_base(truespan):
    report = truespan("audit")
    names = [report[key]["id"] for key in ["model", "baseline"]]
    assert names == ["truespan-reader-1", "deepset/tinyroberta-squad2"]
    near = report["results"][0]
    assert near["deployed"]["adv_f1"] > near["baseline"]["deployed"]["adv_f1"] + 10


def test_its_calibrated_folder_is_the_whole_model(shared, truespan, tmp_path):
    import transformers

    calibrate = ["calibrate", shared / "data/workplace/held-out.csv", "--out", "final"]
    truespan(*calibrate)
    # The folder is known for the same model.
    truespan(*calibrate)
    assert truespan(*YES_OR_NO, "--model", "final", "--abstain", "never")[0]["evidence"]
    assert 'base_model: "deepset/tinyroberta-squad2"' in (tmp_path / "final/README.md").read_text()

    model = transformers.AutoModelForQuestionAnswering.from_pretrained(tmp_path / "final")
    tokenizer = transformers.AutoTokenizer.from_pretrained(tmp_path / "final")
    output = model(**tokenizer(GOLDEN[0]["question"], GOLDEN[0]["passage"], return_tensors="pt"))
    null = output.start_logits[0, 0] + output.end_logits[0, 0]
    assert null.item() == pytest.approx(GOLDEN[0]["null"], abs=1e-2)
