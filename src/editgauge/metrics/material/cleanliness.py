"""Cleanliness: was anything painted in?"""

import math

import cv2
import numpy as np
from pydantic import Field

from editgauge.core.column import Column
from editgauge.core.types import Floats
from editgauge.images.colour import luminance
from editgauge.images.regions import blur
from editgauge.metrics.base import Case, Features, Reading
from editgauge.metrics.grading import grade, graded
from editgauge.metrics.material.change import Change, change_of
from editgauge.metrics.material.patches import PatchMetric, compare_patches, patches_shown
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

    tolerance: float = Field(1.8, gt=0)
    seam_tolerance: float = Field(0.65, gt=0)

    def measure(self, case: Case, features: Features) -> Reading:
        before, after, area = compare_patches(case, features)
        things = np.maximum(after.foreign - before.foreign, 0) * patches_shown(case, area.shape)
        # The region's own edge is no seam, nor is the frame's, which masks often stop short of.
        inner = np.pad((area > 0.9)[1:-1, 1:-1], 1) if min(area.shape) > 2 else 0
        seams = np.maximum(after.seam - before.seam, 0) * inner
        seams *= _new_edges(change_of(case), seams.shape)
        name = surface_name(case.scene)
        where = name if np.average(area, weights=things**3 + 1e-9) > 0.3 else "room"
        faults = {
            f"text or an object is painted into the {where}": np.sum(things**3) / self.tolerance,
            f"a seam runs across the {name}": np.sum(seams**3) / self.seam_tolerance,
        }
        score = math.prod(grade(float(fault), 2.5) for fault in faults.values())
        reason = max(faults, key=faults.__getitem__)
        return graded("cleanliness", score, reason, np.maximum(things, seams))


def _new_edges(change: Change, grid: tuple[int, ...]) -> Floats:
    """Return the share of each patch's edges that the source lacks. A shadow's edge is no seam."""
    old, new = (
        np.array(np.gradient(blur(np.log(luminance(light) + 0.01), 1.5)))
        for light in (change.before, change.after)
    )
    of_old, shared, of_new = (
        blur(cv2.resize((a * b).sum(axis=0), grid[::-1], interpolation=cv2.INTER_AREA), 0.5)
        for a, b in ((old, old), (old, new), (new, new))
    )
    return np.asarray(1 - np.maximum(shared, 0) ** 2 / (of_old * of_new + 1e-12))
