"""The server with the default model: other people's clients, its page, and one answer everywhere."""

import gzip
import json
import subprocess
from concurrent.futures import ThreadPoolExecutor

import requests
from huggingface_hub import InferenceClient
from openapi_spec_validator import validate
from playwright.sync_api import expect
from truespan import pipeline

MARKUP = "<img src=x onerror=document.title='ran'>"
PASSAGE = f"🚀🚀 {MARKUP} مرحبا بكم في الميناء. The guild built the Harlow lighthouse in 1874."
QUESTION = "When was the Harlow lighthouse built?"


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
    assert set(api["paths"]) == {"/", "/batch", "/fool", "/info", "/health", "/metrics"}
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


def test_the_page_works_by_keyboard_and_markup_stays_text(serve, page):
    page.goto(serve())
    for text in [PASSAGE, QUESTION]:
        page.keyboard.press("Tab")
        page.keyboard.press("ControlOrMeta+a")
        page.keyboard.insert_text(text)
    page.keyboard.press("Enter")
    expect(page.locator("mark.found")).to_have_text("1874")
    expect(page.locator(".card")).to_contain_text("Confidence")
    assert page.locator(".passage").text_content() == PASSAGE

    for key in ["Tab", "Tab", "Enter"]:
        page.keyboard.press(key)
    expect(page.locator(".card")).to_have_count(3, timeout=30_000)
    added = page.locator("#result > p mark.added").text_content()
    for card in page.locator(".card").all()[1:]:
        assert card.locator(".passage").text_content() == f"{PASSAGE} {added}"
        marked = "".join(card.locator("mark.found").all_text_contents())
        assert (marked or "No answer") == card.locator(".answer").text_content()
    assert page.locator("img").count() == 0 and page.title() == "truespan"
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_the_page_asks_for_the_key_and_shows_a_refusal(serve, page):
    page.goto(serve("--api-key", "sesame", "--max-question-chars", 60))
    page.get_by_role("button", name="Ask").click()
    expect(page.get_by_role("alert")).to_have_text("This server needs a key.")
    page.fill("#key", "sesame")
    page.press("#key", "Enter")
    expect(page.locator("mark.found")).to_have_text("1971")
    page.fill("#question", QUESTION * 2)
    page.press("#question", "Enter")
    expect(page.get_by_role("alert")).to_contain_text("limit of 60 characters")
