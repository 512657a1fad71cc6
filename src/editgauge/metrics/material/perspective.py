"""Perspective: does the texture recede with its surface?"""

import numpy as np
from pydantic import Field

from editgauge.core.column import Column
from editgauge.metrics.base import Case, Features, Reading
from editgauge.metrics.grading import grade, graded
from editgauge.metrics.material.patches import PatchMetric, compare_patches
from editgauge.metrics.region.words import surface_name


class Perspective(PatchMetric):
    """Grades the share of the surface whose texture lies on the picture, by the surface head.

    A plain finish, or a wall that faces the camera, has no perspective to get wrong.

    Attributes:
        tolerance: The share at which the score is ½.
    """

    columns = (Column(name="perspective", description="The texture recedes with its surface"),)

    tolerance: float = Field(0.17, gt=0, lt=1)

    def measure(self, case: Case, features: Features) -> Reading:
        before, after, area = compare_patches(case, features)
        flat = np.maximum(after.flat - before.flat, 0)
        share = float(np.average(flat, weights=area**2))
        reason = f"the texture does not recede with the {surface_name(case.scene)}"
        return graded("perspective", grade(share / self.tolerance, 3), reason, flat * area)
