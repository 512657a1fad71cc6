"""Metrics against people. Every vote here is simulated, but for ImagenHub's ratings."""

import json
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

from editgauge.stats.ranks import kendall, spearman
from editgauge.study.analysis.validation import check_metrics

pytestmark = pytest.mark.slow


def simulate(seed, *, tasks=40, raters=6, votes=500, quality=(0, 0.5, 1, 1.5, 2, 2.5)):
    """Return votes, and scores by a sharp metric, two equally blunt ones and a fooled one."""
    rng = np.random.default_rng(seed)
    truth = np.array(quality) + rng.normal(size=(tasks, len(quality)))
    pairs = np.array(list(combinations(range(len(quality)), 2)))
    task, (a, b) = rng.integers(tasks, size=votes), pairs[rng.integers(len(pairs), size=votes)].T
    a_wins = rng.random(votes) < special.expit(2 * (truth[task, a] - truth[task, b]))
    answers = pd.DataFrame(
        {"rater": rng.integers(raters, size=votes), "task": task, "a": a, "b": b}
    ).astype(str)
    index = pd.MultiIndex.from_product([map(str, range(n)) for n in truth.shape])
    noises = {"sharp": 0.1, "blunt": 2, "twin": 2}
    scores = {name: truth + rng.normal(0, noise, truth.shape) for name, noise in noises.items()}
    scores["fooled"] = truth + 9 * (np.arange(len(quality)) == 0)
    table = pd.DataFrame({name: values.ravel() for name, values in scores.items()}, index)
    return answers.assign(winner=np.where(a_wins, "a", "b")), table


def test_rank_correlations_equal_scipys_with_ties_and_gaps():
    x, y = np.random.default_rng(0).integers(0, 5, (2, 20, 9)).astype(float)
    x[:, 3] = y[:, 5] = np.nan
    for ours, theirs in ((kendall, stats.kendalltau), (spearman, stats.spearmanr)):
        expected = [theirs(p, q, nan_policy="omit").statistic for p, q in zip(x, y, strict=True)]
        np.testing.assert_allclose(ours(x, y), expected, atol=1e-12)


def test_agreement_and_its_ceiling_on_a_case_counted_by_hand():
    votes = [
        ("1", "x", "y", "a"),
        ("2", "y", "x", "b"),
        ("3", "x", "y", "b"),
        ("4", "x", "y", "tie"),
    ]
    answers = pd.DataFrame(votes, columns=["rater", "a", "b", "winner"]).assign(task="t")
    index = pd.MultiIndex.from_product([["t"], ["x", "y"]])
    found = check_metrics(
        answers, pd.DataFrame({"m": [2, 1], "flat": [1, 1]}, index), reference="m"
    )
    assert (found.metrics["m"].agreement.value, found.metrics["m"].n) == (pytest.approx(2 / 3), 3)
    assert found.metrics["flat"].agreement.value == 0.5
    # Raters 1 and 2 each face a split; rater 3 faces two against.
    assert found.ceiling.agreement.value == pytest.approx((0.5 + 0.5 + 0) / 3)
    assert found.metrics["m"].agreement.low is None


def test_the_better_metric_is_told_apart_and_the_fooled_one_is_caught():
    found = check_metrics(*simulate(0), reference="sharp")
    assert found.systems[0] == "5"
    assert found.metrics["blunt"].less["sharp"].agreement.high < 0
    twins = found.metrics["blunt"].less["twin"].agreement
    assert twins.low < 0 < twins.high
    assert not found.metrics["sharp"].partings
    [fooled] = [parting for parting in found.metrics["fooled"].partings if parting.system == "0"]
    assert (fooled.people_rank, fooled.metric_rank) == (6, 1)
    assert "5" in fooled.overrated_against


def test_the_interval_on_a_difference_holds_zero_for_equal_metrics(monkeypatch):
    monkeypatch.setattr("editgauge.study.analysis.validation._RESAMPLES", 120)
    held = 0
    for seed in range(40):
        answers, scores = simulate(seed, raters=3, votes=300)
        found = check_metrics(answers, scores[["blunt", "twin"]], reference="twin")
        gap = found.metrics["blunt"].less["twin"].agreement
        held += gap.low <= 0 <= gap.high
    assert held >= 36


def test_imagenhubs_published_correlations(shared_data):
    folder = shared_data / "imagenhub-ratings"
    ratings, scores = (
        pd.read_csv(folder / name).query("task == 'Mask-Guided_IE'").drop(columns="task")
        for name in ("ratings_long.csv", "metric_scores.csv")
    )
    answers = ratings.assign(task=ratings["uid"], value=np.sqrt(ratings["SC"] * ratings["PQ"]))
    scores = scores.set_index(["uid", "system"])
    least = scores[["gpt4o_SC", "gpt4o_PQ"]].map(lambda c: min(json.loads(c)), na_action="ignore")
    table = pd.DataFrame(
        {"lpips": -scores["lpips"], "gpt": np.sqrt(least.prod(axis=1, min_count=2))}
    )
    found = check_metrics(answers[["rater", "task", "system", "value"]], table, reference="gpt")
    for name, published in (("lpips", -0.0694), ("gpt", 0.4769)):
        by_system = list(found.metrics[name].within_systems.values())
        assert np.tanh(np.mean(by_system)) == pytest.approx(published, abs=5e-4)
