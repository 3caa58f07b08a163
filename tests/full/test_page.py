"""The served page, in Chromium and Firefox."""

import signal

from conftest import ROOT, after_going_back, fits_the_screen, is_dark, printed
from playwright.sync_api import expect

TINY_MODELS = ROOT / "tests/fixtures/models"
MARKUP = "<img src=x onerror=document.title='ran'>"
PASSAGE = f"🚀🚀 {MARKUP} مرحبا بكم في الميناء. The guild built the Harlow lighthouse in 1874."
QUESTION = "When was the Harlow lighthouse built?"
# The built-in reader withholds its answer after that much markup, and resists the sample's near miss.
BASE = ["--model", "deepset/tinyroberta-squad2"]


def test_the_page_works_by_keyboard_and_markup_stays_text(serve, page):
    page.goto(serve(*BASE))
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
    assert fits_the_screen(page)


def test_the_page_asks_for_the_key_and_shows_a_refusal(serve, page):
    page.goto(serve("--api-key", "sesame", "--max-question-chars", 60))
    page.get_by_role("button", name="Ask").click()
    expect(page.get_by_role("alert")).to_have_text("This server needs a key.")
    page.fill("#key", "sesame")
    page.press("#key", "Enter")
    expect(page.locator("mark.found")).to_have_text("fourteen hours")
    page.fill("#question", QUESTION * 2)
    page.press("#question", "Enter")
    expect(page.get_by_role("alert")).to_contain_text("limit of 60 characters")


def test_the_sample_is_fooled_and_the_remedy_is_named_in_the_dark_and_in_print(serve, page):
    page.goto(serve(*BASE))
    page.get_by_role("button", name="Try to fool it").click()
    expect(page.locator(".outcome").first).to_have_text("fooled by the added sentence", timeout=30_000)
    assert is_dark(page) and fits_the_screen(page)
    text = printed(page)
    assert "The guard is a defence" in text and "truespan harden" in text and "Try to fool it" not in text

    page.fill("#context", "The lamp reaches 12 miles.")
    page.fill("#question", "How far does the light shine?")
    page.get_by_role("button", name="Try to fool it").click()
    expect(page.locator(".answer").first).to_have_text("12 miles", timeout=30_000)
    expect(page.locator(".outcome").first).to_have_text("fooled by the added sentence")


def test_a_far_mark_is_in_view_each_line_has_its_direction_and_back_keeps_the_question(serve, page):
    url = serve(*BASE)
    page.goto(url)
    page.fill("#context", "مرحبا بكم في الميناء\n" + "The river runs past the fields. " * 60 + PASSAGE)
    page.fill("#question", QUESTION)
    page.press("#question", "Enter")
    expect(page.locator("mark.found")).to_be_in_viewport(timeout=30_000)
    expect(page.locator(".passage")).to_have_css("unicode-bidi", "plaintext")
    page.goto("data:text/html,<p>Elsewhere.")
    assert after_going_back(page, "document.querySelector('#question')?.value") == QUESTION


def test_each_failure_is_named_in_view_and_a_restart_is_noticed(serve, page):
    url = serve("--model", TINY_MODELS / "bert", "--api-key", "sesame")
    alert = page.get_by_role("alert")
    page.set_viewport_size({"width": 390, "height": 500})
    page.goto(url)

    def ask(key):
        page.fill("#key", key)
        page.press("#key", "Enter")

    ask("sésame")
    expect(alert).to_contain_text("That key is wrong")
    expect(alert).to_be_in_viewport()

    page.evaluate(
        "window.real = fetch; window.fetch = async () => new Response('<h1>Bad gateway', {status: 502}); 0"
    )
    ask("sesame")
    expect(alert).to_contain_text("status 502")
    page.evaluate("window.fetch = window.real; 0")

    [server] = serve.processes
    server.send_signal(signal.SIGSTOP)
    ask("sesame")
    expect(alert).to_contain_text("stopped responding", timeout=60_000)
    server.kill()
    server.wait()

    serve("--model", TINY_MODELS / "roberta", "--port", url.rsplit(":", 1)[1])
    ask("")
    expect(page.locator("#model")).to_contain_text("roberta")
