"""The dashboard is tested in real Chromium."""

import pytest
from playwright.sync_api import expect, sync_playwright

from deploy import programs

expect.set_options(timeout=30_000)


@pytest.fixture(scope="package")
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
