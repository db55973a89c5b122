"""The dashboard on a model that stands still."""

import re
import signal
from collections import Counter
from itertools import combinations

import pytest
from playwright.sync_api import expect

from deploy.servers import free_port

PHONE = {"width": 360, "height": 700}


def test_edits_are_marked_as_you_type_and_markup_stays_text(page, starter_server):
    page.goto(starter_server)
    page.get_by_label("A post to normalize").fill("😀 <img src=x> i think ur good")
    expect(page.locator("#normalized")).to_contain_text("😀 <img src=x> i think you")
    expect(page.locator("#normalized mark")).to_have_count(1)
    expect(page.locator("#edits tbody tr")).to_have_text(re.compile(r"ur.*\d+%.*you.* \d+%"))
    page.goto(f"{starter_server}/#word/%3Cimg%20src%3Dx%3E")
    expect(page.locator("#word-summary")).to_contain_text("has not seen this word")
    assert page.locator("#word-title").inner_text() == "<img src=x>" and page.locator("main img").count() == 0


def test_a_words_page_by_keyboard_on_a_phone(page, starter_server):
    page.set_viewport_size(PHONE)
    page.goto(starter_server)
    expect(page.locator("#slang")).to_contain_text("No learner is running")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    for key in ("Tab", "Tab", *"tomorrow", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#variants")).to_contain_text("2mrw")
    expect(page.locator("#neighbours ol")).to_have_count(4)
    expect(page.locator("#map text")).to_have_count(25)
    expect(page.locator("#neighbours li").first).to_have_text(re.compile(r"0\.\d\d\w+"))
    expect(page.locator("#drift-verdict")).to_contain_text("no history yet")
    for key in ("Tab", "Tab", "Tab", "Tab", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    page.get_by_role("link", name="Open 1", exact=True).press("Enter")
    expect(page.get_by_role("link", name="Open 10", exact=True)).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_light_and_dark(page, starter_server):
    def background():
        return page.evaluate("getComputedStyle(document.body).backgroundColor")

    page.goto(starter_server)
    light = background()
    page.emulate_media(color_scheme="dark")
    assert background() != light
    page.get_by_label("Switch between light and dark").click()
    assert background() == light


def test_the_open_branch_outlives_back_a_reload_and_a_copied_link(page, starter_server):
    page.goto(f"{starter_server}/#word/tomorrow")
    for name in ("root", "Open 1", "Open 10"):
        page.get_by_role("link", name=name, exact=True).click()
    inner = page.get_by_role("link", name="Open 101", exact=True)
    expect(inner).to_be_visible()
    address = page.url
    page.locator(".branch .list a").first.click()
    expect(inner).to_be_hidden()
    for again in (page.go_back, page.reload, lambda: page.goto("about:blank") or page.goto(address)):
        again()
        expect(inner).to_be_in_viewport()
    page.goto(f"{starter_server}/#word/tomorrow?branch={'0' * 60}")
    expect(page.locator("#tree")).to_contain_text(re.compile("no longer has the branch.*with this one"))


def test_a_cluster_is_read_to_its_end(page, starter_server, starter):
    clusters = starter.snapshot.clusters
    sizes = Counter(clusters.paths[cluster] for cluster in clusters.classes)
    size, path = min((size, path) for path, size in sizes.items() if size > 200)
    page.goto(f"{starter_server}/#word/haha?branch={path}")
    read = set()
    for first in range(1, size + 1, 100):
        if first > 1:
            page.get_by_role("link", name="Next").click()
        expect(page.locator("#tree")).to_contain_text(f"{first:,} to")
        read.update(page.locator(".branch .list a").all_inner_texts())
    assert len(read) == size


@pytest.mark.parametrize(
    ("word", "summary", "spelling"),
    [
        ("2mrow", "means tomorrow", "2mrw"),
        ("Going to", "A phrase of going, to", "gonna"),
        ("tmrw", "uses", "2moro"),
        ("goooooooooooooooooooooood", "read as good", None),
        (".", "uses", None),
        ("?", "uses", None),
        ("b/c", "means because", None),
    ],
)
def test_spellings_phrases_and_marks_have_pages(page, starter_server, word, summary, spelling):
    page.goto(starter_server)
    page.get_by_label("Look up a word").fill(word)
    page.keyboard.press("Enter")
    expect(page.locator("#word-summary")).to_contain_text(summary)
    if spelling:
        page.get_by_role("link", name=spelling, exact=True).first.click()
        expect(page.locator("#word-summary")).to_contain_text("means")


@pytest.mark.parametrize("width", [360, 1200])
def test_labels_keep_their_size_and_cover_nothing(page, starter_server, width):
    page.set_viewport_size({"width": width, "height": 700})
    for word in ("haha", "%23tbt"):
        page.goto(f"{starter_server}/#word/{word}")
        expect(page.locator("#map .centre text")).to_have_text(word.replace("%23", "#"))
        boxes = page.locator("#map text").evaluate_all(
            "all => all.map(text => { const {x, y, width, height} = text.getBBox(); return [x, y, width, height]; })"
        )
        assert page.locator("#map svg").evaluate("plane => plane.getScreenCTM().a") == 1
        room = page.locator("#map svg").bounding_box()
        assert all(0 <= x <= room["width"] - w and 0 <= y <= room["height"] - h and h > 12 for x, y, w, h in boxes)
        for (x, y, w, h), (other_x, other_y, other_w, other_h) in combinations(boxes, 2):
            assert x + w <= other_x or other_x + other_w <= x or y + h <= other_y or other_y + other_h <= y


def test_long_words_stay_on_a_phones_screen(page, starter_server):
    page.set_viewport_size(PHONE)
    page.goto(starter_server)
    page.get_by_label("A post to normalize").fill(f"that is s{'o' * 36} good, congratulationssssssss")
    expect(page.locator("#edits")).to_contain_text("congratulations")
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]


def test_any_token_can_be_typed_and_an_outage_is_told_and_outlived(page, processes):
    def sign_in(token):
        page.get_by_label("Token", exact=True).fill(token)
        page.get_by_role("button", name="Sign in").click()

    command = ("serve", "--port", free_port(), "--token", "clé-ü")
    server = processes.start(*command)
    page.goto(processes.address(server))
    sign_in("it’s")
    expect(page.get_by_role("alert")).to_have_text("That token is wrong.")
    page.reload()
    sign_in("clé-ü")
    expect(page.locator("#normalized")).to_contain_text("see you tomorrow")

    server.send_signal(signal.SIGSTOP)
    try:
        expect(page.locator("#state")).to_have_text("Offline", timeout=15_000)
        expect(page.locator("#charts .value")).to_have_text(["–"] * 4)
    finally:
        server.kill()
        server.wait()
    page.get_by_label("A post to normalize").fill("thx ppl")
    expect(page.locator("#normalized")).to_contain_text("will keep trying")
    page.get_by_label("Look up a word").fill("people")
    page.keyboard.press("Enter")
    expect(page.locator("#word-summary")).to_contain_text("will keep trying")
    processes.start(*command)
    expect(page.locator("#variants")).to_contain_text("ppl", timeout=120_000)
    page.go_back()
    expect(page.locator("#normalized")).to_have_text("thanks people")
