"""What goes wrong for real organisers and raters, in a real browser."""

import re
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from editgauge.study.folder import FROZEN_FILE, open_study
from tests.browser import CHROMIUM, chromium
from tests.fakes import material_suite
from tests.study.serving import served
from tests.study.studies import GRADED, cast_votes, edit_protocol, make_study

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not CHROMIUM, reason="needs Chromium: `chromium` is not on PATH"),
]


@contextmanager
def browsing(folder, **settings):
    with chromium() as browser, served(folder) as (_, links):
        yield browser.new_context(**settings).new_page(), links


def begin(page, link=None):
    if link:
        page.goto(link)
    page.get_by_role("button", name="Continue").click()
    expect(page.locator("#answers button").first).to_be_enabled()


def answer(page, then):
    page.locator("#answers button").first.click()
    expect(page.locator("#count")).to_contain_text(f"{then} of")


def test_the_organiser_copies_previews_adds_and_replaces(tmp_path):
    study = make_study(tmp_path)
    with browsing(study.path, permissions=["clipboard-read"]) as (page, links):
        page.goto(links["organiser"])
        page.get_by_role("button", name="Copy link").first.click()
        assert page.evaluate("navigator.clipboard.readText()") == links["r01"]
        with page.expect_popup() as opened:
            page.get_by_role("link", name="Preview").first.click()
        begin(opened.value)
        expect(opened.value.locator("#preview")).to_be_visible()
        answer(opened.value, 2)
        assert study.history().empty and not (study.path / FROZEN_FILE).exists()

        rater = page.context.new_page()
        begin(rater, links["r01"])
        answer(rater, 2)
        page.on("dialog", lambda dialog: dialog.accept())
        page.get_by_role("button", name="Replace").first.click()
        expect(page.get_by_role("row", name="r01")).to_contain_text("Replaced")
        page.get_by_role("button", name="Add a rater").click()
        expect(page.get_by_role("row", name="r05")).to_contain_text("0 of 13")
        page.get_by_role("row", name="r04").get_by_role("button", name="Copy link").click()
        assert rater.goto(links["r01"]).status == 404
        begin(rater, page.locator("#link").input_value())
        answer(rater, 2)
    assert study.history()["rater"].tolist() == ["r01", "r04"]


def test_a_double_click_is_one_answer(tmp_path):
    study = make_study(tmp_path)
    twice = """gap => new Promise((done) => {
        const click = () => document.querySelector("#answers button").click();
        click();
        setTimeout(() => done(click()), gap);
    })"""
    with browsing(study.path) as (page, links):
        begin(page, links["r01"])
        for gap in (0, 280, 400):
            page.evaluate(twice, gap)
            expect(page.locator("#answers button").first).to_be_enabled()
    assert len(study.history()) == 3


PHONE = {"viewport": {"width": 390, "height": 720}, "is_mobile": True, "has_touch": True}


@pytest.mark.parametrize("taps", [2, 5])
def test_tapping_continue_again_leaves_the_first_item_unanswered(tmp_path, taps):
    study = make_study(tmp_path, "catalogue-usable", show=[])
    with browsing(study.path, **PHONE) as (page, links):
        page.clock.install()
        page.goto(links["r01"])
        button = page.get_by_role("button", name="Continue")
        expect(button).to_be_visible()
        page.clock.pause_at(page.evaluate("Date.now()") / 1000 + 60)  # Reading takes a while.
        # Where Continue covers an answer.
        over, under = (b.bounding_box() for b in (button, page.locator("[value=pass]")))
        x, y = under["x"] + 30, max(over["y"], under["y"]) + 1
        assert y < min(over["y"] + over["height"], under["y"] + under["height"])
        for _ in range(taps):
            page.touchscreen.tap(x, y)
            page.clock.run_for(300)
        page.clock.resume()
        expect(page.locator("#answers button").first).to_be_enabled()
        expect(page.locator("#count")).to_contain_text("1 of")
        assert study.history().empty
        page.touchscreen.tap(x, y)
        expect(page.locator("#count")).to_contain_text("2 of")


@pytest.mark.parametrize("key", ["Enter", "Space", "ArrowLeft"])
def test_a_key_held_since_the_rubric_does_not_answer(tmp_path, key):
    study = make_study(tmp_path)
    with browsing(study.path) as (page, links):
        begin(page, links["r01"])
        first = page.locator("#answers button").first
        first.focus()
        page.keyboard.press("?")
        page.keyboard.down(key)
        if key != "Enter":
            page.keyboard.press("Escape")
        expect(page.locator("#rubric")).to_be_hidden()
        expect(first).to_be_enabled()
        first.focus()
        page.keyboard.down(key)
        page.keyboard.up(key)
        expect(first).to_be_enabled()
        expect(page.locator("#count")).to_contain_text("1 of")
    assert study.history().empty


