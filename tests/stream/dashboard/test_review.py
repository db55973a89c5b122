"""The review page."""

from playwright.sync_api import expect

from normalizer import Review


def in_force(model):
    return [(one.action, one.word, one.form) for one in Review(model).log() if not one.undone]


def test_mappings_are_accepted_edited_rejected_and_taken_back_by_keyboard(page, processes, small_model):
    def press(*keys):
        for key in keys:
            page.keyboard.press(key)

    rows, address = page.locator("#queue tbody tr"), processes.serve("--model", small_model)
    page.goto(f"{address}/#review")
    expect(rows).to_have_count(2)
    expect(rows.first).to_contain_text("skip-gram")
    first, second = rows.get_by_role("link").all_inner_texts()
    press("Tab", "Tab", "Tab", "ArrowDown", "a")
    expect(rows).to_have_count(1)
    press("e", *"oops", "Escape", "e", *"<b>a day, later", "Enter")
    expect(rows).to_have_count(0)
    assert in_force(small_model) == [("pin", first, "tomorrow"), ("pin", second, "<b>a day, later")]
    expect(page.locator("#log")).to_contain_text("<b>a day, later")
    press("u")
    expect(rows).to_have_count(1)
    press("ArrowDown", "r")
    expect(page.locator("#outcome")).to_contain_text(f"Rejected {second}")
    page.get_by_label(f"Undo pin {first}").click()
    expect(rows.get_by_role("link")).to_have_text([first])
    assert in_force(small_model) == [("reject", second, "tomorrow")]

    # A decision made elsewhere reaches the open page.
    page.get_by_role("link", name="Overview").click()
    expect(page.locator("#slang")).to_contain_text(first)
    Review(small_model).pin(first, "next day")
    expect(page.locator("#slang tr", has_text=first)).to_contain_text("next day")
    Review(small_model).protect(first)
    expect(page.locator("#slang tr", has_text=first)).to_contain_text("a word of its own")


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
