"""Cleanliness: was anything painted in?"""

import math

import numpy as np
from pydantic import Field

from editgauge.core.column import Column
from editgauge.metrics.base import Case, Features, Reading
from editgauge.metrics.grading import grade, graded
from editgauge.metrics.material.patches import PatchMetric, compare_patches
from editgauge.metrics.region.words import surface_name


class Cleanliness(PatchMetric):
    """Grades how many patches of the frame gained lettering or an object, and any new seam.

    A patch counts by the cube of its gain in probability, so that reflections and bold veins, which
    raise many a little, weigh less than one plain intruder.

    Attributes:
        tolerance: The number of patches, of about 430 in a frame, at which the score is ½.
        seam_tolerance: The same for patches of the surface that gained a seam.
    """

    columns = (Column(name="cleanliness", description="No text, object or seam was painted in"),)

    tolerance: float = Field(1.5, gt=0)
    seam_tolerance: float = Field(1.5, gt=0)

    def measure(self, case: Case, features: Features) -> Reading:
        before, after, area = compare_patches(case, features)
        things = np.maximum(after.foreign - before.foreign, 0)
        seams = np.maximum(after.seam - before.seam, 0) * (area >= area.max() / 2)
        name = surface_name(case.scene)
        where = name if np.average(area, weights=things**3 + 1e-9) > 0.3 else "room"
        faults = {
            f"text or an object is painted into the {where}": np.sum(things**3) / self.tolerance,
            f"a seam runs across the {name}": np.sum(seams**3) / self.seam_tolerance,
        }
        score = math.prod(grade(float(fault), 2.5) for fault in faults.values())
        reason = max(faults, key=faults.__getitem__)
        return graded("cleanliness", score, reason, np.maximum(things, seams))
