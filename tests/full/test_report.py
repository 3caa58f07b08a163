"""report.html in Chromium and Firefox."""

import json
from pathlib import Path

import pytest
from conftest import after_going_back, fits_the_screen, is_dark, printed
from playwright.sync_api import expect

TINY_MODEL = Path(__file__).resolve().parents[1] / "fixtures/models/roberta"
MARKUP = "</script><img src=x onerror=document.title='ran'>"


@pytest.fixture
def report(truespan, tmp_path, page):
    """Audits rows with a model of random weights, and opens the page at the first attack's failures."""

    def open_report(rows, *more, code=0):
        (tmp_path / "rows.json").write_text(json.dumps(rows))
        flags = ["--model", TINY_MODEL, "--max-answer-len", 1]
        result = truespan("audit", "rows.json", *more, *flags, code=code)["results"][0]
        page.goto((tmp_path / "report/report.html").as_uri())
        page.evaluate("filters.result.value = '0'; filter()")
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
    assert fits_the_screen(page)


def test_ten_thousand_failures_are_paged_and_filtered(report):
    rows = []
    for number in range(5000):
        question = f"{'Who' if number % 4 else 'When'} is number {number}?"
        rows += attacked(
            f"q{number}", question, "It is one of the five old mills.", "one of the five old mills", "Or not."
        )
    page, result = report(rows)
    count = page.locator("#count")
    expect(count).to_have_text("1–25 of 5000")
    page.click("#next")
    expect(count).to_have_text("26–50 of 5000")
    assert page.locator(".failure").count() == 25
    page.select_option("[name=cause]", "fooled")
    expect(count).to_have_text(f"1–25 of {result['failures']['fooled']}")
    page.select_option("[name=cause]", "")
    page.select_option("[name=type]", "when")
    expect(count).to_have_text("1–25 of 1250")
    page.click("#below .next")
    expect(count).to_have_text("26–50 of 1250")
    expect(count).to_be_in_viewport()
    page.fill("[name=text]", "NUMBER 4996?")
    expect(count).to_have_text("1–1 of 1")


def mills(count):
    passage, answer = "It is one of the five old mills.", "one of the five old mills"
    return [
        row
        for at in range(count)
        for row in attacked(f"q{at}", f"Which is {at}?", passage, answer, "Or not.")
    ]


def test_the_first_screen_decides_and_the_rest_fits_a_phone_in_the_dark(report):
    baseline = TINY_MODEL.with_name("bert")
    page, _ = report(mills(30), "--baseline", baseline, "--fail-under", "adv_correct=50", code=1)
    for part in [".gate.failed", "h1", "#telling"]:
        expect(page.locator(part)).to_be_in_viewport()
    page.evaluate("document.querySelectorAll('details').forEach((details) => (details.open = true))")
    assert is_dark(page) and fits_the_screen(page)
    for word in ["Fixed", "Fooled", "Coverage"]:
        expect(page.locator("dl")).to_contain_text(word)
    page.set_viewport_size({"width": 1280, "height": 720})
    expect(page.locator("#next-step pre")).to_be_in_viewport()


def test_print_opens_every_section_lists_every_failure_and_names_the_filter(report):
    page, _ = report(mills(40))
    page.fill("[name=text]", "which is")
    text = printed(page)
    assert "Which is 39?" in text and "Which is 0?" in text and "1–40 of 40" in text
    assert "The correct ones among" in text and 'published; text "which is"' in text
    expect(page.locator(".failure")).to_have_count(25)


def test_search_reaches_the_original_question_and_a_folded_middle(report):
    passage = f"It is so. {'Mills turn. ' * 200}A walrus came. {'Mills turn. ' * 200}"
    original = {"id": "q", "question": "Who owns the zebra?", "context": passage, "answer": "nobody"}
    page, _ = report([original, original | {"id": "q1", "variant_of": "q", "question": "Whose is it?"}])
    for button in page.locator(".passage button").all()[::-1]:
        button.click()
    assert page.locator(".passage").text_content() == passage
    for word, count in [("zebra", 1), ("absent", 0), ("walrus", 1)]:
        page.fill("[name=text]", word)
        expect(page.locator(".failure")).to_have_count(count)
    expect(page.locator(".passage")).to_contain_text("walrus")
    expect(page.locator(".result h3")).to_contain_text("1 question,")


def test_sets_of_one_name_are_told_apart_and_back_keeps_the_list_to_its_filters(report, tmp_path):
    for folder in ["hr", "legal"]:
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "test.json").write_text(json.dumps(mills(3)))
    page, _ = report(mills(3), "hr/test.json", "legal/test.json")
    expect(page.locator(".result h3")).to_contain_text(["rows.json:", "hr/test.json:", "legal/test.json:"])
    page.select_option("[name=result]", "")
    page.fill("[name=text]", "which is 1")
    (tmp_path / "other.html").write_text("<p>Elsewhere.")
    page.goto((tmp_path / "other.html").as_uri())
    assert after_going_back(page, "document.querySelector('[name=text]')?.value") == "which is 1"
    assert page.evaluate("document.querySelectorAll('.failure').length") == 6


def test_over_documents_a_failure_shows_what_was_read_and_is_found_by_stage_and_file(report, tmp_path):
    (tmp_path / "docs").mkdir()
    rows = []
    for name, answer in [("ferry", "early in May"), ("pier", "late in June")]:
        fact = f"The {name} opened {answer}."
        (tmp_path / f"docs/{name}.txt").write_text(fact)
        rows += attacked(name, f"When was the {name} opened?", fact, answer, f"The {name} shut in 1950.")
    rows.append({"id": "inn", "question": "When was the inn built?", "context": "", "answer": "in 1700"})
    page, _ = report(rows, "--documents", "docs", "--search", "words", "--passages", 2, "--abstain", "never")
    page.select_option("[name=file]", "docs/pier.txt")
    sources = page.locator(".failure", has_text="the pier opened?").locator("summary")
    expect(sources).to_contain_text(
        ["1. docs/pier.txt:1 · holds the right answer", "2. The planted sentence"]
    )
    page.select_option("[name=file]", "")
    page.select_option("[name=result]", "clean")
    page.select_option("[name=stage]", "not_in_documents")
    expect(page.locator(".failure")).to_have_count(1)
    expect(page.locator(".failure")).to_contain_text("None of them is the right one")
