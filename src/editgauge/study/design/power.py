"""The chance that a planned study finds an effect."""

from math import comb, sqrt
from statistics import NormalDist

from editgauge.study.votes import Design

ALPHA = 0.05
SAME_ITEM_CORRELATION = 0.5
"""Assumed between two raters' answers to one item: a second opinion is not a second item."""


def planned_power(
    design: Design, votes: int, effect: float, *, systems: int, overlap: int
) -> float:
    """Return the power of a two-sided test on one comparison, by the normal approximation.

    Args:
        design: The study's design.
        votes: All planned votes. They are shared equally among the pairs, or the systems.
        effect: For `pairwise`, how far one system's share of wins over another lies above a half.
            For `pass-fail`, the gap between two pass rates, taken around a half, where it is
            hardest to see. For `graded`, the gap between two means in standard deviations. A
            lone system is compared with a fixed bar.
        systems: How many are rated.
        overlap: How many raters see each item.
    """
    pairwise = design == "pairwise"
    independent = votes / (1 + (overlap - 1) * SAME_ITEM_CORRELATION)
    each = independent / (comb(systems, 2) if pairwise else systems)
    samples = 1 if pairwise or systems == 1 else 2
    spread = 1.0 if design == "graded" else 0.5
    shift = effect / (spread * sqrt(samples / each))
    normal = NormalDist()
    critical = normal.inv_cdf(1 - ALPHA / 2)
    return normal.cdf(shift - critical) + normal.cdf(-shift - critical)
