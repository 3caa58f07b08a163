"""Public data sets, against their published counts and the official scripts' scores."""

import gzip
import json
import re
import shutil
import subprocess
import threading
from collections import Counter
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

ADDSENT = "data/adversarial/sample1k-HCVerifyAll.json.gz"


def test_every_file_has_its_listed_questions(shared, binary):
    listed = re.findall(
        r"^\| `(\S+)` \| ([\d,]+)(?![\d,]| entries)", (shared / "data/README.md").read_text(), re.M
    )
    # One is a folder, and the other holds the parts from which benchmarks/near_miss.py makes a set.
    listed = [(name, count) for name, count in listed if not name.startswith(("workplace", "near-miss"))]
    assert len(listed) >= 25
    for name, count in listed:
        done = subprocess.run([binary, "check", shared / "data" / name, "--json"], capture_output=True)
        assert json.loads(done.stdout)["questions"] == int(count.replace(",", "")), name


def test_scores_equal_the_official_scripts(shared, truespan, tmp_path):
    expected = json.loads((shared / "data/predictions/expected-scores.json").read_text())
    assert len(expected) >= 9
    for name, entry in expected.items():
        if name.startswith("predicted_answer"):
            data, predictions = shared / "data" / name.split()[-1], tmp_path / "own.json"
            rows = map(json.loads, gzip.decompress(data.read_bytes()).splitlines())
            predictions.write_text(json.dumps({row["id"]: row["predicted_answer"] for row in rows}))
        else:
            data, predictions = shared / "data" / entry["data"], shared / "data" / name.split()[0]
        scores = truespan("score", data, predictions)
        assert {key: scores[key] for key in entry["scores"]} == pytest.approx(entry["scores"], abs=1e-9), name


def test_reference_answers_give_the_published_worst_case(shared, truespan):
    answers = shared / "reference/tinyroberta-squad2.addsent.json"
    for data, figures in [
        (ADDSENT, [90.32, 69.42, 77.97]),
        (ADDSENT.replace("All", "Sample"), [90.32, 77.44, 83.24]),
    ]:
        scores = truespan("score", shared / data, answers)
        assert [scores["orig_f1"], scores["adv_f1"], scores["f1"]] == pytest.approx(figures, abs=0.005)


def test_covid_qas_misplaced_answers_are_found_and_repaired(shared, truespan):
    data = shared / "data/formats/haystack-covidqa-200423.json.gz"
    assert Counter(p["kind"] for p in truespan("check", data, code=1)["problems"]) == {
        "misplaced_answer": 234
    }
    assert truespan("check", data, "--fix", "fixed.json")["repaired"] == 234
    assert truespan("check", "fixed.json")["problems"] == []


def test_subjqas_repeated_ids_are_found(shared, truespan):
    found = truespan("check", shared / "data/formats/subjqa-electronics-dev.csv", code=1)
    assert found["unanswerable"] == 162
    assert Counter(problem["kind"] for problem in found["problems"])["duplicate_id"] == 6


def test_parquet_holds_the_same_rows_as_its_json(shared, truespan, tmp_path):
    truespan("check", shared / "data/formats/xquad.en.converted.parquet", "--fix", "a.json")
    truespan("check", shared / "data/robustness/xquad/xquad.en.json", "--fix", "b.json")
    assert json.loads((tmp_path / "a.json").read_text()) == json.loads((tmp_path / "b.json").read_text())


def test_addsent_covers_most_of_the_published_sets_questions(shared, truespan):
    assert truespan("attack", shared / ADDSENT, "--kind", "addsent", "--out", "a.json")["coverage"] >= 0.8
    assert truespan("check", "a.json")["problems"] == []


@pytest.mark.parametrize("language", ["zh", "ar"])
def test_other_languages_are_recognised(shared, truespan, language):
    [data] = (shared / "data/robustness/xquad").glob(f"xquad.{language}.*")
    summary = truespan("attack", data, "--kind", "addsent", "--out", "a.json")
    assert (summary["not_english"], summary["coverage"]) == (1190, 0)


def test_a_name_is_fetched_once_and_works_as_data(shared, truespan, tmp_path, monkeypatch):
    mirror = tmp_path / "mirror"
    mirror.mkdir()
    (mirror / "addsent").write_bytes(gzip.decompress((shared / ADDSENT).read_bytes()))
    monkeypatch.setenv("TRUESPAN_CACHE", str(tmp_path / "cache"))
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=mirror)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("TRUESPAN_DATA_MIRROR", f"http://127.0.0.1:{server.server_port}")
        [result] = truespan("audit", "addsent", "--limit", 2)["results"]
        assert (result["set"], result["attack"], result["questions"]) == ("addsent", "published", 2)
        shutil.rmtree(mirror)
        assert truespan("check", "addsent")["questions"] == 3560
        server.shutdown()
