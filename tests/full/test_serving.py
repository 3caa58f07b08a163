"""The server with the default model: other clients, the worst requests, and one answer everywhere."""

import gzip
import json
import resource
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import requests
from huggingface_hub import InferenceClient
from openapi_spec_validator import validate
from truespan import pipeline


def test_predict_ask_the_server_and_python_agree_on_200_rows(shared, truespan, serve, tmp_path, binary):
    articles = json.loads(gzip.decompress((shared / "data/squad/cs224n-dev-v2.0.json.gz").read_bytes()))[
        "data"
    ]
    rows = [
        {"id": entry["id"], "question": entry["question"], "context": paragraph["context"]}
        for article in articles
        for paragraph in article["paragraphs"]
        for entry in paragraph["qas"]
    ][::30][:200]
    (tmp_path / "rows.json").write_text(json.dumps(rows))
    truespan("predict", "rows.json", "--out", "answers.json")
    expected = list(json.loads((tmp_path / "answers.json").read_text()).values())
    assert len(expected) == 200 and 40 < expected.count("") < 160

    def ask(row):
        command = [
            binary,
            "ask",
            "--json",
            "--threads",
            "1",
            "--context",
            row["context"],
            "--",
            row["question"],
        ]
        return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)[0]

    client = InferenceClient(serve())
    with ThreadPoolExecutor(4) as pool:
        asked = list(pool.map(ask, rows))
        served = list(
            pool.map(lambda row: client.question_answering(row["question"], row["context"])[0], rows)
        )
    called = pipeline()(rows, max_answer_len=30, align_to_words=False, handle_impossible_answer=True)
    for answers in [asked, served, called]:
        assert [answer["answer"] for answer in answers] == expected
        for one, other in zip(answers, asked, strict=True):
            assert one["start"] == other["start"] and abs(one["score"] - other["score"]) < 1e-4


def test_the_openapi_document_is_valid_and_its_example_is_answered(serve):
    url = serve()
    api = requests.get(f"{url}/openapi.json").json()
    validate(api)
    assert set(api["paths"]) == {"/", "/predict", "/batch", "/fool", "/info", "/health", "/metrics"}
    fields = api["components"]["schemas"]["Inputs"]["properties"]
    inputs = {name: field["example"] for name, field in fields.items()}
    answers = InferenceClient(url).question_answering(
        **inputs, top_k=2, max_answer_len=5, align_to_words=True
    )
    assert len(answers) == 2 and (answers[0].answer, answers[0].start, answers[0].end) == (
        "Rotterdam",
        16,
        25,
    )


def test_hugging_faces_client_gets_one_object_from_predict(serve):
    client = InferenceClient(f"{serve()}/predict")
    assert (
        client.question_answering("Where do ships sail from?", "Ships sail from Rotterdam.").answer
        == "Rotterdam"
    )


def body(context, **parameters):
    return {
        "inputs": {"question": "When did Oster build the mill?", "context": context},
        "parameters": parameters,
    }


def test_the_worst_requests_under_a_memory_cap_stop_nobody(serve):
    cap = 2 << 30
    url = serve(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (cap, cap)))
    wide = body("the " * 15 + "a" * 990_000 + " the" * 15, top_k=1000)
    numbers = "".join(f"{number} " for number in range(120_000))
    worst = [
        ("/batch", wide | {"inputs": [wide["inputs"]] * 8}),
        ("/", body("Oster built the mill in 1874." + ")" * 990_000 + " It stands.")),
        ("/", body("🚀" * 999_999)),
        ("/", body(numbers, top_k=1000, max_answer_len=384)),
        ("/fool", body(numbers)),
        ("/", body("At sea.", junk=[[]] * 2_000_000)),
        ("/batch", {"inputs": [body(numbers[at:][:9000])["inputs"] for at in range(64)]}),
    ]

    def send(request):
        try:
            return requests.post(url + request[0], data=request[1], timeout=25).status_code
        except requests.RequestException:
            return None

    encoded = [(path, json.dumps(value, ensure_ascii=False).encode()) for path, value in worst]
    answered = 0
    with ThreadPoolExecutor(6 * len(worst)) as pool:
        sent = [pool.submit(send, request) for request in encoded * 6]
        while not all(each.done() for each in sent):
            # Behind any of those, it would wait for many minutes.
            reply = requests.post(url, json=body("Oster built the mill in 1874."), timeout=20)
            assert reply.json()[0]["answer"] == "1874"
            answered += 1
            time.sleep(1)
    assert answered > 0 and {each.result() for each in sent} <= {None, 200, 422, 429}
    assert requests.get(f"{url}/health").ok
