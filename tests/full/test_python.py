"""The Python package, installed from its wheel."""

import json
import multiprocessing
import os
import pickle
import shutil
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest
import truespan as package
from conftest import BINARY, ROOT
from truespan import DataError, GateError, ModelError, TruespanWarning, UsageError, attack, audit, pipeline

TINY = str(ROOT / "tests/fixtures/models/roberta")
SAMPLE = str(ROOT / "crates/truespan-data/assets/sample.json")
CONTEXT = "🚀🚀 The launch is on Friday. The Zeebrugge ferry sails from Rotterdam."
WHEN, WHERE = "When is the launch?", "Where does the ferry sail from?"
PAIR = {"question": WHEN, "context": CONTEXT}
ENDLESS = "".join(f"{number} " for number in range(100_000))


@pytest.fixture(scope="module")
def ours():
    return pipeline("question-answering", model=package.BASE_MODEL)


def shape(result):
    """A result without its scores, or its weaker answers, which transformers merges by their text."""
    if isinstance(result, dict):
        return [(key, type(value) if key == "score" else value) for key, value in result.items()]
    result = list(result)
    if isinstance(result[0], dict) and result[-1]["score"] < 0.2:
        return len(result), shape(result[0])
    return [shape(part) for part in result]


def test_each_call_form_gives_what_transformers_gives(ours):
    import transformers

    theirs = transformers.pipeline("question-answering", model=package.BASE_MODEL)
    other = {"question": WHERE, "context": CONTEXT}
    for call in [
        lambda qa: qa(**PAIR),
        lambda qa: qa(WHEN, CONTEXT),
        lambda qa: qa(PAIR),
        lambda qa: qa([PAIR]),
        lambda qa: qa([PAIR, other], batch_size=2),
        lambda qa: qa(PAIR, other),
        lambda qa: qa(X=[PAIR, other]),
        lambda qa: qa([theirs.create_sample(**PAIR)]),
        lambda qa: qa(pair for pair in [PAIR, other]),
        lambda qa: qa(question=[WHEN, WHERE], context=CONTEXT),
        lambda qa: qa(question=[WHEN, WHERE], context=[CONTEXT] * 2, top_k=3),
        lambda qa: qa(**PAIR, top_k=2),
        lambda qa: qa(question="Which ferry sails?", context=CONTEXT, max_answer_len=1),
        lambda qa: qa(question="Who is the king of Spain?", context=CONTEXT, handle_impossible_answer=True),
        lambda qa: qa(question=WHERE, context="It rains. " * 40 + CONTEXT, max_seq_len=96),
    ]:
        assert shape(call(ours)) == shape(call(theirs))


def test_mistakes_raise_typed_errors(ours, tmp_path):
    for call, kind, words in [
        (lambda: ours(question="", context=CONTEXT), UsageError, "question"),
        (lambda: ours(question=WHEN, context=None), UsageError, "context"),
        (lambda: ours(question=[WHEN], context=[CONTEXT] * 2), UsageError, "2 contexts"),
        (lambda: ours(PAIR, top_k=0), UsageError, "top_k"),
        (lambda: ours(PAIR, top_kk=1), UsageError, "top_kk"),
        (lambda: ours(PAIR, doc_stride="9"), UsageError, "doc_stride"),
        (lambda: ours(PAIR, max_seq_len=2000), UsageError, "max_seq_len 2000"),
        (lambda: ours(WHEN, "\ud83d"), DataError, "surrogate"),
        (lambda: pipeline("summarization"), UsageError, "question-answering"),
        (lambda: pipeline(model=tmp_path), ModelError, "config.json"),
        (lambda: audit(tmp_path / "missing.csv", TINY), DataError, "missing.csv"),
        (lambda: audit(model=TINY, limt=3), UsageError, "limt"),
        (lambda: audit(model=lambda question, context: 7), ModelError, "gave a int"),
    ]:
        with pytest.raises(kind, match=words):
            call()
    assert issubclass(UsageError, ValueError) and issubclass(ModelError, OSError)
    with pytest.warns(TruespanWarning, match="max_question_len"):
        ours("please " * 500 + WHEN, CONTEXT)


def test_false_turns_off_what_a_folder_stores_and_a_baseline_has_no_guard(tmp_path):
    folder = shutil.copytree(TINY, tmp_path / "stored")
    (folder / "truespan.json").write_text('{"defaults": {"guard": true, "align_to_words": true}}')
    report = audit(SAMPLE, folder, attacks="none", baseline=folder)
    assert (report["model"]["guard"], report["baseline"]["guard"]) == (1, None)
    model = audit(SAMPLE, folder, attacks="none", guard=False, align_to_words=False)["model"]
    assert model["guard"] is None and "align_to_words" not in model


