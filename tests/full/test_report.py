"""report.html in Chromium, with no network."""

import json
from pathlib import Path

import pytest
from playwright.sync_api import expect

TINY_MODEL = Path(__file__).resolve().parents[1] / "fixtures/models/roberta"
MARKUP = "</script><img src=x onerror=document.title='ran'>"


@pytest.fixture
def report(truespan, tmp_path, page):
    """Audits rows with a model of random weights, and opens the page."""

    def open_report(rows):
        (tmp_path / "rows.json").write_text(json.dumps(rows))
        [result] = truespan("audit", "rows.json", "--model", TINY_MODEL, "--max-answer-len", 1)["results"]
        page.context.set_offline(True)
        page.goto((tmp_path / "report/report.html").as_uri())
        return page, result

    return open_report


def attacked(name, question, passage, answer, added):
    original = {"id": name, "question": question, "context": passage, "answer": answer}
    return [original, original | {"id": f"{name}-1", "variant_of": name, "context": f"{passage} {added}"}]


def test_spans_are_marked_in_any_script_and_markup_stays_text(report):
    passage = f"🚀🚀 {MARKUP} مرحبا بكم The launch is on the last Friday in June."
    page, _ = report(attacked("q", f"When? {MARKUP}", passage, "the last Friday in June", "🚀 Or on Monday."))
    card = page.locator(".failure")
    assert card.locator(".passage").text_content() == f"{passage} 🚀 Or on Monday."
    marked = {mark: "".join(card.locator(f".passage mark.{mark}").all_text_contents()) for mark in "gam"}
    assert marked == {
        "g": "the last Friday in June",
        "a": "🚀 Or on Monday.",
        "m": card.locator("mark.m bdi").text_content(),
    }
    assert page.locator("img").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_ten_thousand_failures_are_paged_and_filtered(report):
    rows = []
    for number in range(10_000):
        question = f"{'Who' if number % 4 else 'When'} is number {number}?"
        rows += attacked(
            f"q{number}", question, "It is one of the five old mills.", "one of the five old mills", "Or not."
        )
    page, result = report(rows)
    count = page.locator("#count")
    expect(count).to_have_text("1–25 of 10000")
    page.click("#next")
    expect(count).to_have_text("26–50 of 10000")
    assert page.locator(".failure").count() == 25
    page.select_option("[name=cause]", "fooled")
    expect(count).to_have_text(f"1–25 of {result['failures']['fooled']}")
    page.select_option("[name=cause]", "")
    page.select_option("[name=type]", "when")
    expect(count).to_have_text("1–25 of 2500")
    page.fill("[name=text]", "NUMBER 9996?")
    expect(count).to_have_text("1–1 of 1")
