"""The report of a training sweep in a real browser: many checkpoints, slices and seeds."""

import re
from itertools import pairwise, permutations

import numpy as np
import pytest
from playwright.sync_api import expect

import editgauge
from editgauge.results.report.html.comparisons import chosen_pairs
from editgauge.results.summary.means import summarize
from tests.browser import CHROMIUM, opened
from tests.synthetic_runs import make_run

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not CHROMIUM, reason="needs Chromium: `chromium` is not on PATH"),
]

TASKS = 48
GARMENTS = [f"long evening dress {letter}" for letter in "abcdefghijkl"]


def checkpoint(number):
    return f"flux-fill-lora-step-{500 * number}"


def sweep(checkpoints, **more):
    rng = np.random.default_rng(0)
    base = rng.uniform(0.3, 0.6, (TASKS, 1))
    scores = {}
    for i in range(1, checkpoints + 1):
        quality = base + 0.2 * i / checkpoints + rng.normal(0, 0.04, (TASKS, 2))
        psnr = rng.normal(33, 3, (TASKS, 2))
        scores[checkpoint(i)] = {"quality": quality, "accepted": quality >= 0.5, "psnr": psnr}
    return make_run(scores, **more)


@pytest.fixture(scope="module")
def run():
    return sweep(8, axes={"garment": GARMENTS * 4})


@pytest.fixture(scope="module")
def report(run, tmp_path_factory):
    file = tmp_path_factory.mktemp("report") / "page.html"
    file.write_text(editgauge.render(run, "html"), encoding="utf-8")
    return file


def test_every_ordered_pair_of_eight_has_the_verdict_of_compare(browser, report, run):
    names = [system.name for system in run.info.systems]
    with opened(browser, report) as page:
        held = page.evaluate("data.comparisons.map((c) => [c.baseline, c.candidate])")
        assert sorted(map(tuple, held)) == sorted(permutations(names, 2))
        lead = page.locator("#comparisons .lead")
        for baseline, candidate in (names[-2:], names[1:3]):
            page.get_by_label("Baseline").select_option(baseline)
            page.get_by_label("Candidate").select_option(candidate)
            expect(lead).to_have_text(editgauge.compare(run, baseline, candidate).verdict)
            page.get_by_role("button", name="Swap").click()
            expect(lead).to_have_text(editgauge.compare(run, candidate, baseline).verdict)


@pytest.mark.parametrize(("checkpoints", "most"), [(12, 66), (40, 3 * 39)])
def test_a_long_sweep_keeps_its_neighbours_and_grows_no_faster_than_its_systems(checkpoints, most):
    run = sweep(checkpoints)
    summary, names = summarize(run), [system.name for system in run.info.systems]
    pairs = list(map(frozenset, chosen_pairs(run, summary)))
    assert 66 <= len(set(pairs)) == len(pairs) <= most
    assert set(map(frozenset, pairwise(names))) <= set(pairs)
    for one in (names[0], summary.systems[0].name):
        assert sum(one in pair for pair in pairs) == checkpoints - 1


def numbers(text):
    return [float(found.replace("−", "-")) for found in re.findall(r"−?\d\.\d{3}", text)]


def test_a_loss_card_agrees_with_its_pictures_and_tells_the_seeds_means_apart(browser, report, run):
    baseline, candidate = checkpoint(5), checkpoint(4)
    scores = run.scores.set_index(["system", "task", "seed"])["quality"].sort_index()
    means = scores.groupby(["system", "task"]).mean()
    with opened(browser, report) as page:
        page.get_by_label("Baseline").select_option(baseline)
        page.get_by_label("Candidate").select_option(candidate)
        expect(page.locator(".loss")).to_have_count(4)
        tasks = []
        for card in page.locator(".loss").all():
            task, _, seed, _, written = card.locator("h3").inner_text().split()
            shown = numbers(card.locator(".sides").inner_text())
            pair = [scores[name, task, int(seed)] for name in (baseline, candidate)]
            assert shown == pytest.approx(pair, abs=6e-4)
            assert numbers(written) == pytest.approx([shown[1] - shown[0]])
            expect(card.locator("figcaption")).to_contain_text([f"seed {seed}"] * 2)
            before, after, gap = numbers(card.locator(".note").inner_text())
            assert [before, after] == pytest.approx(
                [means[baseline, task], means[candidate, task]], abs=6e-4
            )
            assert gap == pytest.approx(after - before)
            tasks.append(task)
        assert set(tasks) == set((means[candidate] - means[baseline]).nsmallest(4).index)
        card.locator("h3 button").click()
        expect(page.locator(".case[aria-current] b")).to_have_text(written)


