"""Real files against PyMuPDF, and the search's real models against transformers."""

import json
import re
import unicodedata
from collections import Counter

import pymupdf
import pytest
import torch
import transformers
import truespan as package
from conftest import ROOT, fits_the_screen
from playwright.sync_api import expect

HARBOUR = ROOT / "examples/harbour"
WITHOUT_LATIN_TEXT = ["grayscale-image.pdf", "habibi.pdf", "libreoffice-writer-password.pdf"]


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("TRUESPAN_CACHE", str(tmp_path / "cache"))


def words(text):
    return re.findall(r"\w+", re.sub(r"(?<=[a-z])-\n(?=[a-z])", "", unicodedata.normalize("NFKC", text)))


def test_a_pdf_has_pymupdfs_words_and_its_columns_in_order(shared, truespan):
    files = [path for path in (shared / "data/pdf").iterdir() if path.name not in WITHOUT_LATIN_TEXT]
    assert len(files) == 13
    for path in files:
        hits = truespan("ask", "zz", path, "--search-only", "--search=words", "--passages=999")
        ours = [words(hit["text"]) for hit in hits]
        theirs = words("\n".join(page.get_text() for page in pymupdf.open(path)))
        # Copies of a passage are listed once, so a word counts if it is there at all.
        found = {word for passage in ours for word in passage}
        assert sum(word in found for word in theirs) >= 0.99 * len(theirs), (path.name, set(theirs) - found)
        if path.name == "multicolumn.pdf":
            runs = Counter(run for own in ours for run in zip(own, own[1:], own[2:], strict=False))
            expected = list(zip(theirs, theirs[1:], theirs[2:], strict=False))[:1000]
            assert sum(run in runs for run in expected) >= 0.97 * len(expected)


def test_the_search_has_transformers_scores_in_int8(shared, truespan):
    question = "How much vacation do I get?"
    hits = truespan("ask", question, shared / "data/workplace/documents", "--search-only", "--search=meaning")
    # It shares no word with the question. Under transformers too, both models put another passage first.
    [right] = [hit for hit in hits if hit["source"].endswith("annual-leave.md")]
    assert len(hits) == 5 and right["words"] == 0
    texts, names = (
        [hit["text"] for hit in hits],
        ["intfloat/e5-small-v2", "cross-encoder/ms-marco-MiniLM-L6-v2"],
    )
    tokenizers = [transformers.AutoTokenizer.from_pretrained(name) for name in names]
    embedder = transformers.AutoModel.from_pretrained(names[0])
    reranker = transformers.AutoModelForSequenceClassification.from_pretrained(names[1])

    def vector(text):
        return embedder(**tokenizers[0](text, return_tensors="pt")).last_hidden_state.mean(dim=1)

    for hit, text in zip(hits, texts, strict=True):
        cosine = torch.cosine_similarity(vector(f"query: {question}"), vector(f"passage: {text}")).item()
        logit = reranker(**tokenizers[1](question, text, return_tensors="pt")).logits.item()
        assert abs(hit["meaning"] - cosine) < 0.01 and abs(hit["relevance"] - logit) < 0.5


@pytest.mark.parametrize("architecture", ["bert", "roberta", "electra", "distilbert", "deberta-v3"])
def test_a_reranker_of_each_architecture_has_transformers_logits(
    truespan, tmp_path, monkeypatch, architecture
):
    # transformers 4 scripts DeBERTa's helpers on import, which this PyTorch cannot do.
    monkeypatch.setattr("torch.jit.script", lambda function: function, raising=False)
    folder, question = ROOT / "tests/fixtures/models" / architecture, "When does the ferry leave?"
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    torch.manual_seed(0)
    model = transformers.AutoModelForSequenceClassification.from_pretrained(folder, num_labels=1).eval()
    for name, weight in model.named_parameters():
        if "classifier" in name or "pooler" in name:
            weight.data.normal_(std=0.4)
    model.save_pretrained(tmp_path / "reranker")
    tokenizer.save_pretrained(tmp_path / "reranker")
    (tmp_path / "a.txt").write_text("The ferry leaves at noon.")
    models = ["--reranker", tmp_path / "reranker", "--embedder", ROOT / "tests/fixtures/models/bert"]
    [hit] = truespan("ask", question, tmp_path / "a.txt", "--search-only", *models)
    logit = model(**tokenizer(question, hit["text"], return_tensors="pt")).logits.item()
    assert abs(hit["relevance"] - logit) < 0.15


