"""Is a subset of tasks lower than the rest? A quick score to search with, and a test to trust."""

import numpy as np
from numpy.typing import NDArray

from editgauge.core.types import Floats

Members = NDArray[np.bool_]

MIN_TASKS = 40
"""The fewest among which a subset can be found in one half, and confirmed in the other."""

_BLOCKS, _BLOCK = 8, 500  # Permutations, in blocks that bound the memory.


def shortfall_scores(values: Floats, subsets: Members) -> Floats:
    """Return by how many standard errors each subset's mean lies under the rest's.

    Args:
        values: One per task.
        subsets: A row per subset. One that is empty, or everything, scores 0.
    """
    spread, sizes = values.std(), subsets.sum(axis=1)
    variance = sizes * (1 - sizes / len(values)) * spread**2
    return np.asarray(
        subsets @ (values.mean() - values) / np.sqrt(np.where(variance, variance, np.inf))
    )


def shortfall_p_value(
    values: Floats, members: Members, groups: NDArray[np.intp], rng: np.random.Generator
) -> float:
    """Return the one-sided p-value that the members are no lower than the rest.

    It permutes Welch's statistic, so it holds for scores that are far from normal, and for a
    subset that is merely more varied. A group's tasks on one side count as one.
    """
    if members.all() or not members.any():
        return 1.0
    units, unit_of = np.unique(2 * groups + members, return_inverse=True)
    means = np.bincount(unit_of, values - values.mean()) / np.bincount(unit_of)
    inside = units % 2 == 1
    if min(inside.sum(), (~inside).sum()) < 2 or np.ptp(means) == 0:
        return 1.0
    [observed], as_low = _welch(means[None, inside], means), 0
    for _ in range(_BLOCKS):
        drawn = rng.permuted(np.tile(means, (_BLOCK, 1)), axis=1)[:, : inside.sum()]
        as_low += int(np.sum(_welch(drawn, means) >= observed - 1e-9))
    return (1 + as_low) / (1 + _BLOCKS * _BLOCK)


def _welch(subsets: Floats, every: Floats) -> Floats:
    """Return Welch's statistic of the rest against each row of values drawn from `every`."""
    size = subsets.shape[1]
    others = len(every) - size
    rest = (every.sum() - subsets.sum(axis=1)) / others
    rest_variance = (every @ every - (subsets**2).sum(axis=1) - others * rest**2) / (others - 1)
    variance = subsets.var(axis=1, ddof=1) / size + rest_variance / others
    return np.asarray(
        (rest - subsets.mean(axis=1)) / np.sqrt(np.maximum(variance, 1e-12 * every.var()))
    )
