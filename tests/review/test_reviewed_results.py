"""What simulated labels do to the leaderboard, `compare` and `calibrate`."""

import re
from dataclasses import replace

import numpy as np
import pytest

import editgauge
from editgauge.metrics.protocols.files import load_protocol
from editgauge.results.files import write_run
from editgauge.results.report.headline import plain_findings
from editgauge.results.review.sample import drawn_outputs
from editgauge.results.summary.means import summarize
from tests.graded_runs import SYSTEMS, graded_run, regraded
from tests.review.reviewed_runs import with_labels
from tests.synthetic_runs import make_run

ROOMS = {"room": ["hall", "kitchen", "study", "bath", "attic"] * 200}


def two_systems(rates, bias=0.0, seed=0):
    """Return a run whose score adds `bias` to the outputs of `new`, and the true labels."""
    rng = np.random.default_rng(seed)
    truth = {name: rng.random(1000) < r for name, r in zip(("old", "new"), rates, strict=True)}
    scores = {
        name: {"score": 0.3 + 0.1 * labels + rng.normal(0, 0.05, 1000) + bias * (name == "new")}
        for name, labels in truth.items()
    }
    return make_run(scores, axes=ROOMS), truth


def test_where_the_score_prefers_the_worse_system_the_reviewer_decides():
    run, truth = two_systems((0.8, 0.5), bias=0.2)
    assert editgauge.compare(run, "old", "new").outcome == "pass"
    run = with_labels(run, truth, 100)
    worse, better = editgauge.compare(run, "old", "new"), editgauge.compare(run, "new", "old")
    assert (worse.exit_status, better.exit_status) == (1, 0)
    assert worse.reviewed.low < -0.3 < worse.reviewed.high < 0
    assert "decided by the review of 100 tasks" in worse.verdict
    assert "By review" in editgauge.render(better, "md")
    assert editgauge.compare(run, "old", "new", metrics="score").outcome == "pass"
    summary = summarize(run)
    assert [(s.name, s.rank_range) for s in summary.systems] == [("old", (1, 1)), ("new", (2, 2))]
    assert re.match(r"By review, \d+% of the outputs of old .* ahead of new", summary.verdict)
    assert "agreed with the reviewer" in editgauge.render(run, "md")
    for table in (editgauge.paper_table(run, "csv"), editgauge.render(run, "csv")):
        assert "usable" in table and f"{summary.reviewed['old'].mean}"[:4] in table


def test_each_task_brings_one_of_its_seeds():
    seeds = np.random.default_rng(0).random((1000, 3))
    run = with_labels(make_run({"a": {"score": seeds}}), {"a": np.ones(1000)}, 300)
    outputs = drawn_outputs(run, run.review, run.info.systems[0])
    assert outputs["seed"].value_counts().min() > 280
    assert summarize(run).reviewed["a"].n == len(run.review.labels) == 300


def test_an_inconclusive_review_says_how_many_labels_would_settle_it():
    run, truth = two_systems((0.6, 0.6), seed=1)
    few = editgauge.compare(with_labels(run, truth, 20), "old", "new")
    assert few.exit_status == 3
    assert f"About {2 * few.reviewed.more_tasks} more labels" in few.verdict
    assert editgauge.compare(with_labels(run, truth, 200), "old", "new").outcome == "pass"


def test_a_slice_that_collapses_still_stops_a_reviewed_candidate():
    run, truth = two_systems((0.6, 0.8))
    attic = (run.scores["system"] == "new") & (run.scores["task"].astype(int) % 5 == 4)
    run.scores.loc[attic, "score"] = 0.05
    truth["new"][4::5] = False
    found = editgauge.compare(with_labels(run, truth, 300), "old", "new")
    assert (found.reviewed.verdict, found.outcome) == ("better", "regression")
    assert "room is attic" in found.verdict


def test_one_review_does_not_decide():
    run, truth = two_systems((0.8, 0.5), bias=0.2)
    found = editgauge.compare(with_labels(run, {"old": truth["old"]}, 100), "old", "new")
    assert (found.outcome, found.reviewed) == ("pass", None)
    assert "Only old is reviewed" in found.warnings[0]


