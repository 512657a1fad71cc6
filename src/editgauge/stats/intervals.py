"""95% intervals of a mean over tasks, in closed form and for many scores at once.

The base is a cluster-robust t interval. It is too short on the side where a score has rare, far
values, such as the zeros of `gated`, so two corrections can lengthen a side:

- Failures in the sample skew it. The long side then gets a score (Wilson-type) bound.
- An all-or-nothing sample may hold no failure at all. Its lower bound then leaves room for the
  failure rate that so few tasks cannot rule out.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import special

from editgauge.core.run import Column

_TAIL = 0.025

_Array = NDArray[np.float64]
_Codes = NDArray[np.integer[Any]]


@dataclass(frozen=True, eq=False)
class Means:
    """One entry per score.

    Attributes:
        mean: NaN where no task has a value.
        low: The 95% interval's lower end; NaN with fewer than two independent tasks.
        high: Its upper end.
        n: The number of tasks that have a value.
    """

    mean: _Array
    low: _Array
    high: _Array
    n: NDArray[np.int64]


@dataclass(frozen=True, eq=False)
class _Moments:
    """A mean, its sampling variance and third cumulant, and how much data they rest on."""

    mean: _Array
    variance: _Array
    third: _Array
    groups: _Array
    freedom: _Array


def mean_intervals(
    values: ArrayLike,
    columns: Sequence[Column],
    *,
    groups: ArrayLike | None = None,
    strata: ArrayLike | None = None,
) -> Means:
    """Return the mean of each score, with its 95% interval.

    Intervals are clipped to the column's range. A constant c gives [c, c], except in an
    all-or-nothing column that every task passed in full: 30 passes do not prove a rate of 100%.

    Args:
        values: Tasks × scores, with at least one task; NaN where a task has no value. Average a
            task's seeds first.
        columns: What each score is, for its range and whether it is all-or-nothing.
        groups: A label per task. Tasks that share one are not independent.
        strata: A label per task. Every stratum then weighs equally, whatever its size, and a
            score that lacks a whole stratum has no mean.
    """
    table = np.asarray(values, dtype=np.float64)
    least = np.array([-np.inf if column.low is None else column.low for column in columns])
    most = np.array([np.inf if column.high is None else column.high for column in columns])
    can_fail = np.array([column.all_or_nothing for column in columns], dtype=bool)
    smallest, largest = np.fmin.reduce(table), np.fmax.reduce(table)
    constant = smallest == largest

    # Empty and constant scores divide by zero on the way; both are settled below.
    with np.errstate(divide="ignore", invalid="ignore"):
        moments = _moments(
            table,
            _codes(np.arange(len(table)) if groups is None else groups),
            _codes(np.zeros(len(table)) if strata is None else strata),
            can_fail,
        )
        below, above = _margins(moments, can_fail)
        # Rounding must not move a mean outside its values, or a constant off itself.
        mean = moments.mean.clip(smallest, largest)
        all_passed = mean * (1 - _TAIL ** (1 / moments.groups))  # Clopper–Pearson
    below = np.where(constant, np.where(can_fail & (mean == most), all_passed, 0), below)
    above = np.where(constant, 0, above)
    several = moments.groups > 1 + 1e-9
    return Means(
        mean=mean,
        low=np.where(several, np.maximum(mean - below, np.minimum(least, mean)), np.nan),
        high=np.where(several, np.minimum(mean + above, np.maximum(most, mean)), np.nan),
        n=(~np.isnan(table)).sum(axis=0),
    )


def _codes(labels: ArrayLike) -> _Codes:
    return np.unique(np.asarray(labels), return_inverse=True)[1]


def _sum_by(codes: _Codes, rows: _Array) -> _Array:
    """Add up the rows that share a code. Codes run from 0 without gaps."""
    width = rows.shape[1]
    bins = codes[:, None] * width + np.arange(width)
    return np.bincount(bins.ravel(), rows.ravel()).astype(np.float64).reshape(-1, width)


def _moments(
    table: _Array, groups: _Codes, strata: _Codes, can_fail: NDArray[np.bool_]
) -> _Moments:
    # A cell is one group's tasks within one stratum.
    _, first, cells = np.unique(
        strata * len(table) + groups, return_index=True, return_inverse=True
    )
    stratum, group = strata[first], groups[first]
    present = ~np.isnan(table)
    counts = _sum_by(cells, present.astype(np.float64))
    totals = _sum_by(cells, np.where(present, table, 0))
    sizes = _sum_by(stratum, counts)
    means = _sum_by(stratum, totals) / sizes
    mean = means.mean(axis=0)

    share = counts / sizes[stratum]
    # A stratum of one group shows no spread of its own, so it is measured from the overall mean.
    alone = share == 1
    centre = np.where(alone, mean, means[stratum])
    leverage = np.where(alone, 1 / len(sizes), share)
    # Dividing by the root of 1 − leverage undoes the pull of a group on its own centre (CR2).
    residuals = (totals - counts * centre) / (sizes[stratum] * len(sizes) * np.sqrt(1 - leverage))
    errors = _sum_by(group, residuals)

    # Unequal groups count as fewer (Kish), and a small stratum limits the degrees of freedom
    # (Satterthwaite). Both come from the sizes alone, so that a lucky sample cannot raise them.
    effective = 1 / np.square(_sum_by(group, share) / len(sizes)).sum(axis=0)
    parts = _sum_by(stratum, np.square(share))
    pooled = parts.sum(axis=0) ** 2 / (parts**2 / np.maximum(1 / parts - 1, 1)).sum(axis=0)

    # A small stratum may pass or fail throughout by chance, and then shows too little spread.
    # It is given one more group, with the spread of the strata taken together.
    spreads = _sum_by(stratum, np.square(residuals)) / parts
    typical = (spreads / parts).sum(axis=0) / (1 / parts).sum(axis=0)
    borrowed = (parts**2 * np.maximum(typical - spreads, 0)).sum(axis=0)

    squares = np.square(errors)
    return _Moments(
        mean=mean,
        variance=squares.sum(axis=0) + np.where(can_fail, borrowed, 0),
        third=(squares * errors).sum(axis=0),
        groups=effective,
        freedom=np.maximum(np.minimum(pooled, effective - 1), 1),
    )


def _margins(moments: _Moments, can_fail: NDArray[np.bool_]) -> tuple[_Array, _Array]:
    """Return how far the interval reaches below and above the mean."""
    below = _margin(moments, side=-1, tail=_TAIL)
    # Jeffreys' upper bound on a failure rate, when no failure was seen.
    rate = special.betaincinv(0.5, moments.groups + 0.5, 1 - _TAIL)
    unseen = np.where(can_fail, moments.mean * rate, 0)
    # If there truly are no failures, so low a bound hardly ever misses. The upper bound takes
    # the unspent share of the 5%, which keeps the interval short on bell-shaped scores.
    spent = special.stdtr(moments.freedom, -unseen / np.sqrt(moments.variance))
    tail = np.where(unseen > below, 2 * _TAIL - spent, _TAIL)
    return np.maximum(below, unseen), _margin(moments, side=1, tail=tail)


def _margin(moments: _Moments, *, side: int, tail: float | _Array) -> _Array:
    """Return the longer of the t margin and the score margin, on one side of the mean.

    A score bound uses the variance that the mean would have if it lay at the bound. A step δ
    changes that variance by δ × third / variance − δ² / groups (exactly so for 0/1 scores, where
    this is Wilson's bound), and δ² = t² × that variance is a quadratic in δ.
    """
    t2 = np.square(special.stdtrit(moments.freedom, 1 - tail))
    slope = np.where(moments.variance > 0, side * moments.third / moments.variance, 0)
    a, b, c = 1 + t2 / moments.groups, t2 * slope, t2 * moments.variance
    margin: _Array = np.maximum(np.sqrt(c), (b + np.sqrt(b * b + 4 * a * c)) / (2 * a))
    return margin
