"""Cleanliness: was anything painted into the surface?"""

import numpy as np
from pydantic import Field

from editgauge.core.column import Column
from editgauge.metrics.base import Case, Features, Reading
from editgauge.metrics.grading import grade, graded
from editgauge.metrics.material.patches import PatchMetric, compare_patches
from editgauge.metrics.region.words import surface_name


class Cleanliness(PatchMetric):
    """Grades how many patches of the surface gained lettering, an object or a seam.

    A patch counts by the cube of its gain in probability, so that reflections and bold veins, which
    raise many a little, weigh less than one plain intruder.

    Attributes:
        tolerance: The number of patches, of about 430 in a frame, at which the score is ½.
    """

    columns = (Column(name="cleanliness", description="No text, object or seam was painted in"),)

    tolerance: float = Field(1.5, gt=0)

    def measure(self, case: Case, features: Features) -> Reading:
        before, after, area = compare_patches(case, features)
        gained = np.maximum(after.foreign - before.foreign, 0) * (area >= area.max() / 2)
        score = grade(float(np.sum(gained**3)) / self.tolerance, 2.5)
        reason = f"text, an object or a seam is painted into the {surface_name(case.scene)}"
        return graded("cleanliness", score, reason, gained)
