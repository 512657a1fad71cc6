"""The HTML report, in a real browser. `opened` fails on any request or console error."""

from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from playwright.sync_api import expect

import editgauge
from editgauge.core.column import Column
from editgauge.results.gallery import Gallery
from editgauge.results.model import SystemInfo
from editgauge.results.report.html.checkpoints import training_runs
from editgauge.scoring import gallery
from tests.browser import CHROMIUM, opened
from tests.fakes import material_suite
from tests.graded_runs import graded_run
from tests.review.reviewed_runs import with_labels
from tests.synthetic_runs import make_run, material_run, paired_run

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not CHROMIUM, reason="needs Chromium: `chromium` is not on PATH"),
]

MARKUP = "</script><img src=x onerror=alert(1)>{a|b}{c}<!--\x01"


def cell(page, system, part):
    return page.get_by_role("button", name=f"{system}, {part}:")


def listed(page):
    return [text.split()[0] for text in page.locator(".case .name").all_inner_texts()]


def saved_charts(page):
    for button in page.locator(".save").all():
        with page.expect_download() as download:
            button.dispatch_event("click")
        yield "".join(ElementTree.parse(download.value.path()).getroot().itertext())


def test_the_first_screen_has_the_verdict_the_intervals_and_the_floor(show):
    run = material_run()
    with show(run) as page:
        expect(page.locator("h1")).to_contain_text("editor-1")
        chart = page.locator("#leaderboard svg")
        expect(chart).to_be_in_viewport(ratio=1)
        for text in ("doing nothing: 0.1", " to 0.", "editor-3 !", "96% scored"):
            expect(chart).to_contain_text(text)
        expect(page.locator("#coverage")).to_contain_text("missing")
        expect(page.locator("#comparisons")).to_contain_text("editor-2 is worse than editor-1")
        charts = list(saved_charts(page))
        assert len(charts) == 4
        page.get_by_role("link", name="Profiles").click()
        expect(page.locator("#profiles svg")).to_contain_text("harmony")
        assert all("editor-1" in chart for chart in charts)


def test_a_cell_opens_its_worst_cases_by_keyboard(browser, tmp_path, backbone):
    # On fake networks, the whole `quality` is too near 0 for the page to tell two outputs apart.
    (own := tmp_path / "own.toml").write_text('extends = "material"\nquality = ["harmony"]')
    run = editgauge.score(tmp_path, material_suite(tmp_path), protocol=own, out=tmp_path / "run")
    rows = run.scores.query("system == 'a' and task in ['000', '002']")
    worst = rows.sort_values(["quality"], kind="stable")["task"].tolist()
    with opened(browser, tmp_path / "run/report.html") as page:
        cell(page, "a", "label: brick").focus()
        page.keyboard.press("ArrowRight")
        page.keyboard.press("Enter")
        assert listed(page) == worst
        page.keyboard.press("ArrowDown")
        expect(page.locator(".detail h3").first).to_have_text(f"{worst[1]} · a")
        expect(page.locator(".inputs figcaption")).to_have_text(["source", "reference"])
        expect(page.locator(".tile img")).to_have_count(4)

        page.get_by_role("slider").press("Home")
        expect(page.locator(".slider")).to_have_css("--split", "0%")
        page.get_by_label("Error map").select_option("lighting")
        expect(page.locator("canvas.outline")).to_have_attribute("width", "80")
        expect(page.locator(".stage .legend")).to_contain_text("lighting")
        page.get_by_label("Order").select_option("best first")
        assert listed(page) == worst[::-1]
        page.get_by_label("Find", exact=True).fill("kitchen")
        assert listed(page) == ["002"]
        page.get_by_role("button", name="Close").press("Escape")
        expect(cell(page, "a", "label: wood")).to_be_focused()


