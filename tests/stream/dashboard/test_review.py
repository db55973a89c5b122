"""The review page."""

from playwright.sync_api import expect

from normalizer import Normalizer, Review


def in_force(model):
    return [(one.action, one.word, one.form) for one in Review(model).log() if not one.undone]


def test_mappings_are_accepted_edited_rejected_and_taken_back_by_keyboard(page, processes, small_model):
    def press(*keys):
        for key in keys:
            page.keyboard.press(key)

    rows, address = page.locator("#queue tbody tr"), processes.serve("--model", small_model)
    page.goto(f"{address}/#review")
    expect(rows.filter(has_text="2mrw")).to_contain_text("skip-gram")
    (first, meant), (second, also_meant), *rest = queue = [
        (one.word, one.standard)
        for one in sorted(Normalizer.load(small_model).new(), key=lambda one: -one.count)
        if one.standard
    ]
    expect(rows.get_by_role("link")).to_have_text([word for word, _ in queue])
    press("Tab", "Tab", "Tab", "ArrowDown", "a")
    expect(rows).to_have_count(len(rest) + 1)
    press("e", *"oops", "Escape", "e", *"<b>a day, later", "Enter")
    expect(rows).to_have_count(len(rest))
    assert in_force(small_model) == [("pin", first, meant), ("pin", second, "<b>a day, later")]
    expect(page.locator("#log")).to_contain_text("<b>a day, later")
    press("u")
    expect(rows).to_have_count(len(rest) + 1)
    press("Home", "r")
    expect(page.locator("#outcome")).to_contain_text(f"Rejected {second}")
    page.get_by_label(f"Undo pin {first}").click()
    expect(rows.get_by_role("link")).to_have_text([first, *(word for word, _ in rest)])
    assert in_force(small_model) == [("reject", second, also_meant)]

    # A decision made elsewhere reaches the open page.
    Review(small_model).undo()
    page.get_by_role("link", name="Overview").click()
    expect(page.locator("#slang")).to_contain_text("2mrw")
    Review(small_model).pin("2mrw", "next day")
    expect(page.locator("#slang tr", has_text="2mrw")).to_contain_text("next day")
    Review(small_model).protect("2mrw")
    expect(page.locator("#slang tr", has_text="2mrw")).to_contain_text("a word of its own")


def test_a_name_is_watched_on_a_phone_with_the_write_token(page, processes, small_model):
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(processes.serve("--model", small_model, "--write-token", "hunter2"))
    page.get_by_role("link", name="Review").click()
    page.get_by_label("A name to watch").fill("Tomorrow")
    page.get_by_role("button", name="Watch", exact=True).click()
    for token, outcome in (("hunter", "token is wrong"), ("hunter2", "Watching Tomorrow")):
        assert in_force(small_model) == []
        page.get_by_label("Write token").fill(token)
        page.keyboard.press("Enter")
        expect(page.locator("#outcome")).to_contain_text(outcome)
    expect(page.locator("#watched tr", has_text="tomorow").get_by_role("img")).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.get_by_label("Stop watching Tomorrow").click()
    expect(page.locator("#watched")).to_contain_text("Watch a name")
    assert in_force(small_model) == []
