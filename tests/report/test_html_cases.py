"""Going through a report's cases in a real browser: lists, reasons, outlines, links and Back."""

import csv
import io
import re
from base64 import b64encode
from dataclasses import replace

import numpy as np
import pandas as pd
import PIL.Image
import pytest
from playwright.sync_api import expect

import editgauge
from editgauge.images.regions import bounding_box, dilate
from editgauge.images.thumbnails import encode_image, encode_map
from editgauge.results.gallery import Gallery, PictureKey
from editgauge.results.verdict import Verdict, take_reasons
from editgauge.scoring.verdict_picture import mark_fault
from editgauge.suites.tables.writing import to_csv
from tests.browser import CHROMIUM, opened
from tests.synthetic_runs import make_run

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not CHROMIUM, reason="needs Chromium: `chromium` is not on PATH"),
]

TASKS = ["=1+1", "@home", "-7", 'साड़ी, "red"', "t4", "t5"]
SAID = {"replacement": "it was not replaced", "colour": "it is too dull", "limbs": "a hand is lost"}
VERDICT = Verdict(tuple(SAID), 0.5, weights={"limbs": 2}, doubt=0.3)
# By system and task, a score for each dimension. `new` has no output for the last task.
SCORES = {
    "old": [(0.9, 0.9, 0.9)] * 4 + [(0.9, 0.2, 0.9), (0.9, 0.9, 0.9)],
    "new": [(0.05, 0.01, 1), (1, 0.3, 0.4), (1, 0.3, 1), (1, 1, 0.68), (1, 0.8, 1), (1, 1, 1)],
}
GARMENT = (20, 20, 24)
# Rows and columns of each map's fault, in a frame of 48 by 36, and how strong it is.
FAULTS = {
    "replacement": (np.s_[6:42, 6:30], 1),
    "colour": (np.s_[12:30, 9:27], 0.3),
    "limbs": (np.s_[36:44, 4:12], 1),
    "realism": (np.s_[4:12, 12:24], 0.07),
}


def error_map(name):
    place, level = FAULTS[name]
    levels = np.zeros((48, 36))
    levels[place] = level
    return encode_map(levels)


def decided(values):
    scores = dict(zip(SAID, values, strict=True))
    notes = {f"reason:{name}": text for name, text in SAID.items()}
    VERDICT.add_to(scores, notes, saw_reference=True)
    return scores, notes


def reasons(values):
    """Return what `inspect` would say of those scores, in its order."""
    return list(take_reasons(decided(values)[1]).values())


def tryon_run():
    photo = encode_image(np.full((96, 72, 3), GARMENT, np.uint8), (96, 72))
    scores, notes, pictures, paths = {}, [], {}, {}
    for system, rows in SCORES.items():
        results = [decided(values) for values in rows]
        table = pd.DataFrame([values for values, _ in results])
        scores[system] = {name: table[name] for name in ("quality", *table)}
        for task, (_, said) in zip(TASKS, results, strict=True):
            pictures[PictureKey(task, "", 0, "source")] = photo
            paths[PictureKey(task, "", 0, "source")] = f"people/{task}.jpg"
            if (system, task) == ("new", "t5"):
                notes.append((task, system, 0, "status", "no file has the task's id"))
                continue
            said |= {"label_match": "the words were not checked"}
            said |= {"flag:aspect": "are stretched"} if task == "@home" else {}
            notes += [(task, system, 0, subject, text) for subject, text in said.items()]
            files = {"output": photo} | {f"map:{name}": error_map(name) for name in FAULTS}
            pictures |= {PictureKey(task, system, 0, kind): file for kind, file in files.items()}
            paths[PictureKey(task, system, 0, "output")] = f"{system}/{task}.png"
    protocol = {"name": "tryon", "version": 1, "quality": list(SAID), "threshold": 0.5}
    run = make_run(
        scores,
        tasks=TASKS,
        axes={"kind": ["top", "saree"] * 3},
        statuses={("new", 5): "missing"},
        notes=sorted(notes),  # As a run stores them.
        protocol=protocol | {"quality_weights": VERDICT.weights},
    )
    return replace(run, gallery=Gallery(pictures=pictures, paths=paths))


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    file = tmp_path_factory.mktemp("report") / "page.html"
    file.write_text(editgauge.render(tryon_run(), "html"), encoding="utf-8")
    return file


