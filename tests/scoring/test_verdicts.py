"""Quality, reasons and regions from words, through the public functions."""

import math
from dataclasses import replace

import numpy as np
import pytest

import editgauge
from editgauge.core.cache.store import Cache
from editgauge.metrics.base import Reading
from editgauge.metrics.protocols.files import load_protocol
from editgauge.metrics.region import naming
from editgauge.results.gallery import PictureKey
from editgauge.results.verdict import Verdict, loss
from editgauge.results.verdict import combine as combine_losses
from editgauge.scoring.rescoring import rescore
from editgauge.suites.loading import load_suite
from editgauge.suites.outputs import load_systems
from tests.fakes import box_mask, material_suite, picture, read_manifest, write_manifest
from tests.graded_runs import reasons


def combine(scores):
    return combine_losses(map(loss, scores))


def decide(scores, saw_reference=True):
    reading = Reading(dict(scores), {f"reason:{name}": f"bad {name}" for name in scores})
    reading.notes |= {name: f"no {name}" for name in "abc" if name not in scores}
    Verdict(("a", "b or c"), 0.5, ["b"]).add_to(reading.scores, reading.notes, saw_reference)
    return reading


def test_the_weakest_dimension_rules_and_every_one_counts():
    assert combine([0.5, 1, 1]) == pytest.approx(0.5)
    assert combine([math.exp(-3), math.exp(-4)]) == pytest.approx(math.exp(-5))
    assert combine([0.95] * 8) > 0.85
    assert 0 < combine([0, 0.2]) < combine([0, 0.9]) < 0.01


def test_only_a_rejection_has_reasons_and_the_gravest_is_first():
    assert reasons(decide({"a": 0.8, "b": 0.9}).notes) == []
    assert reasons(decide({"a": 0.4, "b": 0.1}).notes) == ["bad b", "bad a"]
    assert reasons(decide({"a": 0.6, "b": 0.1}).notes) == ["bad b"]
    assert reasons(decide({"a": 0.6, "b": 0.55}).notes) == ["bad b", "bad a"]


def test_the_reference_counts_only_against_who_saw_it_and_nothing_is_made_up():
    scores = {"a": 1, "b": 0.1, "c": 0.9}
    assert decide(scores).scores["accepted"] == 0
    assert decide(scores, saw_reference=False).scores["quality"] == pytest.approx(0.9)
    unknown = decide({"a": 1, "b": 0.1}, saw_reference=False)
    assert "quality" not in unknown.scores and unknown.notes["accepted"] == "no c"


@pytest.mark.slow
def test_a_system_on_track_b_is_judged_by_the_words(tmp_path, backbone):
    a, _ = material_suite(tmp_path, tasks=1)
    suite = load_suite(tmp_path)
    systems = [replace(load_systems({track: a}, suite)[0], track=track) for track in "BC"]
    rows = rescore(suite, systems, load_protocol("material"), cache=Cache()).droplevel([0, 2])
    shared = ["surface_coverage", "preservation", "structure", "harmony", "perspective"]
    for track, judge in ("B", "label_match"), ("C", "fidelity"):
        parts = rows.loc[track, [*shared, "cleanliness", "framing", "realism", judge]]
        assert rows.loc[track, "quality"] == pytest.approx(combine(parts))
    assert rows["quality"].nunique() == 2


@pytest.mark.slow
@pytest.mark.parametrize("share", [0, 0.5, 1])
def test_coverage_measures_what_was_left(backbone, share):
    source, mask = np.full((240, 320, 3), 150, np.uint8), box_mask(240, 320)
    output = np.where(mask[..., None], np.uint8([120, 70, 30]), source)
    output[:, : 80 + round(160 * share)] = 150
    result = editgauge.Scorer("material")(output, source=source, mask=mask, label="wood")
    # The rim of what was left is not counted.
    assert result.scores["mask_missed"] == pytest.approx(share, abs=0.1)
    assert (result.scores["surface_coverage"] > 0.5) == (share == 0)
    assert share != 0.5 or "about half of the surface is unchanged" in result.reasons


@pytest.mark.slow
def test_a_missing_output_is_not_accepted_and_reasons_reach_the_reports(tmp_path, backbone):
    a, _ = material_suite(tmp_path)
    (a / "000.png").unlink()
    run = editgauge.score(tmp_path, {"a": a, "lazy": tmp_path / "source"}, out=tmp_path / "run")
    assert run.scores.query("status == 'missing'")[["quality", "accepted"]].values.tolist() == [
        [0, 0]
    ]
    assert run.leaderboard().loc["lazy", "accepted"] == 0
    assert "all of the surface is unchanged" in (tmp_path / "run/report.html").read_text()
    assert "Why outputs were rejected" in editgauge.render(tmp_path / "run", "md")


