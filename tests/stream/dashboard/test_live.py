"""The dashboard while a learner publishes new versions."""

import re
import signal

from playwright.sync_api import expect

from state.model import Model
from stream.sources.synthetic import COINAGES, RESPELLINGS
from stream.status import status_of
from tests.harness import BRISK, EXACT, eventually, made_up_posts, tmrw


def test_a_page_left_open_follows_a_learner_on_kafka_and_redis(page, topic, redis_server, redis_url, processes):
    def figure(name):
        return page.locator(".card", has_text=name).locator(".value")

    def send(posts):
        tmrw("produce", "-", topic, stdin="\n".join(posts))

    def expect_uses_of_soup():
        uses = sum(post.split().count("soup") for post in posts)
        expect(page.locator("#word-summary")).to_contain_text(f"{uses:,} uses", timeout=120_000)

    model, posts = Model(redis_url), made_up_posts(150_000)
    address = processes.serve("--model", redis_url)
    page.goto(address)
    expect(page.locator("#state")).to_have_text("Waiting for a model")
    expect(page.locator("#normalized")).to_contain_text("will keep trying")
    send(posts)

    # The learner is paused while it is behind, so that the page cannot miss its lag.
    learner = processes.start("learn", topic, "--model", redis_url, *EXACT, *BRISK, "--commit-every", 0.02, "--lsa")
    eventually(lambda: model.exists() and status_of(model.manifest()).lag > 0, 180)
    learner.send_signal(signal.SIGSTOP)
    try:
        expect(figure("Consumer lag")).to_have_text(re.compile("^[1-9]"))
    finally:
        learner.send_signal(signal.SIGCONT)
    expect(figure("Window")).to_have_text("150,000", timeout=120_000)
    expect(figure("Consumer lag")).to_have_text("0")
    expect(page.locator("#normalized")).to_contain_text("tomorrow", timeout=120_000)
    expect(page.locator("#state")).to_have_text("Learning")
    expect(page.locator("#topics").get_by_role("link", name="pizza").first).to_be_attached()
    expect(page.locator("#topics .bars").first.locator("rect")).to_have_count(10)

    page.goto(f"{address}/#word/soup?branch=0")
    expect_uses_of_soup()
    expect(page.locator("#neighbours ol")).to_have_count(6)
    link = page.locator("#neighbours ol").nth(4).get_by_role("link", name="pizza")
    link.select_text()
    link.focus()
    posts += (later := [*made_up_posts(20_000, seed=1), *["we ate tasty ramen last night"] * 100])
    send(later)
    expect_uses_of_soup()
    expect(page.locator("#neighbours")).to_contain_text("ramen")
    expect(link).to_be_focused()
    assert page.evaluate("getSelection().toString()") == "pizza"
    expect(page.locator("#tree").get_by_role("link", name="Branch 0", exact=True)).to_be_visible()
    expect(page.locator("#drift-verdict")).to_contain_text("Score")
    expect(page.locator("#drift-stops")).to_contain_text("after 170,100 posts")

    page.get_by_role("link", name="Overview").click()
    redis_server.kill()
    expect(page.get_by_role("alert")).to_contain_text("cannot reach Redis")
    expect(figure("Consumer lag")).to_have_text("–")
    redis_server.start()
    expect(page.get_by_role("alert")).to_be_hidden()


def test_the_demo_learns_slang_before_your_eyes_and_says_when_it_is_gone(page, processes):
    demo, (slang, standard) = processes.start("demo", "--port", 0, "--token", "hunter2"), COINAGES[0]
    page.goto(processes.address(demo))
    page.get_by_label("Token", exact=True).fill("hunter2")
    page.get_by_role("button", name="Sign in").click()
    expect(page.get_by_text("Synthetic stream")).to_be_visible()
    page.get_by_label("A post to normalize").fill(f"well {slang} then")
    for (written, meant), status in ((RESPELLINGS[0], "served"), (COINAGES[0], "suggested")):
        expect(page.locator("#slang tr", has_text=written)).to_contain_text(
            re.compile(f"{meant} .* {status}"), timeout=200_000
        )
    expect(page.locator("#normalized")).to_have_text(f"well {slang} then")
    page.locator("#slang").get_by_role("link", name=slang).click()
    expect(page.locator("#word-summary")).to_contain_text(f"may mean {standard}")
    page.get_by_role("link", name="review", exact=True).click()
    page.get_by_label("Only suggestions").check()
    expect(page.locator("#queue")).not_to_contain_text("served")
    page.locator("#queue tr", has_text=slang).get_by_role("button", name="Accept").click()
    page.get_by_role("link", name="Overview").click()
    expect(page.locator("#normalized")).to_have_text(f"well {standard} then")
    expect(page.locator("#charts .value").first).to_have_text(re.compile("[1-9]"))
    demo.terminate()
    assert demo.wait(20) == 0
    expect(page.get_by_role("alert")).to_contain_text("does not answer")
    assert "what was learned is deleted" in demo.output() and "saved" not in demo.output()
