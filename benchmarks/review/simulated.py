"""Simulated systems, scores and labels, whose true rates are known."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from editgauge.results.comparison.reviewed import MAX_TOLERANCE
from editgauge.stats.prediction_powered import corrected_mean, predicted_chances

TASKS = 1000


@dataclass(frozen=True)
class Scenario:
    """Two systems' usable rates, and a score that adds `bias` to the second's outputs."""

    auc: float
    rates: tuple[float, float] = (0.6, 0.5)
    bias: float = 0
    per_source: int = 1


SCENARIOS = {
    "good": Scenario(0.9),
    "useless": Scenario(0.5),
    "favours the worse": Scenario(0.75, (0.7, 0.5), bias=1.5),
    "nearly perfect": Scenario(0.995),
    "good, equal systems": Scenario(0.9, (0.6, 0.6)),
    "good, rate 80%": Scenario(0.9, (0.8, 0.8)),
    "good, rate 95%": Scenario(0.9, (0.95, 0.9)),
    "good, rate 2%": Scenario(0.9, (0.02, 0.1)),
    "good, 10 tasks a source": Scenario(0.9, per_source=10),
}


def draw(scenario: Scenario, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return labels and scores as systems × tasks, and sources. A hard source is so for both."""
    groups = rng.permutation(TASKS) // scenario.per_source
    ease = (rng.normal(size=TASKS)[groups] + rng.normal(size=(2, TASKS))) / np.sqrt(2)
    labels = (ease < ndtri(scenario.rates)[:, None]) * 1.0
    scores = labels * np.sqrt(2) * ndtri(scenario.auc) + rng.normal(size=(2, TASKS))
    return labels, scores + np.array([[0], [scenario.bias]]), groups


def measure(scenario: Scenario, size: int, trials: int) -> dict[str, float]:
    """Return the coverage of a rate and of a difference, and what the labels are worth.

    The worth is the number of plain labels with the same squared error, or the same Wald width.
    """
    rng, rows = np.random.default_rng(size), []
    rate, gap = scenario.rates[0], scenario.rates[1] - scenario.rates[0]
    for _ in range(trials):
        labels, scores, groups = draw(scenario, rng)
        labels[:, size:] = np.nan
        chances = [
            predicted_chances(*system, np.zeros(TASKS, int))
            for system in zip(scores, labels, strict=True)
        ]
        one = corrected_mean(labels[0], chances[0], groups)
        both = corrected_mean(labels[1] - labels[0], chances[1] - chances[0], groups, least=-1)
        covered = one.low <= rate <= one.high, both.low <= gap <= both.high
        tolerated = both.low >= -MAX_TOLERANCE
        rows.append([*covered, (one.mean - rate) ** 2, one.high - one.low, tolerated])
    of_rate, of_gap, error, width, ruled_out = np.mean(rows, axis=0)
    spread = rate * (1 - rate)
    return {
        "rate covered": of_rate,
        "difference covered": of_gap,
        "worth by error": spread / error,
        "worth by width": spread * (2 * ndtri(0.975) / width) ** 2,
        f"loss of {MAX_TOLERANCE:g} ruled out": ruled_out,
    }
