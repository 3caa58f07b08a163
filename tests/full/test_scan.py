"""The scan with its model, its page in both browsers, and the commands of its manual."""

import csv
import re

from conftest import ROOT, fits_the_screen
from playwright.sync_api import expect
from test_manual import blocks, run_page


def test_the_manuals_commands_print_what_it_shows(tmp_path):
    output = run_page("scan.md", tmp_path)
    for shown in blocks("scan.md", "text"):
        assert shown in output
    assert '"attack": "siblings"' in (tmp_path / "report/report.json").read_text()


def test_the_model_pairs_facts_that_share_few_words(truespan, tmp_path):
    pages = {
        "Leeds": [
            "Staff get 25 days of annual leave.",
            "Probation lasts 3 months.",
            "Parking costs £40 a month.",
        ],
        "York": ["Your yearly holiday allowance is 28 days.", "New hires are on trial for 6 months."],
    }
    (tmp_path / "docs").mkdir()
    for office, facts in pages.items():
        (tmp_path / f"docs/{office}.md").write_text("\n\n".join([f"# {office} office", *facts]))
    scanned = truespan("scan", "docs")
    groups = sorted([fact["value"] for fact in group["facts"]] for group in scanned["groups"])
    assert groups == [["25 days", "28 days"], ["3 months", "6 months"]]
    assert truespan("scan", "docs") == scanned


def test_each_question_of_a_real_sized_folder_has_its_answer_in_its_source(truespan, shared, tmp_path):
    documents = shared / "data/siblings/dev/documents"
    truespan("scan", documents)
    with (tmp_path / "scan/questions.csv").open(encoding="utf-8-sig") as file:
        rows = [row for row in csv.DictReader(file) if row["source"].endswith((".md", ".txt"))]
    assert len(rows) > 50
    for row in rows:
        text = re.sub(r"[*_`\s]+", " ", (documents / row["source"]).read_text())
        assert row["answer"] in text, row


def test_the_page_marks_what_differs_and_filters(truespan, tmp_path, page):
    groups = truespan("scan", ROOT / "examples/plans")["groups"]
    page.goto((tmp_path / "scan/scan.html").as_uri())
    cards = page.locator(".group:visible")
    expect(cards).to_have_count(len(groups))
    assert cards.first.locator("mark.value").all_text_contents() == ["60 days", "30 days"]
    assert "faq.md:5" in cards.first.text_content() and fits_the_screen(page)
    page.select_option("[name=kind]", "title")
    page.fill("[name=text]", "INVOICES")
    expect(cards).to_have_count(1)
    assert cards.locator("mark.differs").all_text_contents() == ["Business", "Starter", "Team"]