def open_rejected(page):
    page.get_by_role("button", name="4 rejected: new").click()


def heading(page):
    return page.locator(".detail h3").first


def choose(page, label, option):
    page.locator("dialog").get_by_label(label, exact=True).select_option(label=option)


@pytest.mark.parametrize("size", [(1280, 800), (360, 740)], ids=["desk", "phone"])
def test_rejected_outputs_are_stepped_through_with_the_gravest_reason_first(browser, report, size):
    with opened(browser, report, size=size) as page:
        open_rejected(page)
        expect(page.locator(".case .mark")).to_have_text(["rejected"] * 4)
        expect(page.get_by_role("button", name="Previous")).to_be_disabled()
        for place, (task, values) in enumerate(zip(TASKS[:4], SCORES["new"], strict=False)):
            first, *others = reasons(values)
            expect(page.locator(".place")).to_have_text(f"{place + 1} of 4")
            expect(heading(page)).to_have_text(f"{task} · new")
            expect(page.locator(".detail p").first).to_contain_text(f"Rejected: {first}.")
            expect(page.locator(".detail p").first).to_be_in_viewport(ratio=1)
            expect(page.locator(".detail .also")).to_have_text([f"Also: {r}." for r in others])
            expect(page.get_by_role("button", name="Next")).to_be_in_viewport(ratio=1)
            page.get_by_role("button", name="Next").press("Enter")
        page.keyboard.press("ArrowLeft")
        expect(page.locator(".place")).to_have_text("3 of 4")
        assert page.locator("dialog").evaluate("node => node.scrollWidth <= node.clientWidth")

        for show, tasks in {"needing review": [TASKS[3]], "flagged": ["@home"]}.items():
            choose(page, "Show", show)
            expect(page.locator(".case")).to_contain_text(tasks)
            expect(page.locator(".place")).to_have_text("1 of 1")
        choose(page, "Show", "not scored")
        expect(page.locator(".detail p").first).to_contain_text("Not scored: no file has")


def test_the_saved_list_has_ids_paths_and_reasons_and_no_formulas(browser, report):
    with opened(browser, report, view="system=new&show=rejected") as page:
        with page.expect_download() as download:
            page.get_by_role("button", name="Save list").click()
        assert download.value.suggested_filename == "new-rejected.csv"
        saved = list(csv.DictReader(io.StringIO(download.value.path().read_text("utf-8-sig"))))
    said = [reasons(values) for values in SCORES["new"][:4]]
    expected = {
        "task": TASKS[:4],
        "verdict": "rejected",
        "needs_review": [0, 0, 0, 1],
        "reasons": [". ".join(texts) + "." for texts in said],
        "output": [f"new/{task}.png" for task in TASKS[:4]],
        "source": [f"people/{task}.jpg" for task in TASKS[:4]],
    }
    assert saved[0]["task"] == "'=1+1"
    assert [{name: row[name] for name in expected} for row in saved] == list(
        csv.DictReader(io.StringIO(to_csv(pd.DataFrame(expected))))
    )


def assert_only_outlined(picture, fault):
    """The line lies on the fault's edge, all round it, and the rest has the garment's colour."""
    pixels = np.asarray(picture.convert("RGB"), int)
    line = (pixels[..., 0] - pixels[..., 1] > 150) & (pixels[..., 2] > 90)
    cell = pixels.shape[0] / 48
    for found, planted in zip(bounding_box(line), FAULTS[fault][0], strict=True):
        assert found.start / cell == pytest.approx(planted.start, abs=0.75)
        assert found.stop / cell == pytest.approx(planted.stop, abs=0.75)
    inside = tuple(slice(round(s.start * cell), round(s.stop * cell)) for s in FAULTS[fault][0])
    clear = ~dilate(line, 4)[inside]
    assert clear.mean() > 0.5
    assert np.abs(pixels[inside][clear] - GARMENT).max() <= 3


