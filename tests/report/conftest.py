from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.cli import clbench
from tests.support.tools import OFFLINE_CHROMIUM, require_program

expect.set_options(timeout=30_000)


# By module, since Playwright keeps an event loop running, and other tests start their own.
@pytest.fixture(scope="module")
def browser():
    chromium = require_program("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=OFFLINE_CHROMIUM)


@pytest.fixture
def page(browser):
    """It must raise no error and fetch nothing."""
    page, problems = browser.new_page(), []
    page.on("pageerror", lambda error: problems.append(str(error)))
    page.on("console", lambda message: problems.append(message.text))
    page.on("request", lambda request: "/report.html" in request.url or problems.append(request.url))
    yield page
    page.close()
    assert problems == []


@pytest.fixture
def open_report(page):
    def open_it(*arguments, at=""):
        clbench("report", *arguments, "--html", "report.html")
        page.goto(f"{Path('report.html').resolve().as_uri()}#{at}")
        return page

    return open_it