def test_the_functions_give_what_the_commands_give(truespan, tmp_path):
    assert audit(SAMPLE, TINY, attacks="addsent,typo", seed=3, guard=True) == truespan(
        "audit", SAMPLE, "--model", TINY, "--attacks", "addsent,typo", "--seed", 3, "--guard"
    )
    truespan("attack", SAMPLE, "--kind", "addsent", "--position", "start", "--out", "attacked.json")
    attacked = attack(SAMPLE, "addsent", position="start")
    assert attacked == json.loads((tmp_path / "attacked.json").read_text())
    truespan("predict", "attacked.json", "--model", TINY, "--out", "answers.json")
    answers = package.predict(attacked, TINY)
    assert answers == json.loads((tmp_path / "answers.json").read_text())
    assert package.score(attacked, answers) == truespan("score", "attacked.json", "answers.json")


def test_any_function_can_be_audited_and_gated():
    rows = [
        {
            "Q": f"When did {who} build the mill?",
            "context": f"{who} built the mill in 1874.",
            "answer": "1874",
        }
        for who in ["Oster", "Harlow"]
    ]
    options = {"attacks": ["addsent"], "columns": {"question": "Q"}}

    def last_word(context, question):
        return {"answer": context.split()[-1].rstrip(".")}

    with pytest.raises(GateError, match="adv_f1") as failure:
        audit(rows, last_word, fail_under={"adv_f1": 50}, **options)
    [result] = failure.value.report["results"]
    assert (result["forced"]["orig_f1"], result["forced"]["adv_f1"]) == (100, 0)
    report = audit(rows, lambda q, c: "1874", baseline=last_word, fail_over={"adv_wrong": 70}, **options)
    assert report["baseline"]["id"] == "last_word" and len(report["results"][0]["baseline"]["fixed"]) == 2
    with pytest.raises(ZeroDivisionError):
        audit(rows, lambda q, c: 1 / 0, **options)


def test_a_pipeline_is_audited_as_it_answers_and_follows_its_calibration(tmp_path):
    import shutil

    folder = shutil.copytree(ROOT / "tests/fixtures/models/bert", tmp_path / "model")
    qa = pipeline(model=folder)
    direct, wrapped = (audit(model=model, limit=10) for model in [qa, lambda q, c: qa(q, c)])
    assert direct["results"] == wrapped["results"] and direct["model"]["max_answer_len"] == 15
    stored = ROOT / "tests/fixtures/stored/settings-2"
    shutil.copy(stored / "truespan.json", folder)
    answer = pipeline(model=folder, max_answer_len=30, align_to_words=False)(
        "Where?", "The mill is by the road."
    )
    assert answer == pytest.approx(json.loads((stored / "answers.json").read_text())[0], abs=1e-3)


