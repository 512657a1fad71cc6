"""Every comparison of a set of outputs with a set of real images, each with its floor."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from editgauge.core.types import Floats
from editgauge.stats.frechet import frechet_distance
from editgauge.stats.frechet_bias import Floor, extrapolate, frechet_floor
from editgauge.stats.kernels import Cloud, describe, kid_precision_recall


class SetValues(NamedTuple):
    """One number per comparison; NaN where the sets are too small for it."""

    frechet: float
    frechet_extrapolated: float
    kid: float
    precision: float
    recall: float


class RealSet:
    """Features of n ≥ 2 real images. It keeps the work that all systems share."""

    def __init__(self, features: Floats) -> None:
        self._features = features

    def compare(self, outputs: Floats) -> SetValues:
        """Compare n outputs with them. Row i of `outputs` belongs with real image i."""
        points, real = outputs.astype(np.float64), self._cloud
        distance = frechet_distance(points, real.points)
        return SetValues(
            distance,
            extrapolate(distance, points, real.points, self._floor),
            *kid_precision_recall(describe(points), real),
        )

    def floors(self) -> SetValues:
        """Return what n other real images are expected to score. Unbiased estimates expect 0."""
        share = self._cloud.held_out_share
        return SetValues(self._floor.full, 0.0, 0.0, share, share)

    @cached_property
    def _cloud(self) -> Cloud:
        return describe(self._features.astype(np.float64))

    @cached_property
    def _floor(self) -> Floor:
        return frechet_floor(self._cloud.points)