@pytest.fixture
def worded(tmp_path, backbone, monkeypatch):
    """A suite without masks, whose floor is the lower half and which has no sofa."""

    def log_odds(target, things, words, crops, tokens, kinds):
        lower = np.indices(tokens.shape[:2])[0] >= len(tokens) / 2
        return np.where(lower & (target == "floor"), 20, -20).astype(np.float32)

    monkeypatch.setattr(naming, "log_odds", log_odds)
    outputs = material_suite(tmp_path, tasks=3)
    words = ["Change the floor to oak.", "Change the sofa to leather.", "Make it nicer."]
    rows = zip(read_manifest(tmp_path / "tasks.csv"), words, strict=True)
    write_manifest(
        tmp_path / "tasks.csv", [row | {"mask": "", "instruction": w} for row, w in rows]
    )
    return outputs


@pytest.mark.slow
def test_a_region_is_found_once_shown_and_never_guessed(worded, tmp_path, backbone):
    run = editgauge.score(tmp_path, worded[0])
    assert run.scores.query("system == 'a'")["quality"].notna().tolist() == [True, False, False]
    assert run.notes.query("system == 'a' and subject == 'quality'")["text"].tolist() == [
        "no sofa was found in the source; give a mask",
        "the instruction names no definite change; reword it, or give the surface and a label",
    ]
    assert [key for key in run.gallery.pictures if key.kind == "mask"] == [
        PictureKey("000", "", 0, "mask")
    ]
    passes = backbone.seen["dense"]
    assert editgauge.score(tmp_path, worded[1]).scores["quality"].notna().any()
    assert backbone.seen["dense"] == passes == 2 * len(naming.CROPS)


@pytest.mark.slow
def test_what_an_output_changed_does_not_move_the_region(worded):
    source, scorer = picture(0, 240, 320), editgauge.Scorer("material")
    right, leaked = source.copy(), source.copy()
    right[120:] = leaked[60:] = (120, 70, 30)
    results = scorer.batch([right, leaked], source=source, instruction="Change the floor to oak.")
    assert results[0].scores["spill"] < 0.05 < 0.2 < results[1].scores["spill"]
    assert results[0].scores["preservation"] > 0.9 > results[1].scores["preservation"]


@pytest.mark.slow
def test_an_own_metric_is_given_the_region_that_was_found(worded):
    def share(output, mask):
        return mask.mean()

    scorer, source = editgauge.Scorer("material", metrics=[share]), picture(0, 240, 320)
    found, absent = (
        scorer(source, source=source, instruction=f"Change the {thing} to oak.")
        for thing in ("floor", "sofa")
    )
    assert found.scores["share"] == pytest.approx(0.5, abs=0.05)
    assert absent.notes["share"] == "no sofa was found in the source; give a mask"


@pytest.mark.slow
def test_a_suite_frozen_today_is_scored_without_a_warning(tmp_path, backbone, caplog):
    a, _ = material_suite(tmp_path)
    editgauge.freeze_suite(tmp_path)
    assert editgauge.score(tmp_path, a).info.primary == "quality"
    assert "frozen before" not in caplog.text


@pytest.mark.slow
def test_a_protocol_without_a_verdict_gives_no_reasons(tmp_path, backbone):
    material_suite(tmp_path, tasks=1)
    run = editgauge.score(
        tmp_path, tmp_path / "source", protocol="pixels", metrics="surface_coverage"
    )
    assert run.scores.query("system == 'source'")["unchanged"].min() > 0.99
    assert not run.notes["subject"].str.startswith("reason:").any()


@pytest.mark.slow
def test_the_instruction_fills_in_what_a_label_leaves_open(backbone):
    source, mask, scorer = picture(0), box_mask(), editgauge.Scorer("material")
    red = np.where(mask[..., None], np.uint8([176, 42, 40]), source)
    bare, right, wrong = (
        scorer(red, source=source, mask=mask, label="paint", instruction=words)
        for words in (None, "Paint the wall red.", "Paint the wall blue.")
    )
    assert (bare.understood, right.understood) == (None, "wall → red paint")
    distances = [result.scores["named_colour_distance"] for result in (bare, right, wrong)]
    assert distances[0] == 0 and distances[1] < 1 < 3 < distances[2]


@pytest.mark.slow
def test_a_surface_and_a_label_stand_for_the_instruction(worded):
    source, scorer = picture(0, 240, 320), editgauge.Scorer("material")
    output = np.vstack([source[:120], np.full_like(source[120:], (120, 70, 30))])
    typed = scorer(output, source=source, instruction="Change the floor to oak.")
    assert scorer(output, source=source, surface="floor", label="oak") == typed
    assert typed.understood == "floor → oak"


@pytest.mark.slow
def test_check_shows_each_reading_and_names_what_gets_no_verdict(worded, tmp_path, cli):
    rows = read_manifest(tmp_path / "tasks.csv")
    write_manifest(tmp_path / "tasks.csv", [row | {"label": ""} for row in rows])
    result = cli("check", tmp_path, "--protocol", "material")
    assert "Understood:\n  floor → oak\n  sofa → leather" in result.out
    assert "No verdict for 002: the instruction names no definite change" in result.err


def test_a_doubtful_region_makes_any_verdict_need_review():
    for notes, expected in ({}, 0), ({"flag:region": ""}, 1):
        Verdict(("a",), 0.5, doubt=1).add_to(scores := {"a": 0.99}, notes, True)
        assert scores["needs_review"] == expected