def test_skipped_outputs_widen_the_interval_to_hold_any_answer():
    run, truth = two_systems((0.8, 0.8))
    whole = summarize(with_labels(run, truth, 300)).reviewed["old"]
    spared = np.flatnonzero(~truth["old"][:290])[-25:]
    labels = np.where(np.isin(np.arange(1000), spared), np.nan, truth["old"])
    summary = summarize(with_labels(run, {"old": labels}, 300))
    rate = summary.reviewed["old"]
    assert rate.mean > whole.mean and rate.low == pytest.approx(whole.low, abs=0.01)
    assert "skips 25 outputs" in summary.warnings[0]


@pytest.mark.parametrize("status", ["missing", "unreadable", "unscored"])
def test_the_first_lines_say_that_half_of_a_system_is_absent(status):
    gaps = {} if status == "unscored" else {("b", task): status for task in range(8)}
    scores = {"a": {"quality": [0.9] * 16}, "b": {"quality": [np.nan] * 8 + [0.8] * 8}}
    note = ("00009", "a", 0, "reason:quality", "the print is garbled")
    lines = list(plain_findings(summarize(make_run(scores, statuses=gaps, notes=[note]))))
    assert lines == [f"8 of the 16 outputs of b are {status}."]


def minding_colour(run):
    by_system = run.scores.groupby("system")["colour_distance"]
    return {name: distances.to_numpy() < 2.5 for name, distances in by_system}


def test_calibrate_uses_the_review_and_leaves_its_estimates_alone(cli, tmp_path):
    run = graded_run()
    run = with_labels(run, minding_colour(run), 18)
    write_run(run, tmp_path)
    done = cli("calibrate", tmp_path)
    again = regraded(run, load_protocol(tmp_path / "calibrated.toml"))
    flips = (again.scores["accepted"] != run.scores["accepted"]).sum()
    assert f"{flips} of 144 verdicts flip" in done.out and flips > 0
    assert "To apply it" in done.err
    before, after = (summarize(each).reviewed for each in (run, again))
    assert after == before and len(before) == len(SYSTEMS)
    for each, said in ((run, False), (again, True)):
        lines = " ".join(plain_findings(summarize(each)))
        assert ("Before it was calibrated, quality agreed" in lines) == said


def test_after_no_gain_there_is_nothing_to_apply(cli, tmp_path):
    coins = np.random.default_rng(0).random((len(SYSTEMS), 24)) < 0.5
    write_run(with_labels(graded_run(), dict(zip(SYSTEMS, coins, strict=True)), 12), tmp_path)
    done = cli("calibrate", tmp_path)
    assert "No gain" in done.out and "apply" not in done.out + done.err
    assert not (tmp_path / "calibrated.toml").exists()


def test_a_fit_that_rejects_the_truth_and_accepts_a_paste_is_refused(tmp_path):
    """Raters mind only colour, in which a paste is perfect and a real photo's light is not."""
    run = graded_run()
    amounts = {"e": ("exemplar", 3.2, 0), "f": ("paste", 0, 4.3)}
    for name, (anchor, colour, backdrop) in amounts.items():
        rows = run.scores["system"] == name
        run.scores.loc[rows, ["system", "colour_distance", "backdrop_changed"]] = (
            anchor,
            colour,
            backdrop,
        )
    systems = [
        s.model_copy(update={"name": amounts[s.name][0], "anchor": True})
        if s.name in amounts
        else s
        for s in run.info.systems
    ]
    run = replace(run, info=run.info.model_copy(update={"systems": tuple(systems)}))
    rated = run.scores[run.scores["system"].isin([*SYSTEMS])]
    votes = rated[["task", "system"]].assign(rater="r", value=(rated["colour_distance"] < 2) * 1)
    votes.to_csv(tmp_path / "votes.csv", index=False)
    found = editgauge.calibrate(run, tmp_path / "votes.csv", out=tmp_path / "ours.toml")
    assert found.outcome == "unsafe"
    assert "rejects the ground truth on 24 of 24 tasks, against 0" in found.warnings[0]
    assert "accepts a flat paste of the reference on 24 of 24" in found.warnings[1]
    assert load_protocol(tmp_path / "ours.toml").digest == run.info.protocol_digest