def test_a_stalled_picture_is_told_and_fetched_again(tmp_path):
    stalled = []
    with browsing(make_study(tmp_path).path) as (page, links):
        page.route(re.compile(r"/pictures/\w+/a$"), lambda route: stalled.append(route))
        page.goto(links["r01"], wait_until="domcontentloaded")
        expect(page.locator("#notice")).to_contain_text("did not load", timeout=15_000)
        begin(page)
        assert stalled and page.locator("#outputs img").first.evaluate("i => i.naturalWidth")


@pytest.mark.parametrize("design", [{}, GRADED])
def test_pictures_are_large_on_a_phone_and_zoom(tmp_path, design):
    study = make_study(tmp_path, question="Look closely at each hand. " * 8, **design)
    with browsing(study.path, is_mobile=True, has_touch=True) as (page, links):
        begin(page, links["r01"])
        for width, height in (390, 664), (320, 480), (740, 330):
            page.set_viewport_size({"width": width, "height": height})
            for box, least in ("inputs", 140), ("outputs", 290):
                page.wait_for_function(
                    f"() => [...document.querySelectorAll('#{box} .pane')].every((pane) => "
                    f"pane.clientWidth >= {least} && pane.clientWidth <= {width})"
                )
        pane = page.locator("#outputs .pane").first
        pane.dblclick()
        expect(pane.locator("img")).to_have_attribute("style", re.compile(r"scale\(3\)"))


def test_a_paused_study_says_why_and_what_to_do(tmp_path):
    study = make_study(tmp_path)
    with browsing(study.path) as (page, links):
        edit_protocol(study.path, question="")
        page.goto(links["organiser"])
        expect(page.locator("body")).to_contain_text("question: is not filled in. Fill it in")
        page.goto(links["r01"])
        expect(page.locator("body")).to_contain_text("rules are being edited. Tell the organiser")
        assert str(tmp_path) not in page.content()
        edit_protocol(study.path, question="Which?")
        expect(page.locator("h1")).to_have_text("Which?", timeout=15_000)


def test_a_graded_study_starts_from_one_command_and_shows_its_keys(tmp_path, cli):
    folder, suite = tmp_path / "study", tmp_path / "suite"
    outputs = material_suite(suite)
    cli("study", "new", folder, suite, *outputs, "--design", "graded", "--who", "Us", "--internal")
    with browsing(folder) as (page, links):
        page.goto(links["r01"])
        expect(page.locator("#keys")).to_contain_text("1 Unusable. 2 Poor.")
        begin(page)
        expect(page.locator("#answers button").last).to_have_text("5 Flawless")
        page.keyboard.press("4")
        expect(page.locator("#count")).to_contain_text("2 of")
    assert open_study(folder).history()["answer"].tolist() == ["4"]


def test_a_rater_who_fails_everything_meets_checks_that_should_pass(tmp_path):
    study = make_study(tmp_path, "catalogue-usable", raters=1, items=2)
    with browsing(study.path) as (page, links):
        begin(page, links["r01"])
        for _ in range(7):
            page.get_by_role("button", name="Fail").click()
        expect(page.locator("#finished")).to_be_visible()
        page.goto(links["organiser"])
        expect(page.get_by_role("row", name="r01")).to_contain_text(re.compile(r"2 of 4\s+too few"))


def test_an_excluded_rater_is_no_progress_and_is_told_of_their_replacement(tmp_path):
    study = make_study(tmp_path, raters=2, items=4)
    cast_votes(study, seconds=0.2)
    with browsing(study.path) as (page, links):
        for width in (360, 800, 1280):
            page.set_viewport_size({"width": width, "height": 800})
            page.goto(links["organiser"])
            assert page.locator(".scroller").evaluate("box => box.scrollWidth <= box.clientWidth")
        expect(page.locator("dd").first).to_contain_text("0 of 18")
        page.on("dialog", lambda dialog: dialog.accept())
        page.get_by_role("row", name="r01").get_by_role("button", name="Replace").click()
        expect(page.get_by_role("row", name="r03")).to_contain_text("0 of 9")
        expect(page.locator("dd").first).to_contain_text("0 of 18")
        page.goto(links["r01"])
        expect(page.locator("p")).to_contain_text("to another rater")


def test_a_zoomed_picture_lets_a_phone_scroll_on(tmp_path):
    study = make_study(tmp_path)
    phone = {"viewport": {"width": 390, "height": 500}, "is_mobile": True, "has_touch": True}
    with browsing(study.path, **phone) as (page, links):
        begin(page, links["r01"])
        page.keyboard.press("+")
        box, touch = (
            page.locator(".zoomed").first.bounding_box(),
            page.context.new_cdp_session(page),
        )
        x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] - 5
        for step in range(0, 120, 10):
            event = {"type": "touchMove" if step else "touchStart"}
            touch.send(
                "Input.dispatchTouchEvent", event | {"touchPoints": [{"x": x, "y": y - step}]}
            )
        page.wait_for_timeout(100)
        assert "-50%)" in page.locator(".zoomed img").first.get_attribute("style")
        assert page.evaluate("scrollY") > 40