CURVES = """(svg) => {
  const style = (node) => [node.getAttribute("stroke"), node.hasAttribute("stroke-dasharray")];
  const end = (node) => node.getPointAtLength(node.getTotalLength()).y;
  const lines = [...svg.querySelectorAll("path[stroke-linejoin=bevel]")];
  const texts = [...svg.querySelectorAll("text")].filter((t) => /600/.test(t.style.font));
  return {
    lines: lines.map((line) => ({ style: style(line), y: end(line) })),
    leaders: [...svg.querySelectorAll("path[stroke-linejoin=round]")].map((leader) => (
      { style: style(leader), from: leader.getPointAtLength(0).y, to: end(leader) }
    )),
    texts: texts.map((text) => {
      const { y, height, right } = text.getBoundingClientRect();
      const frame = svg.getBoundingClientRect();
      const [fill, words] = [text.getAttribute("fill"), text.textContent];
      return { fill, words, y: y + height / 2 - frame.y, fits: right <= frame.right };
    }),
  };
}"""


@pytest.mark.parametrize("width", [1280, 360])
def test_each_training_curve_has_its_own_look_and_leads_to_its_name(browser, report, run, width):
    last = run.scores[run.scores["system"] == checkpoint(8)].join(run.slices, on="task")
    ends = {f"{tag}(4)": mean for tag, mean in last.groupby("garment")["quality"].mean().items()}
    ends[f"all tasks({TASKS})"] = last["quality"].mean()
    with opened(browser, report, size=(width, 800)) as page:
        page.locator("#training").scroll_into_view_if_needed()
        drawn = page.locator("#training svg").evaluate(CURVES)
    lines = sorted(drawn["lines"], key=lambda line: line["y"])
    assert len({tuple(line["style"]) for line in lines}) == len(ends)
    texts = drawn["texts"]
    assert all(text["fits"] for text in texts)
    assert min(below["y"] - above["y"] for above, below in pairwise(texts)) >= 14
    names = sorted(ends, key=ends.get, reverse=True)
    for name, line, leader in zip(names, lines, drawn["leaders"], strict=True):
        assert leader["style"] == line["style"]
        assert leader["from"] == pytest.approx(line["y"], abs=0.2)
        label = [texts.pop(0)]
        while not label[-1]["words"].endswith(")"):
            label.append(texts.pop(0))
        assert "".join(text["words"] for text in label).replace(" ", "") == name.replace(" ", "")
        assert {text["fill"] for text in label} == {line["style"][0]}
        assert np.mean([text["y"] for text in label]) == pytest.approx(leader["to"], abs=2)


CELLS = """(cells) => cells.map((cell) => {
  const text = document.createRange();
  text.selectNodeContents(cell);
  const [lines, box] = [text.getClientRects(), cell.getBoundingClientRect()];
  return lines.length === 1 && lines[0].width <= box.width && box.right <= innerWidth;
})"""
A4_TEXT_WIDTH = round((210 - 2 * 12) / 25.4 * 96)


def test_a4_gets_the_whole_heat_map_with_the_name_of_its_score(show, monkeypatch):
    # Paper has no use for the other pairs' verdicts, which would take most of this test's time.
    monkeypatch.setattr("editgauge.results.report.html.comparisons.chosen_pairs", lambda *_: [])
    axes = {"garment": GARMENTS * 4, "pose": [f"pose {i % 24}" for i in range(TASKS)]}
    with show(sweep(9, axes=axes), view="heat=psnr", size=(A4_TEXT_WIDTH, 1000)) as page:
        page.evaluate("dispatchEvent(new Event('beforeprint'))")
        page.emulate_media(media="print")
        expect(page.locator("#slices thead:visible")).to_contain_text(["Mean psnr (dB)"] * 2)
        assert page.locator(".heat:visible").evaluate_all(CELLS) == [True] * 9 * (1 + 12 + 24)
        expect(page.locator(".save:visible")).to_have_count(0)
        assert page.evaluate("document.documentElement.scrollWidth") == A4_TEXT_WIDTH
        page.emulate_media(media="screen")
        expect(page.locator(".heat:visible")).to_have_count(9 * (1 + 12))
