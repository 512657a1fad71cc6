"""When `compare` may pass a reviewed candidate, with simulated labels."""

from dataclasses import replace

import numpy as np
import pytest

import editgauge
from editgauge.results.review.records import Label
from editgauge.results.review.sample import drawn_outputs
from editgauge.results.summary.means import summarize
from tests.review.reviewed_runs import with_labels
from tests.synthetic_runs import make_run

TASKS = 400
ROOMS = {"room": ["hall", "kitchen", "study", "bath", "attic"] * (TASKS // 5)}
USUAL = np.arange(TASKS) // 5 % 5 < 3
NOISE = np.random.default_rng(0).normal(0, 0.1, TASKS)


def pair(shift=0.0, **options):
    """Return a run whose score is blind to the labels, and adds `shift` for `new`."""
    scores = {"old": {"score": 0.5 + NOISE}, "new": {"score": 0.5 + NOISE + shift}}
    return make_run(scores, axes=ROOMS, **options)


def compared(run, sample, new=USUAL):
    return editgauge.compare(with_labels(run, {"old": USUAL, "new": new}, sample), "old", "new")


def changed_copy(places):
    """Return a run in which `new` has the reviewed pictures of `old`, except at those places."""
    run = with_labels(pair(), {"old": USUAL}, 100)
    old, new = run.info.systems
    ((seed, own),) = new.outputs.items()
    tasks = list(run.review.tasks)
    outputs = {seed: old.outputs[seed] | {tasks[place]: own[tasks[place]] for place in places}}
    systems = (old, new.model_copy(update={"outputs": outputs}))
    return replace(run, info=run.info.model_copy(update={"systems": systems}))


@pytest.mark.parametrize(
    "places",
    [range(10, 90, 10), range(92, 100), range(70, 100, 2), range(0, 100, 2)],
    ids=["a few", "the last", "too many to skip", "too many for a rate"],
)
def test_changed_outputs_need_labels_before_a_pass(places):
    run = changed_copy(places)
    found = editgauge.compare(run, "old", "new")
    assert found.exit_status == 3 and f"Label these {len(places)}:" in found.verdict
    keys = drawn_outputs(run, run.review, run.info.systems[1])["key"]
    labels = {keys[place]: Label(usable=bool(USUAL[place])) for place in places}
    run = replace(run, review=run.review.with_labels(labels))
    assert editgauge.compare(run, "old", "new").outcome == "pass"


def test_a_rate_allows_for_gaps_beyond_the_part_that_counts():
    summary = summarize(changed_copy(range(60, 99)))
    assert summary.reviewed["new"].low < USUAL[:60].sum() / 100
    assert "may be biased until you label 39 outputs of new" in summary.verdict


def test_a_loss_in_the_score_must_be_refuted_by_the_labels():
    assert compared(pair(), 75).outcome == "pass"
    found = compared(pair(-0.05), 75)
    assert (found.outcome, found.reviewed.tolerance) == ("inconclusive", 0.02)
    assert "score is behind overall" in found.verdict and "labels would settle it" in found.verdict
    better = compared(pair(-0.05), 75, np.ones(TASKS))
    assert better.outcome == "pass"


def test_a_loss_in_one_slice_must_be_refuted_by_its_labels():
    attic = np.arange(TASKS) % 5 == 4
    run = pair(np.where(attic, -0.2, 0.05))
    assert compared(run, 300).outcome == "regression"
    found = compared(run, 300, USUAL | attic)
    assert found.outcome == "pass"
    assert found.findings[1].endswith("where room is attic: the labels there rule out a loss.")


def test_a_pass_rules_out_a_loss_of_ten_points():
    few = compared(pair(), 25)
    assert (few.outcome, few.reviewed.tolerance) == ("inconclusive", 0.1)
    assert compared(pair(), 26 + few.reviewed.more_tasks).outcome == "pass"


def test_a_slice_that_only_the_reviewer_finds_destroyed_is_a_regression():
    found = compared(pair(), 300, np.arange(TASKS) % 5 != 4)
    assert (found.reviewed.verdict, found.outcome) == ("better", "regression")
    assert "usable where room is attic" in found.verdict
    assert "usable by room" in editgauge.render(found, "md")


def test_one_task_is_too_small_a_review():
    assert compared(pair(), 1).verdict == (
        "Inconclusive: a review of 1 task is too small to tell. Review a larger sample."
    )


def test_the_leaderboard_says_what_ranks_it():
    for names, title in [(["old", "new"], "ranked by review"), (["old"], "higher score is")]:
        run = with_labels(pair(), dict.fromkeys(names, USUAL), 20)
        assert title in editgauge.render(run, "md")