def test_each_file_that_was_misread_is_read(shared, truespan):
    for case in json.loads((shared / "faults/documents.json").read_text()):
        shown = truespan("index", "--show", shared / "faults/documents" / case["path"])
        text = "\n".join(passage["text"] for passage in shown["passages"])
        for words in case["read_has"] + case["read_lacks"]:
            is_there = re.search(words[3:], text) if words.startswith("re:") else words in text
            assert bool(is_there) == (words in case["read_has"]), (case["path"], words, text)


@pytest.mark.parametrize("kind", ["revisions", "footers"])
def test_near_copies_change_neither_the_answer_nor_its_score(truespan, tmp_path, kind):
    page = "The harbour has {} berths. Visitors pay a mooring fee of 45 euros a night, at the office."
    for folder, count in [("one", 0), ("many", 20 if kind == "revisions" else 200)]:
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "prices.txt").write_text(page.format(40))
        for number in range(count):
            footer = f"Shed {number} is dry.\n\nFor the mooring fee, see the mooring fee list. Page {number}."
            text = page.format(number) + f" Revision {number}." if kind == "revisions" else footer
            (tmp_path / folder / f"{number}.txt").write_text(text)
    one, many = [truespan("ask", "What is the mooring fee?", tmp_path / own)[0] for own in ["one", "many"]]
    assert one["answer"] == many["answer"] and abs(one["score"] - many["score"]) <= 0.1, (one, many)


def test_python_asks_predicts_and_audits_over_documents():
    [best] = package.ask("What is the deposit for a dinghy?", HARBOUR)
    assert (best["answer"], best["heading"]) == ("80 euros", "Boat hire > Prices")
    rows = [{"id": "a", "question": "When does the first ferry leave?", "answer": "7:15"}]
    assert package.predict(rows, documents=[HARBOUR], search="words") == {"a": "7:15"}
    with pytest.warns(package.TruespanWarning):
        report = package.audit(rows, documents=HARBOUR, attacks="nearmiss", passages=2)
    assert report["results"][0]["search"]["found"] == 1 and report["documents"]["read"] == 2


def test_the_page_asks_the_folder(serve, page):
    page.goto(serve("--documents", HARBOUR))
    expect(page.get_by_label("Ask the documents")).to_be_checked()
    expect(page.locator("#context")).to_be_hidden()
    page.get_by_label("Question").fill("When does the first ferry leave?")
    page.get_by_role("button", name="Ask").click()
    expect(page.locator("mark.found")).to_have_text("7:15", timeout=30_000)
    expect(page.locator(".source")).to_have_text("timetable.pdf, page 2")
    assert fits_the_screen(page)
    page.get_by_label("Ask a passage of your own").check()
    expect(page.get_by_role("button", name="Try to fool it")).to_be_visible()


def test_the_page_shows_the_passage_and_says_what_it_did_not_read(serve, page, tmp_path):
    docs = tmp_path / "docs"
    docs.mkdir()
    table = "| Boat | Deposit |\n|-|-|\n| Dinghy | 80 euros |\n| Kayak | 30 euros |\n"
    (docs / "hire.md").write_text(f"# North quay\n\nPay at the desk.\n\n{table}")
    (docs / "broken.pdf").write_text("%PDF")
    page.goto(serve("--documents", docs, "--search=words", "--api-key=sesame"))
    page.fill("#key", "sesame")
    page.press("#key", "Enter")
    expect(page.locator("mark.found")).to_have_text("fourteen hours", timeout=30_000)
    expect(page.locator("#model")).to_contain_text("reading 1 document; 1 other file cannot be read")

    page.get_by_label("Ask the documents").check()
    expect(page.locator(".card")).to_have_count(0)
    page.fill("#question", "What is the deposit for a dinghy?")
    page.press("#question", "Enter")
    expect(page.locator(".card h3")).to_have_text("North quay", timeout=30_000)
    expect(page.locator(".passage")).to_contain_text("Kayak · Deposit: 30 euros")
    page.fill("#question", "Who painted the kayak?")
    page.press("#question", "Enter")
    expect(page.locator(".card")).to_contain_text("The model read 1 passage", timeout=30_000)
    expect(page.locator("meter")).to_have_count(0)

    page.get_by_label("Ask a passage of your own").check()
    for context, words in [(" ", "The passage is blank"), ("Rain is due.", "finds no answer")]:
        page.fill("#context", context)
        page.fill("#question", "Kayak?")
        page.get_by_role("button", name="Try to fool it").click()
        expect(page.get_by_role("alert")).to_contain_text(words, timeout=30_000)