def test_a_case_without_a_picture_is_listed_with_the_reason(show, tmp_path, monkeypatch):
    a, _ = material_suite(tmp_path)
    (a / "003.png").unlink()
    monkeypatch.setattr(gallery, "MAX_CASES", 1)
    with show(editgauge.score(tmp_path, a, protocol="pixels")) as page:
        cell(page, "a", "all tasks").click()
        assert len(listed(page)) == 4
        expect(page.locator(".detail")).to_contain_text("no file has the task's id")
        page.locator(".case").last.click()
        expect(page.locator(".stage")).to_contain_text("beyond the report's budget")


def test_tables_sort_and_filter(show):
    with show(material_run()) as page:
        names = page.locator("#slices tbody .name")
        page.locator("#slices thead").get_by_role("button", name="All").first.click()
        expect(names.first).to_have_text("editor-3")
        page.get_by_label("Filter systems").fill("PASTE")
        expect(names).to_have_text(["paste"])


def test_users_text_stays_text(show):
    scores = {name: {"gated": [0.1, 0.5, 0.9], "b": [0, 1, 1]} for name in (MARKUP, "__proto__")}
    run = make_run(
        scores,
        tasks=[MARKUP, "__proto__", "{{ 7 }}"],
        axes={MARKUP: [MARKUP, "constructor", ""]},
        notes=[(MARKUP, MARKUP, 0, "flag:odd", MARKUP)],
        protocol={"name": MARKUP, "version": 1, "overall": ["gated", "b"]},
        warnings=[MARKUP],
    )
    with show(replace(run, gallery=Gallery({MARKUP: MARKUP}))) as page:
        page.locator("#leaderboard svg path[transform^=matrix]").first.hover(force=True)
        expect(page.locator(".tip")).to_contain_text(MARKUP)
        assert "</script><img" in next(saved_charts(page))
        page.locator(".heat").first.click()
        expect(page.locator(".instruction")).to_have_text(MARKUP)
        expect(page.locator("img, [onerror]")).to_have_count(0)


def test_one_system_with_set_scores_on_a_dark_phone(show):
    with show(paired_run(), size=(360, 740), color_scheme="dark") as page:
        expect(page.locator("#sets")).to_contain_text("real vs real")
        expect(page.locator("#sets")).to_contain_text("saree")
        expect(page.locator("#comparisons")).to_have_count(0)
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        expect(page.locator("html")).to_have_css("color-scheme", "dark")
        page.get_by_role("button", name="Dark").click()
        expect(page.locator("html")).to_have_css("color-scheme", "light")


def test_tracks_seeds_experimental_and_empty_scores(show):
    rng = np.random.default_rng(0)
    scores = {t: {"gated": rng.random((60, 2)), "sheer": np.full((60, 2), np.nan)} for t in "AB"}
    run = make_run(
        scores,
        columns=[Column(name="gated"), Column(name="sheer", experimental=True)],
        systems=[SystemInfo(name=t, family="flux", track=t, seeds=(0, 1)) for t in "AB"],
    )
    with show(run) as page:
        expect(page.locator("#tracks")).to_contain_text("flux")
        page.get_by_role("button", name="furthest behind").click()
        page.get_by_role("button", name="Show more").click()
        expect(page.locator(".case")).to_have_count(100)
        expect(page.locator(".detail")).to_contain_text("seed")
        page.keyboard.press("Escape")
        page.locator("#slices").get_by_label("Score").select_option("sheer (experimental)")
        expect(page.locator(".heat").first).to_have_text("–")


def test_a_run_in_which_nothing_was_scored(show):
    with show(make_run({"a": {"ssim": [np.nan]}})) as page:
        page.locator(".heat").click()
        expect(page.locator(".case")).to_have_count(1)


SIZES = pytest.mark.parametrize("size", [(1280, 800), (360, 740)], ids=["desk", "phone"])


def verdict_run(qualities, **more):
    scores = {
        name: {"quality": quality, "accepted": np.asarray(quality) >= 0.5, "limbs": quality}
        for name, quality in qualities.items()
    }
    return make_run(scores, **more)


