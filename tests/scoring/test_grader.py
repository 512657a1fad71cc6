"""A grader, and its way through a verdict, a protocol file and what is shown."""

import json
import math
from dataclasses import replace

import pytest
from scipy.special import expit, logit

import editgauge
from editgauge.core.column import REASON
from editgauge.curation.probe.tables import probe_report
from editgauge.metrics.base import Metric, Reading
from editgauge.metrics.measures import amounts
from editgauge.metrics.protocols.files import load_protocol
from editgauge.metrics.registry import METRICS
from editgauge.results.documents.markdown import write_markdown
from editgauge.results.grader import Grade, Term
from editgauge.results.report.brief import brief_report
from editgauge.results.summary.means import summarize
from editgauge.results.verdict import Verdict
from editgauge.scoring.inspection import headline
from tests.fakes import material_suite
from tests.graded_runs import graded_run, reasons

COLOUR = Grade(bias=2, measures={"hue": Term(usual=1, weight=3), "tone": Term(usual=0, weight=0.5)})
SHAPE = Grade(bias=4, measures={"warp": Term(usual=0, weight=1)})
VERDICT = Verdict(("colour", "shape"), 0.5, grader={"colour": COLOUR, "shape": SHAPE})


def decide(scores, notes=(), **changes):
    notes = {REASON + name: f"bad {name}" for name in scores} | dict(notes)
    replace(VERDICT, **changes).add_to(scores, notes, saw_reference=True)
    return scores, notes


def test_each_unit_over_the_usual_amount_costs_its_weight_in_log_odds():
    assert COLOUR.costs({"hue": 1.5, "tone": 4, "other": 9}) == {"hue": 1.5, "tone": 2}
    assert COLOUR.score({"hue": 1.5, "tone": 4}) == pytest.approx(1 / (1 + math.exp(1.5)))
    assert COLOUR.score({"hue": 0}) == COLOUR.score({"hue": 1}) == pytest.approx(0.8808, abs=1e-4)
    assert COLOUR.score({"hue": 1e9}) == 0


def test_a_dimension_without_any_measure_gives_no_verdict_and_says_why():
    assert COLOUR.score({"warp": 1}) is None
    scores, notes = decide({"warp": 0}, {"hue": "no garment was found"}, doubt=1)
    assert scores.keys() == {"warp", "shape"}
    assert notes["colour"] == notes["accepted"] == notes["needs_review"] == "no garment was found"


def test_the_reason_is_that_of_the_costliest_measure_and_not_the_largest():
    assert reasons(decide({"hue": 2, "tone": 5, "warp": 0})[1]) == ["bad hue"]
    assert reasons(decide({"hue": 2, "tone": 7, "warp": 0})[1]) == ["bad tone"]
    assert reasons(decide({"hue": 1, "tone": 1, "warp": 1})[1]) == []


def test_a_blank_frame_gets_one_reason():
    faults = {"hue": 9, "tone": 9, "warp": 9}
    assert reasons(decide(dict(faults))[1]) == ["bad hue", "bad warp"]
    assert reasons(decide(faults, {"flag:blank": "blank"})[1]) == ["the output is one flat colour"]


@pytest.mark.parametrize("threshold", [0.5, 0.8])
@pytest.mark.parametrize(("lead", "doubtful"), [(-1.1, 0), (-0.9, 1), (0.9, 1), (1.1, 0)])
def test_doubt_is_a_distance_from_the_threshold_in_log_odds(threshold, lead, doubtful):
    warp, rules = 4 - logit(threshold) - lead, {"dimensions": ("shape",), "threshold": threshold}
    scores, _ = decide({"warp": warp}, doubt=1, **rules)
    assert (scores["accepted"], scores["needs_review"]) == (lead > 0, doubtful)
    assert "needs_review" not in decide({"warp": warp}, **rules)[0]


@pytest.fixture
def measured(monkeypatch):
    """Register a metric whose amount is always 1, and return a list that counts its calls."""
    calls = []

    class Smudge(Metric):
        columns = amounts(smudged="How much is smudged")
        requires = ("source",)

        def measure(self, *_):
            calls.append(1)
            return Reading({"smudged": 1.0}, {REASON + "smudged": "it is smudged"})

    monkeypatch.setitem(METRICS.built_in, "smudge", Smudge)
    return calls


@pytest.fixture
def protocol(tmp_path, measured):
    def write(weight=1.5, measure="smudged", doubt="doubt = 1"):
        (path := tmp_path / "ours.toml").write_text(
            f'name = "ours"\nversion = 1\nprimary = ["quality"]\nquality = ["clean"]\n{doubt}\n'
            "anchors = []\n[metrics.smudge]\n[grader.clean]\nbias = 2\n"
            f"measures.{measure} = {{ usual = 0, weight = {weight} }}\n"
        )
        return path

    return write


