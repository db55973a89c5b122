"""The dashboard while a learner publishes new versions."""

import re

from playwright.sync_api import expect

from stream.sources.synthetic import INVENTIONS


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
    assert "what was learned is deleted" in demo.output() and "saved" not in demo.output()