@SIZES
def test_the_first_screen_says_what_is_usable_and_what_goes_wrong(show, size):
    notes = [("00003", "new", 0, "reason:limbs", "a hand is lost")]
    run = verdict_run({"old": [0.6] * 4, "new": [0.9, 0.9, 0.9, 0.4]}, notes=notes)
    with show(run, size=size) as page:
        for words in ("new has the best", "75% of the outputs of new are usable", "a hand is lost"):
            expect(page.locator("main > header").get_by_text(words)).to_be_in_viewport(ratio=1)
        assert page.evaluate("document.documentElement.scrollWidth") == size[0]


def test_the_first_screen_says_that_half_of_the_outputs_are_missing(show):
    run = verdict_run(
        {"old": [0.3] * 8, "new": [0.9] * 7 + [0.4]},
        statuses={("new", task): "missing" for task in range(4)},
        notes=[("00007", "new", 0, "reason:limbs", "a hand is lost")],
    )
    with show(run, size=(360, 740)) as page:
        first = page.locator(".finding").first
        expect(first).to_have_text("4 of the 8 outputs of new are missing.")
        expect(first).to_be_in_viewport(ratio=1)
        expect(page.locator("main > header")).not_to_contain_text("Most often wrong")


def test_a_reviewed_pair_has_the_verdict_of_its_review(show):
    base, truth = np.linspace(0.4, 0.7, 80), {"old": np.ones(80), "new": np.arange(80) % 2}
    run = with_labels(verdict_run({"old": base, "new": base + 0.2}), truth, 40)
    found = editgauge.compare(run, "old", "new")
    assert found.reviewed.verdict == "worse"
    with show(run) as page:
        expect(page.locator("#comparisons .lead")).to_have_text(found.verdict)
        page.locator("#comparisons .chart").scroll_into_view_if_needed()
        expect(page.locator("#comparisons .chart")).to_contain_text("usable, all tasks (40)")


@SIZES
def test_the_reader_chooses_and_swaps_the_baseline(show, size):
    base = np.linspace(0.5, 0.7, 40)
    run = verdict_run({"old": base, "new": base + 0.2, "other": base + 0.1})
    with show(run, size=size) as page:
        lead = page.locator("#comparisons .lead")
        expect(lead).to_contain_text("new is better than old")
        page.get_by_role("button", name="Swap").press("Enter")
        expect(lead).to_contain_text("old is worse than new")
        expect(page.locator(".loss")).to_have_count(4)
        page.get_by_label("Baseline").select_option("other")
        expect(lead).to_contain_text("old is worse than other")
        assert page.url.endswith("#baseline=other&candidate=old")


@SIZES
def test_a_link_opens_the_case_that_was_found(browser, tmp_path, monkeypatch, size):
    monkeypatch.setattr(gallery, "MAX_CASES", 1)
    editgauge.score(tmp_path, material_suite(tmp_path), protocol="pixels", out=tmp_path / "run")
    with opened(browser, tmp_path / "run/report.html", size=size) as page:
        page.get_by_label("Find a task").fill("003")
        page.keyboard.press("Enter")
        page.get_by_label("System", exact=True).select_option("b")
        expect(page.locator(".detail h3").first).to_have_text("003 · b")
        link = page.url.partition("#")[2]
        page.get_by_role("button", name="Close").click()
        page.wait_for_url(lambda url: "task=" not in url)
    with opened(browser, tmp_path / "run/report.html", view=link, size=size) as page:
        expect(page.locator(".detail h3").first).to_have_text("003 · b")
        expect(page.locator(".paths")).to_contain_text("b/003.png")
        expect(page.locator(".numbers")).to_contain_text("ssim_outside")
    assert str(tmp_path) not in (tmp_path / "run/report.html").read_text()


