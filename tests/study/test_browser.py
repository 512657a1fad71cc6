"""A whole study, from `new` to `analyze`, with simulated votes in real browsers."""

import json
from contextlib import ExitStack
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from editgauge.study.folder import open_study
from tests.browser import CHROMIUM, chromium
from tests.fakes import material_suite
from tests.study.serving import served
from tests.study.studies import edit_protocol

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not CHROMIUM, reason="needs Chromium: `chromium` is not on PATH"),
]

MARKUP = "<img src=x onerror=alert(1)> Which?"
PHONE = {"viewport": {"width": 390, "height": 664}, "is_mobile": True, "has_touch": True}


def ready(page, count):
    expect(page.locator("#count")).to_have_text(count)
    if count != "Done":
        expect(page.locator("#answers button").first).to_be_enabled()


def press(page, key, then):
    page.keyboard.press(key)
    ready(page, then)


def test_two_browsers_vote_undo_and_resume(cli, tmp_path):
    folder, suite = tmp_path / "study", tmp_path / "suite"
    outputs = material_suite(suite, systems=("relit", "leaked"))
    made = cli(
        *("study", "new", folder, suite, *outputs),
        *("--ready", "material-preference", "--who", "Simulated raters", "--internal"),
        *("--raters", 2, "--items-each", 3),
    )
    assert made.status == 0
    edit_protocol(folder, checks={"attention": 2})
    edit_protocol(folder, question=MARKUP, exclusion={"least_checks_passed": 0, "least_seconds": 0})
    faults = []
    with ExitStack() as stack:
        browser = stack.enter_context(chromium())
        process, links = stack.enter_context(served(folder))
        desktop, phone = browser.new_page(), browser.new_page(**PHONE)
        for page, link in ((desktop, links["r01"]), (phone, links["r02"])):
            page.on("pageerror", lambda error: faults.append(error.message))
            page.goto(link)
            expect(page.locator("h1")).to_have_text(MARKUP)
            page.get_by_role("button", name="Continue").click()
            ready(page, "1 of 6")
        for part in desktop.locator(".pane, footer button").all():
            expect(part).to_be_in_viewport(ratio=1)

        desktop.keyboard.press("+")
        views = desktop.locator(".pane img").evaluate_all("all => all.map(i => i.style.transform)")
        zoomed = "translate(-25%, -25%) scale(1.5)"
        assert views == [zoomed, zoomed, "", zoomed, zoomed]  # The third is the reference.
        press(desktop, "ArrowLeft", "2 of 6")
        press(desktop, "u", "1 of 6")
        press(desktop, "ArrowRight", "2 of 6")

        second_tab = browser.new_page()
        second_tab.goto(links["r01"])
        ready(second_tab, "2 of 6")
        press(desktop, "ArrowDown", "3 of 6")
        press(second_tab, "ArrowLeft", "3 of 6")
        expect(second_tab.locator("#notice")).to_contain_text("not saved")

        process.kill()
        process.wait()
        desktop.keyboard.press("a")
        expect(desktop.locator("#notice")).to_contain_text("No connection")
        stack.enter_context(served(folder, urlsplit(links["r01"]).port))
        ready(desktop, "4 of 6")
        for then in ("5 of 6", "6 of 6", "Done"):
            press(desktop, "b", then)

        phone.get_by_role("button", name="A is better").tap()
        ready(phone, "2 of 6")
        phone.reload()
        ready(phone, "2 of 6")
        for then in ("3 of 6", "4 of 6", "5 of 6", "6 of 6", "Done"):
            press(phone, "t", then)
        expect(phone.locator("#finished")).to_be_visible()
    assert not faults

    winners = open_study(folder).votes().table["winner"].tolist()
    assert winners == ["b", "tie", "a", "b", "b", "b", "a", *["tie"] * 5]
    analysis = json.loads(cli("study", "analyze", folder, "--json").out)
    assert set(analysis["strengths"]) == {"relit", "leaked"}
