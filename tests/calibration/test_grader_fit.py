"""`calibrate` under a protocol with a grader, on simulated votes."""

import numpy as np
import pandas as pd
import pytest

import editgauge
from editgauge.metrics.protocols.files import load_protocol
from editgauge.results.verdict import Verdict
from editgauge.study.calibration import evidence, fitting
from editgauge.study.calibration.grader_fit import Amounts
from editgauge.study.calibration.tables import calibration_report
from tests.calibration.simulated import write_votes
from tests.graded_runs import graded_run, regraded

DESIGNS = ["pairwise", "graded", "pass-fail"]


def minds_colour(outputs):
    return 1 - outputs["colour_distance"] / 10


def agreement(run, taste):
    """The share of pairs of outputs that `quality` orders as the taste does."""
    quality, liked = run.scores["quality"].to_numpy(), taste(run.scores).to_numpy()
    return (quality[:, None] > quality)[liked[:, None] > liked].mean()


def test_a_wild_step_of_the_search_has_a_finite_loss():
    amounts = Amounts(np.array([[0.0], [1.0]]), np.ones((1, 1)), np.ones((2, 1)))
    with np.errstate(over="raise", invalid="raise"):
        assert np.isfinite(amounts.losses_at(np.array([0.0, 1e4]))).all()


@pytest.mark.parametrize("design", DESIGNS)
def test_raters_who_mind_colour_and_forgive_the_background_get_that_grader(tmp_path, design):
    run, ours = graded_run(), tmp_path / "ours.toml"
    votes = write_votes(tmp_path / "votes.csv", run, minds_colour, design, noise=0.03)
    found = editgauge.calibrate(run, votes, out=ours)
    written = load_protocol(ours)
    grader = written.rules.grader
    assert (found.outcome, found.grader, written.rules.doubt) == ("calibrated", grader, 1)
    assert calibration_report(found).tables[-1].title == "Grader"
    assert grader["garment_colour"].score({"colour_distance": 4}) < 0.5
    assert grader["preservation"].score({"backdrop_changed": 4}) > 0.8
    assert len(set(found.weights.values())) == 1  # The taste is in the grader alone.

    unseen = graded_run(seed=1)
    again = regraded(unseen, written)
    assert agreement(unseen, minds_colour) < 0.8 and agreement(again, minds_colour) > 0.93
    if design == "pass-fail":
        right = (again.scores["accepted"] == (minds_colour(again.scores) > 0.75)).mean()
        assert right == pytest.approx(found.verdicts.after, abs=0.08)
    else:
        assert agreement(again, minds_colour) == pytest.approx(found.order.after, abs=0.08)
        accepted = regraded(run, written).scores["accepted"].sum()
        assert accepted == pytest.approx(run.scores["accepted"].sum(), abs=1)


def test_quality_is_the_chance_of_a_pass_for_raters_who_are_only_stricter(tmp_path):
    run, rng = graded_run(), np.random.default_rng(0)
    chance = run.scores["quality"] ** 4
    rows = run.scores[["task", "system"]]
    pd.concat(
        rows.assign(rater=rater, value=(rng.random(len(rows)) < chance).astype(int))
        for rater in "uvwxyz"
    ).to_csv(tmp_path / "votes.csv", index=False)
    found = editgauge.calibrate(run, tmp_path / "votes.csv", out=tmp_path / "ours.toml")
    assert (found.order.adopted, found.verdicts.adopted) == (False, True)
    quality = regraded(run, load_protocol(tmp_path / "ours.toml")).scores["quality"]
    assert (quality - chance).abs().mean() < 0.05 < (run.scores["quality"] - chance).mean()


def test_an_exponent_is_fitted_together_with_the_grader(tmp_path):
    def taste(outputs):
        return np.minimum(minds_colour(outputs), 0.5 + outputs["label_match"] / 2)

    run = graded_run(by_label=True)
    votes = write_votes(tmp_path / "votes.csv", run, taste, noise=0.02)
    found = editgauge.calibrate(run, votes, out=tmp_path / "ours.toml")
    assert found.weights["label_match"] != found.weights["garment_colour"]
    again = regraded(graded_run(seed=1, by_label=True), load_protocol(tmp_path / "ours.toml"))
    assert agreement(again, taste) > 0.88 > agreement(run, taste)


def test_the_fitted_model_is_the_verdict_also_for_a_system_that_never_saw_the_reference():
    run = graded_run(tracks={"a": "B"})
    outputs = evidence.scored_outputs(run, Verdict.of_run(run.info), set(run.scores["task"]))
    loss = fitting.Model(outputs.grader, np.ones(outputs.losses.shape[1]), 0.5).loss(outputs)
    quality = run.scores.set_index(["task", "system"])["quality"][outputs.losses.index]
    assert np.exp(-loss) == pytest.approx(quality.to_numpy())
    assert list(outputs.losses.columns[outputs.ungraded]) == ["garment_print or label_match"]


@pytest.mark.parametrize("design", DESIGNS)
def test_random_votes_keep_the_grader(tmp_path, design):
    run = graded_run()
    votes = write_votes(tmp_path / "v.csv", run, lambda outputs: 0.75, design, noise=0.2)
    assert editgauge.calibrate(run, votes, out=tmp_path / "p.toml").outcome == "no gain"
    assert load_protocol(tmp_path / "p.toml").digest == run.info.protocol_digest