def test_a_changed_weight_is_another_protocol_that_reuses_the_amounts(tmp_path, protocol, measured):
    outputs = material_suite(tmp_path, 2)
    first, calls = editgauge.score(tmp_path, outputs, protocol=protocol()), len(measured)
    second = editgauge.score(tmp_path, outputs, protocol=protocol(weight=5))
    assert len(measured) == calls == 4
    assert first.info.protocol_digest != second.info.protocol_digest
    assert list(first.scores["quality"]) == pytest.approx([expit(0.5)] * 4)
    assert list(second.scores["quality"]) == pytest.approx([expit(-3)] * 4)
    assert set(second.notes["text"][second.notes["subject"] == "reason:clean"]) == {"it is smudged"}


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"measure": "smuged"}, r"grader\.clean: no metric here gives 'smuged'.*smudged"),
        ({"weight": -1}, r"grader\.clean\.measures\.smudged\.weight"),
        ({"doubt": "doubt = -1"}, "doubt"),
    ],
)
def test_a_wrong_grader_is_refused(protocol, change, words):
    with pytest.raises(editgauge.InputError, match=words):
        load_protocol(protocol(**change))


@pytest.mark.parametrize(
    ("change", "expected"), [({}, True), ({"weight": 0}, False), ({"doubt": ""}, None)]
)
def test_inspect_tells_of_doubt(tmp_path, protocol, cli, change, expected):
    output = material_suite(tmp_path, 1)[0] / "000.png"
    source, rules = tmp_path / "source/000.png", protocol(**change)
    result = editgauge.inspect_edit(output, source=source, protocol=rules)
    assert result.needs_review is expected
    assert headline(result).endswith("It needs review.") == bool(expected)
    done = cli("inspect", output, "--source", source, "--protocol", rules, "--json")
    assert (done.status, json.loads(done.out)["needs_review"]) == (0, expected)


def test_outputs_that_are_not_there_need_no_review(tmp_path, protocol):
    a, b = material_suite(tmp_path)
    (a / "000.png").unlink()
    (a / "001.png").write_text("no picture")
    run = editgauge.score(tmp_path, [a, b], protocol=protocol(), out=tmp_path / "run")
    assert list(run.scores["needs_review"][run.scores["system"] == "a"]) == [0, 0, 1, 1]
    systems = json.loads((tmp_path / "run/summary.json").read_text())["systems"]
    assert {s["name"]: s["scores"]["needs_review"]["mean"] for s in systems} == {"a": 0.5, "b": 1}


@pytest.mark.parametrize(
    ("weight", "mismatches"), [(1.0001, 0), (2.9999, 0), (1.5, 1)], ids=["high", "low", "between"]
)
def test_verify_lets_doubt_flip_only_at_its_edges(tmp_path, protocol, weight, mismatches):
    a, _ = material_suite(tmp_path, 1)
    run = editgauge.score(tmp_path, a, protocol=protocol(weight))
    run.scores["needs_review"] = 0.0
    editgauge.release_run(run, tmp_path / "v1.zip", outputs=True)
    found = editgauge.verify_bundle(tmp_path / "v1.zip")
    assert (found.rescored, len(found.mismatches)) == (1, mismatches)


def test_one_screen_has_each_share_to_review_and_no_measure():
    run = graded_run()
    run.scores.loc[0, ["print_lost", "face_change"]] = math.nan
    report = brief_report(summarize(run))
    shares = run.scores.groupby("system")["needs_review"].mean()
    table = report.tables[0]
    review = next(field for field in table.fields if field.heading.text == "review")
    names = [cell.text for cell in table.stub[1].cells]
    assert [cell.text for cell in review.cells] == [f"{shares[name]:.0%}" for name in names]
    assert "print_lost" not in write_markdown(report)


def test_a_probe_shows_dimensions_and_stores_their_measures(tmp_path, protocol):
    material_suite(tmp_path, 2)
    probe = editgauge.probe_metrics(tmp_path, protocol=protocol(), faults=["blur"])
    assert [metric.name for metric in probe.metrics] == ["quality", "accepted", "clean", "smudged"]
    page = write_markdown(probe_report(probe))
    assert "clean" in page and "smudged" not in page


def test_a_track_effect_takes_doubt_by_the_words_as_it_does_the_verdict():
    def effect(run):
        systems = [
            s.model_copy(update={"family": "x", "track": t})
            for s, t in zip(run.info.systems, "BC", strict=False)
        ]
        info = run.info.model_copy(update={"systems": (*systems, *run.info.systems[2:])})
        return summarize(replace(run, info=info)).track_effects[0].scores["needs_review"]

    by_words = graded_run(tracks={"a": "B", "b": "B"}).scores.groupby("system")["needs_review"]
    found = effect(graded_run(tracks={"a": "B", "b": "C"}))
    assert [found.baseline, found.candidate] == pytest.approx(list(by_words.mean()[:2]))
