"""The prediction-powered mean. `python -m benchmarks.review` has the long simulations."""

import numpy as np
import pytest

from benchmarks.review import rated, simulated
from editgauge.stats.prediction_powered import corrected_mean, predicted_chances

TASKS = np.arange(2000)


def first(count, labels):
    return np.where(np.arange(len(labels)) < count, labels, np.nan)


# From ppi-python 0.2.3, with `a = labels[:300], chances[:300], chances[300:]`:
# `ppi_mean_pointestimate(*a, lam=found.power)`, the same without `lam`, `ppi_mean_ci(*a, 0.05)`.
@pytest.mark.parametrize(
    ("seed", "at_our_power", "tuned"),
    [
        (0, 0.5064077168, (0.506510, 0.456275, 0.556744)),
        (1, 0.4700682078, (0.470364, 0.417363, 0.523365)),
        (2, 0.5234351690, (0.523040, 0.472348, 0.573733)),
    ],
)
def test_it_matches_the_authors_implementation(seed, at_our_power, tuned):
    rng = np.random.default_rng(seed)
    chances = rng.beta(1, 1, 2000)
    labels = rng.random(2000) < 0.1 + 0.8 * chances
    found = corrected_mean(first(300, labels), chances, TASKS)
    assert found.mean == pytest.approx(at_our_power, abs=1e-9)
    assert (found.mean, found.low, found.high) == pytest.approx(tuned, abs=1e-3)


@pytest.mark.parametrize("name", ["good", "useless", "favours the worse"])
def test_intervals_cover_whatever_the_score(name):
    found = [simulated.measure(simulated.SCENARIOS[name], size, 150) for size in (30, 100, 300)]
    covered = [[each["rate covered"], each["difference covered"]] for each in found]
    assert np.mean(covered) >= 0.93
    assert found[1]["worth by width"] >= (150 if name == "good" else 90)


def test_real_ratings_are_covered_and_overrule_their_metric(shared_data):
    table = rated.load(shared_data / "imagenhub-ratings", "Mask-Guided_IE")
    found = rated.measure(table, "viescore", 100, 25)
    assert min(found["rate covered"], found["difference covered"]) >= 0.93
    assert found["decided as the score does"] == 0
    assert found["decided as people do"] > 0.8


@pytest.mark.parametrize("label", [0, 1])
def test_unanimous_labels_leave_room_for_what_they_missed(label):
    labels = first(30, np.full(2000, label))
    chances = predicted_chances(TASKS * 1.0, labels, TASKS * 0)
    found = corrected_mean(labels, chances, TASKS)
    assert found.mean == label
    assert found.high - found.low == pytest.approx(0.1157, abs=1e-4)  # Clopper–Pearson, 0 of 30


def test_the_range_and_direction_of_a_score_do_not_matter():
    labels, scores, _ = simulated.draw(simulated.SCENARIOS["good"], np.random.default_rng(0))
    labels, strata = first(100, labels[0]), np.zeros(1000, int)
    plain = predicted_chances(scores[0], labels, strata)
    assert predicted_chances(-1e6 * np.exp(scores[0]), labels, strata) == pytest.approx(plain)


def test_slices_and_empty_scores_predict_where_the_score_does_not():
    rng = np.random.default_rng(0)
    kind = rng.integers(2, size=2000)
    labels = first(100, rng.random(2000) < 0.1 + 0.8 * kind)
    widths = [
        (found := corrected_mean(labels, predicted_chances(scores, labels, strata), TASKS)).high
        - found.low
        for scores, strata in (
            (np.zeros(2000), kind * 0),
            (np.zeros(2000), kind),
            (np.where(kind, 0, np.nan), kind * 0),
        )
    ]
    assert max(widths[1:]) < 0.8 * widths[0]
