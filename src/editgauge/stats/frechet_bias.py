"""How much of a Fréchet distance is only the effect of a finite sample."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from editgauge.stats.frechet import frechet_distance
from editgauge.stats.kernels import Matrix

MIN_FOR_FLOOR = 4
MIN_FOR_EXTRAPOLATION = 16
# Small sets are cheap and noisy, so they are split more often: until this many rows were drawn.
_ROWS_DRAWN = 256
_MAX_SPLITS = 16
# The exponent goes on rising over the next doubling. Chosen by simulation.
_STEEPENING = 1.5


@dataclass(frozen=True)
class Floor:
    """The expected Fréchet distance between two independent sets of real images.

    Attributes:
        full: With n images in each set; estimated.
        half: With n // 2 in each; measured.
    """

    full: float
    half: float


def frechet_floor(real: Matrix) -> Floor:
    """Estimate the floor at n from n real images; NaN with fewer than 4.

    Two sets of n cannot be drawn from n images without overlap, which would lower the distance,
    and two halves overstate it. So it is measured on halves and on quarters, and carried one
    doubling further. The means' part is known: 2 tr(C) / n. The covariances' part is
    2 tr(C) / (1 + h), where h grows as √n while images are far fewer than features, and then
    faster, until the part falls as 1 / n. The halves and quarters give the exponent.
    """
    n = len(real)
    if n < MIN_FOR_FLOOR:
        return Floor(math.nan, math.nan)
    ceiling = 2 * float(real.var(axis=0, ddof=1).sum())
    half = _covariance_part(real, n // 2)
    if half <= 0:
        return Floor(ceiling / n, ceiling / (n // 2))
    odds, exponent = max(ceiling / half - 1, 0), 0.5
    if n // 4 >= 2 and odds > 0 and 0 < (quarter := _covariance_part(real, n // 4)) < ceiling:
        growth = math.log(odds / (ceiling / quarter - 1)) / math.log((n // 2 - 1) / (n // 4 - 1))
        exponent += _STEEPENING * max(growth - 0.5, 0)
    ratio = (n - 1) / (n // 2 - 1)
    full = max(ceiling / (1 + odds * ratio**exponent), half / ratio)
    return Floor(ceiling / n + full, ceiling / (n // 2) + half)


def extrapolate(distance: float, outputs: Matrix, real: Matrix, floor: Floor) -> float:
    """Estimate what `distance` would be with unlimited images; NaN with fewer than 16.

    As in Chong and Forsyth (2020), the distance is taken at smaller sizes and a line is followed
    to no bias. Their line is in 1 / n, which holds only with far more images than features. This
    one is in the floor, which is the same thing there. The result may be negative.

    Args:
        distance: The Fréchet distance of the whole sets.
        outputs: n×d. Row i belongs with row i of `real`, and they stay together in the halves.
        real: n×d.
        floor: That of `real`.
    """
    n = len(real)
    if n < MIN_FOR_EXTRAPOLATION or floor.half <= floor.full:
        return math.nan
    halves = (rows for pair in _disjoint_pairs(n, n // 2) for rows in pair)
    at_half = float(np.mean([frechet_distance(outputs[rows], real[rows]) for rows in halves]))
    return distance - (at_half - distance) * floor.full / (floor.half - floor.full)


def _covariance_part(real: Matrix, size: int) -> float:
    """Return the mean distance between disjoint subsets, once each is centred."""
    pairs = ((real[a], real[b]) for a, b in _disjoint_pairs(len(real), size))
    return float(np.mean([frechet_distance(x - x.mean(0), y - y.mean(0)) for x, y in pairs]))


def _disjoint_pairs(n: int, size: int) -> Iterator[tuple[NDArray[np.intp], NDArray[np.intp]]]:
    rng = np.random.default_rng(0)
    for _ in range(min(math.ceil(_ROWS_DRAWN / n), _MAX_SPLITS)):
        order = rng.permutation(n)
        for start in range(0, n - 2 * size + 1, 2 * size):
            yield order[start : start + size], order[start + size : start + 2 * size]