def test_a_fault_is_outlined_over_true_colours_and_its_map_does_not_stick(browser, report):
    def assert_shown(fault):
        expect(page.locator(".stage .fault path")).to_have_count(2)
        shot = page.locator(".slider").screenshot()
        assert_only_outlined(PIL.Image.open(io.BytesIO(shot)), fault)

    with opened(browser, report, view="system=new&task=@home") as page:
        assert_shown("limbs")
        page.get_by_role("button", name="Also: it is too dull").click()
        assert_shown("colour")
        choose(page, "Error map", "unlike a photo")
        expect(page.locator(".stage")).to_contain_text("No one place stands out")
        expect(page.locator(".stage .fault path")).to_have_count(0)
        page.get_by_role("button", name="Next").click()
        assert_shown("colour")


def test_inspect_outlines_a_fault_as_the_report_does():
    output = PIL.Image.new("RGB", (360, 480), GARMENT)
    marked = {name: mark_fault(output, b64encode(error_map(name)).decode()) for name in FAULTS}
    assert_only_outlined(marked["limbs"], "limbs")
    assert_only_outlined(marked["colour"], "colour")
    assert marked["realism"] == output


def test_the_task_stays_when_the_system_or_the_score_changes(browser, report):
    scores = tryon_run().scores

    def assert_shown(system, score, value, place):
        expect(page.locator("#viewer-title")).to_have_text(f"{system} · all tasks")
        expect(heading(page)).to_have_text(f"-7 · {system}")
        expect(page.get_by_label("System", exact=True)).to_have_value(system)
        mean = scores[score][scores["system"] == system].mean()
        expect(page.get_by_role("status")).to_contain_text(f"Mean {score} {mean:.3f}")
        expect(page.locator(".numbers .chosen")).to_have_text(f"{score}{value:.3f}")
        expect(page.locator(".place")).to_have_text(place)

    with opened(browser, report, view="system=new&task=-7&show=rejected") as page:
        choose(page, "Score", "limbs")
        assert_shown("new", "limbs", 1, "4 of 4")
        page.locator(".tile[title^=old]").click()
        assert_shown("old", "limbs", 0.9, "not among the 1")
        choose(page, "Score", "colour")
        choose(page, "System", "new")
        assert_shown("new", "colour", 0.3, "3 of 4")


def test_a_link_to_what_the_run_lacks_says_so(browser, report):
    links = {
        "task=t4&system=newer": "no system “newer”. It has old, new.",
        "task=t4&seed=3&axis=kind&slice=coat": "no slice “coat”.* with the seed “3”",
        "baseline=older&task=t&score=psnr": "no system “older”.* no task “t”.* no score “psnr”",
    }
    # The later links are pasted over the first, which loads the file again.
    with browser.new_context(offline=True) as context:
        page = context.new_page()
        for view, words in links.items():
            page.goto(f"{report.as_uri()}#{view}")
            expect(page.get_by_role("alert")).to_contain_text(re.compile(words))
            page.locator("body > footer").scroll_into_view_if_needed()
            expect(page.get_by_role("alert")).to_be_in_viewport(ratio=1)
            expect(page.locator("dialog")).to_have_count(0)
        page.get_by_role("button", name="Dismiss").click()
        assert "older" not in page.url


def test_back_closes_one_dialog_at_a_time_and_closing_leaves_no_step(browser, report):
    with opened(browser, report, view="heat=limbs&task=t4&system=new") as page:
        dialogs, home = page.locator("dialog"), f"{report.as_uri()}#heat=limbs"
        expect(heading(page)).to_have_text("t4 · new")
        page.go_back()
        expect(dialogs).to_have_count(0)
        expect(page).to_have_url(home)

        open_rejected(page)
        scrolled = page.evaluate("scrollY")
        page.get_by_role("button", name="Next").click()
        page.get_by_role("button", name="Enlarge", exact=True).click()
        for left in (1, 0):
            page.go_back()
            expect(dialogs).to_have_count(left)
        assert page.evaluate("scrollY") == scrolled > 0
        page.go_forward()
        expect(page.locator(".place")).to_have_text("2 of 4")
        page.keyboard.press("Escape")
        expect(page).to_have_url(home)
        page.wait_for_function("() => history.state.dialogs === 0")
        page.go_back()
        assert page.url == "about:blank"
