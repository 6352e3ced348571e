"""The dashboard in Chromium, on stand-in environments."""

import pytest
from playwright.sync_api import expect
from support.stand_ins import Environment

pytestmark = pytest.mark.story


def test_trusting_pausing_and_names_that_look_like_html(lab, cuda, page):
    name = "<img src=x onerror=alert(1)>"
    Environment(lab.home / name).add_tensorflow().add_numpy("2.1.3")
    agent = lab.start("--inherit-variables")
    page.goto(agent.address)
    card = page.locator(".environment").first
    expect(card.locator("h2")).to_have_text(name)
    assert page.locator("main img").count() == 0

    card.get_by_text("GPU libraries").click()
    card.get_by_role("button", name="Trust").click()
    expect(card.get_by_role("button", name="Trust")).to_have_count(0)
    expect(card.get_by_role("cell", name="libcudnn.so.8", exact=True)).to_be_visible()

    page.get_by_role("button", name="Pause").click()
    expect(page.locator("#activity")).to_have_text("Paused")
    page.get_by_role("button", name="Resume").click()
    expect(page.locator("#activity")).to_have_text("Watching")
    page.goto(f"{agent.address}/#/incidents/7")
    expect(page.locator("h1")).to_have_text("There is no such incident.")
