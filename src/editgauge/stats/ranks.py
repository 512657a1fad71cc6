"""Rank correlations of many short rankings at once, as a bootstrap needs them."""

import numpy as np
from numpy.typing import NDArray

Numbers = NDArray[np.float64]

_TIE = 1e-9


def kendall(x: Numbers, y: Numbers) -> Numbers:
    """Return tau-b along the last axis, over the places where both have a value."""
    first, second = _orders(x, y)
    return _cosine(first, second, (-2, -1))


def spearman(x: Numbers, y: Numbers) -> Numbers:
    """Return rho along the last axis, with mid-ranks for ties, where both have a value."""
    # A row's sum of signs is twice its rank's distance from the middle.
    first, second = (signs.sum(axis=-1) for signs in _orders(x, y))
    return _cosine(first, second, -1)


def _orders(x: Numbers, y: Numbers) -> tuple[Numbers, Numbers]:
    absent = np.isnan(x) | np.isnan(y)

    def signs(values: Numbers) -> Numbers:
        values = np.where(absent, np.nan, values)
        gaps = values[..., :, None] - values[..., None, :]
        return np.where(np.abs(gaps) > _TIE, np.sign(gaps), 0.0)

    return signs(x), signs(y)


def _cosine(x: Numbers, y: Numbers, axis: int | tuple[int, ...]) -> Numbers:
    scale = np.sqrt((x * x).sum(axis=axis) * (y * y).sum(axis=axis))
    return np.asarray((x * y).sum(axis=axis) / np.where(scale > 0, scale, np.nan))