@SIZES
def test_losses_are_side_by_side_and_their_pictures_enlarge(browser, tmp_path, backbone, size):
    editgauge.score(tmp_path, material_suite(tmp_path), out=tmp_path / "run")
    report = tmp_path / "run/report.html"
    with opened(browser, report, view="baseline=a&candidate=identity", size=size) as page:
        loss = page.locator(".loss").first
        expect(loss).to_contain_text("Rejected: ")
        expect(loss.locator("svg.fault")).to_have_count(1)
        small = loss.get_by_role("button", name="Enlarge source")
        small.press("Enter")
        large = page.locator("dialog.enlarged img")
        assert large.bounding_box()["width"] > 1.8 * small.bounding_box()["width"]
        page.keyboard.press("Escape")
        expect(small).to_be_focused()


@SIZES
def test_checkpoints_with_long_names_make_curves_and_stay_apart(show, size):
    names = [f"flux-fill-lora-rank-64-all-garments-step-{step}" for step in (500, 1000, 10000)]
    qualities = {name: np.linspace(0.6, 0.7, 6) + i / 10 for i, name in enumerate(names)}
    run = verdict_run(qualities | {"identity": [0] * 6}, axes={"kind": ["saree", "shirt"] * 3})
    with show(run, size=size) as page:
        page.locator("#training").scroll_into_view_if_needed()
        expect(page.locator("#training svg")).to_contain_text("saree (3)")
        assert all(name in page.locator("#leaderboard svg").text_content() for name in names)
        fits = "names => names.every((name) => name.scrollWidth <= name.clientWidth)"
        assert page.locator("#slices tbody .name").evaluate_all(fits)
        expect(page.locator("#slices .legend")).to_contain_text("worse 0.64")
        assert all("rooms, protocol material v1" in chart for chart in saved_charts(page))


def test_it_prints_within_the_page_and_in_light_colours(show):
    with show(material_run(), size=(700, 900), color_scheme="dark") as page:
        page.emulate_media(media="print")
        page.evaluate("dispatchEvent(new Event('beforeprint'))")
        expect(page.locator("html")).to_have_css("color-scheme", "light")
        expect(page.locator(".chart svg")).to_have_count(page.locator(".chart").count())
        assert page.evaluate("document.documentElement.scrollWidth") <= 700


@pytest.mark.parametrize(
    ("names", "steps"),
    [
        (["ckpt_900", "ckpt_100", "ckpt_1000", "base"], [100, 900, 1000]),
        (["a-5k", "a-10k", "a-20k"], [5000, 10000, 20000]),
        (["epoch=1-step=50", "epoch=2-step=100", "epoch=3-step=150"], [50, 100, 150]),
        (["100", "200", "300"], [100, 200, 300]),
        (["v1", "v2", "v3", "editor-1", "editor-2", "editor-3", "fit1", "fit2", "fit3"], []),
        (["a-step-1", "b-step-2", "c-step-3"], []),
    ],
)
def test_checkpoints_are_known_by_their_names(names, steps):
    assert [step for run in training_runs(names).values() for step, _ in run] == steps


def test_doubt_is_shown_and_measures_stay_among_the_diagnostics(show):
    run = graded_run()
    doubtful = run.scores["needs_review"][run.scores["system"] == "a"]
    with show(run) as page:
        expect(page.locator("#leaderboard svg")).to_contain_text(f"{doubtful.mean():.0%} to review")
        page.get_by_role("link", name="Profiles").click()
        expect(page.locator("#profiles svg")).to_contain_text("likeness")
        expect(page.locator("#profiles svg")).not_to_contain_text("print_lost")
        expect(page.locator("#scores")).to_contain_text("print_lost")
        cell(page, "a", "all tasks").click()
        expect(page.locator(".case .badge")).to_have_count(int(doubtful.sum()))
        page.get_by_label("Show").select_option(label="needing review")
        expect(page.locator(".case")).to_have_count(int(doubtful.sum()))
        expect(page.locator(".detail header")).to_contain_text("needs review")
