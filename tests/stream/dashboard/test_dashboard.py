"""The dashboard in real Chromium."""

import re

import pytest
from playwright.sync_api import expect, sync_playwright

from deploy import programs
from stream.sources.synthetic import INVENTIONS

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser(need):
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=need(programs.find, "chromium"))


@pytest.fixture
def page(browser):
    """It fails the test on a script error, or on a request to any other host."""
    page, faults = browser.new_page(), []
    page.on("pageerror", faults.append)
    page.on("request", lambda request: request.url.startswith("http://127.0.0.1:") or faults.append(request.url))
    yield page
    page.close()
    assert not faults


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
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(starter_server)
    expect(page.locator("#no-slang")).to_contain_text("No learner is running")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    for key in ("Tab", "Tab", *"tomorrow", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#variants")).to_contain_text("2mrw")
    expect(page.locator("#neighbours ol")).to_have_count(4)
    expect(page.locator("#map text")).to_have_count(25)
    page.get_by_role("button", name="root").press("Enter")
    page.get_by_role("button", name="Open 1", exact=True).press("Enter")
    expect(page.get_by_role("button", name="Open 10", exact=True)).to_be_visible()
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


def test_the_demo_learns_slang_before_your_eyes_and_says_when_it_is_gone(page, processes):
    demo, (slang, standard) = processes.start("demo", "--port", 0, "--token", "hunter2"), INVENTIONS[0]
    page.goto(processes.address(demo))
    page.get_by_label("Token").fill("hunter2")
    page.get_by_role("button", name="Sign in").click()
    expect(page.get_by_text("Synthetic stream")).to_be_visible()
    page.get_by_label("A post to normalize").fill(f"well {slang} then")
    expect(page.locator("#normalized")).to_have_text(f"well {slang} then")
    expect(page.locator("#normalized")).to_have_text(f"well {standard} then", timeout=150_000)
    expect(page.locator("#slang tr", has_text=slang)).to_contain_text(standard)
    expect(page.locator("#charts .value").first).to_have_text(re.compile("[1-9]"))
    demo.terminate()
    assert demo.wait(20) == 0
    expect(page.get_by_role("alert")).to_contain_text("does not answer")
