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
    """A page in Chromium. A script's error, a breach of its policy or a request elsewhere fails the test."""
    expect.set_options(timeout=60_000)
    errors = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium_path())
        page = browser.new_page(
            viewport={"width": 1100, "height": 720}, permissions=["clipboard-read", "clipboard-write"]
        )
        page.on("pageerror", lambda error: errors.append(error.message))
        page.on("console", lambda line: "Content Security Policy" in line.text and errors.append(line.text))
        page.on("dialog", lambda dialog: errors.append(dialog.message) or dialog.dismiss())
        page.on("request", lambda sent: sent.url.startswith("http://localhost:") or errors.append(sent.url))
        yield page
        browser.close()
    assert errors == []
