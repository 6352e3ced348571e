import pytest
from playwright.sync_api import expect, sync_playwright
from support.real_desktop import RealDesktop, chromium_path


@pytest.fixture
def real_desktop(lab):
    desktop = RealDesktop(lab)
    yield desktop
    desktop.close()


@pytest.fixture
def page():
    """A page in Chromium. Any error in its scripts, or a breach of its security policy, fails the test."""
    expect.set_options(timeout=60_000)
    errors = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium_path())
        page = browser.new_page(
            viewport={"width": 1100, "height": 720}, permissions=["clipboard-read", "clipboard-write"]
        )
        page.on("pageerror", lambda error: errors.append(error.message))
        page.on("console", lambda line: "Content Security Policy" in line.text and errors.append(line.text))
        yield page
        browser.close()
    assert errors == []