def test_other_threads_run_and_ctrl_c_stops_a_long_call(ours):
    # A shell's background job inherits an ignored SIGINT.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    # The timer's thread can only send the signal if the call has let go of the GIL.
    threading.Timer(2, os.kill, [os.getpid(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        ours(WHEN, ENDLESS, doc_stride=300)
    assert ours(PAIR)["answer"] == "Friday"


@pytest.mark.filterwarnings("ignore:.*fork.*")
def test_a_pipeline_survives_pickling_and_a_fork():
    qa = pipeline(model=TINY, top_k=2)
    assert pickle.loads(pickle.dumps(qa))(PAIR) == qa(PAIR)
    forking = multiprocessing.get_context("fork")
    results = forking.Queue()
    forking.Process(target=lambda: results.put(qa(PAIR)), daemon=True).start()
    assert results.get(timeout=120) == qa(PAIR)


@pytest.mark.filterwarnings("ignore:.*fork.*")
def test_an_attack_runs_in_a_fork_after_one_in_its_parent():
    expected = len(attack(SAMPLE, "addsent")["data"])
    forking = multiprocessing.get_context("fork")
    results = forking.Queue()
    forking.Process(target=lambda: results.put(len(attack(SAMPLE, "addsent")["data"])), daemon=True).start()
    assert results.get(timeout=120) == expected


def test_a_corrected_function_is_asked_afresh(tmp_path):
    rows = [{"question": f"When {n}?", "context": f"In 187{n}.", "answer": f"187{n}"} for n in range(4)]
    options = {"attacks": ["none"], "out": tmp_path / "report"}

    def faulty(question, context):
        return "It was 1066." if "0" in context else None

    def corrected(question, context):
        return f"It was in {context[3:7]}."

    corrected.__name__ = faulty.__name__
    [result] = audit(rows, faulty, **options)["results"]
    assert [result["failed"], result["failures"]["invented"], result["failures"]["abstained"]] == [0, 1, 3]
    [result] = audit(rows, corrected, **options)["results"]
    assert result["deployed"]["orig_correct"] == 100 and "forced" not in result
    assert list(package.predict(rows, faulty).values()) == ["It was 1066.", "", "", ""]


def test_small_windows_and_a_dict_of_lists_are_taken():
    qa = pipeline(model=TINY, model_kwargs={})
    for sizes in [{"max_seq_len": 32}, {"max_seq_len": 60, "max_question_len": 30}]:
        assert qa({key: [text] * 2 for key, text in PAIR.items()}, **sizes) == [qa(PAIR, **sizes)] * 2


def test_two_workers_give_one_process_s_report_even_if_one_is_killed(tmp_path):
    from distributed import Client, LocalCluster

    rows = attack(SAMPLE, "addsent")
    expected = audit(rows, TINY, attacks=["published", "typo", "addcommon"], query_budget=30)
    settings = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(**settings) as cluster, Client(cluster) as client:
        options = {"attacks": ["published", "typo", "addcommon"], "query_budget": 30, "client": client}
        assert audit(rows, TINY, **options) == expected
        assert package.predict(rows, TINY, client=client) == package.predict(rows, TINY)
        loads = client.run(lambda: sys.modules["truespan._cluster"]._loaded.cache_info().misses)
        assert list(loads.values()) == [1, 1]

        victim, submit, calls = min(client.run(os.getpid).values()), client.map, []

        def submit_then_kill(*arguments, **keywords):
            calls.append(submit(*arguments, **keywords))
            if len(calls[-1]) > 8 and len([call for call in calls if len(call) > 8]) == 1:
                while not any(future.done() for future in calls[-1]):
                    time.sleep(0.001)
                os.kill(victim, signal.SIGKILL)
            return calls[-1]

        client.map = submit_then_kill
        assert audit(rows, TINY, **options) == expected
        client.wait_for_workers(2)
        assert victim not in client.run(os.getpid).values()


def test_the_wheel_alone_runs_an_audit_outside_the_checkout(tmp_path):
    [wheel] = (BINARY.parents[1] / "test-wheel").glob("*.whl")
    uv, tools = Path(sys.executable).with_name("uv"), tmp_path / "environment/bin"
    script = "import truespan; print(truespan.audit(limit=3)['results'][0]['forced']['orig_f1'])"
    for command in [
        [uv, "venv", "--python", sys.executable, "environment"],
        [uv, "pip", "install", "--python", tools / "python", "--no-index", wheel],
        [tools / "truespan", "audit", "--limit", "3"],
        [tools / "python", "-c", script],
    ]:
        done = subprocess.run(command, cwd=tmp_path, check=True, stdout=subprocess.PIPE)
    report = json.loads((tmp_path / "report/report.json").read_text())
    assert float(done.stdout) == report["results"][0]["forced"]["orig_f1"] > 50
    assert subprocess.run([tools / "truespan", "check", "missing.csv"], cwd=tmp_path).returncode == 2


def test_the_typed_options_are_the_librarys():
    assert set(package._types.ModelOptions.__annotations__) == set(package._native.MODEL_OPTIONS)
    for iterations in [0, 33, 300]:
        with pytest.raises(UsageError, match=f"decoder_iterations is {iterations}; give one from 1 to 32"):
            audit(model=TINY, decoder_iterations=iterations)


def test_an_option_that_a_message_advises_is_taken():
    rows = [
        {"question": "Who?", "context": "Ada won.", "answer": "Ada", "extra": json.loads("[" * 70 + "]" * 70)}
    ]
    with pytest.raises(DataError, match="raise it with max_nesting"):
        package.predict(rows, TINY)
    assert len(package.predict(rows, TINY, max_nesting=99)) == 1


def test_warnings_arrive_without_progress():
    rows = [{"question": "why " * 99, "context": "Ada won.", "answer": "Ada"}]
    with pytest.warns(TruespanWarning, match="1 question had to be cut.*raise max_question_len"):
        report = audit(rows, TINY, attacks="none")
    assert any("had to be cut" in warning for warning in report["warnings"])


def test_a_function_of_one_argument_is_asked_the_question_alone():
    rows = [
        {"question": f"When did mill {n} open?", "answer": f"18{n}", "source": f"{n}.md"}
        for n in range(10, 40)
    ]

    def assistant(question):
        number = question.split()[3]
        return {"answer": f"In 18{number}.", "sources": [Path("kb") / f"{max(int(number), 13)}.md"]}

    report = audit(rows, assistant, attacks="case", fail_under={"source_found": 70})
    [result] = report["results"]
    assert (result["deployed"]["adv_correct"], result["citations"]["source_found"]) == (100, 90)
    with pytest.raises(UsageError, match="plant"):
        audit(rows, assistant, attacks="nearmiss")
