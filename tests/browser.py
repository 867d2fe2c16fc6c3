"""Open a page in Chromium, through Playwright."""

import shutil

import pytest
from playwright.sync_api import sync_playwright

PHONE, LAPTOP = 390, 1280  # widths in pixels


@pytest.fixture
def open_page():
    """`open_page(path, width=PHONE)` loads a local file, and returns Playwright's `Page`.

    The test fails if a script on the page raises an error.
    """
    chromium = shutil.which("chromium") or shutil.which("google-chrome")
    if not chromium:
        pytest.skip("needs chromium on the PATH")
    errors = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)

        def load(path, width=PHONE):
            page = browser.new_page(viewport={"width": width, "height": 844}, has_touch=True)
            page.on("pageerror", lambda error: errors.append(error.message))
            page.goto(path.resolve().as_uri())
            return page

        yield load
        browser.close()
    assert errors == []


def faults(page):
    """The files that a page fetches, its links to missing parts, and whether it is too wide."""
    return page.evaluate(
        """[...[...document.querySelectorAll('[src], link[href]')]
            .map(element => element.src || element.href).filter(url => !url.startsWith('data:')),
        ...performance.getEntriesByType('resource').map(entry => entry.name),
        ...[...document.querySelectorAll('a[href^="#"]')].map(link => link.hash)
            .filter(hash => !document.getElementById(hash.slice(1))),
        ...(document.documentElement.scrollWidth > innerWidth ? ['too wide'] : [])]"""
    )
