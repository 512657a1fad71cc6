"""Coverage: was the whole surface changed?"""

import cv2
import numpy as np
import scipy
from pydantic import Field

from editgauge.core.column import Column
from editgauge.core.types import Floats
from editgauge.images.resize import mask_coverage
from editgauge.metrics.base import Case, Features, Reading
from editgauge.metrics.grading import grade, graded, share_in_words
from editgauge.metrics.material.change import Change, change_of
from editgauge.metrics.material.patches import PatchMetric
from editgauge.metrics.material.surface_head import LAST_LAYER
from editgauge.metrics.region.words import surface_name

_SAME_SURFACE = 0.55  # The cosine of two patches' tokens.
_LOOSER_FROM_WORDS = 1.6


class SurfaceCoverage(PatchMetric):
    """Grades the share of the surface that looks as it did in the source.

    What was left counts only if, in the source, it resembles what was changed, so a rug or a chair
    leg inside a loose mask is rightly left. A new material that looks like the old counts as left.

    Attributes:
        tolerance: The share at which the score is ½.
    """

    columns = (
        Column(name="surface_coverage", description="No part of the surface is left as it was"),
    )

    tolerance: float = Field(0.12, gt=0, lt=1)

    def measure(self, case: Case, features: Features) -> Reading:
        change = change_of(case)
        missed = change.left * _resemblance(change, features["source"])
        share = float(missed.sum() / max((change.inside & ~change.left).sum() + missed.sum(), 1))
        tolerance = self.tolerance * (1 if case.scene.task.mask else _LOOSER_FROM_WORDS)
        reason = f"{share_in_words(share)} of the {surface_name(case.scene)} is unchanged"
        return graded("surface_coverage", grade(share / tolerance, 3), reason, missed)


def _resemblance(change: Change, tokens: Floats) -> Floats:
    """Return how surely each pixel shows the same surface as the part that was changed."""
    if change.applied is change.inside:  # Too little changed to compare with.
        return np.ones(change.left.shape, np.float32)
    vectors = tokens[LAST_LAYER].astype(np.float32)
    vectors /= np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-6
    area = mask_coverage(change.applied, *tokens.shape[:2])
    changed = vectors[area >= 0.8 * area.max()]
    # Not the nearest, which would be its own neighbour.
    likeness = np.quantile(vectors @ changed.T, 0.8, axis=-1)
    same = scipy.special.expit((likeness - _SAME_SURFACE) / 0.04).astype(np.float32)
    return np.asarray(cv2.resize(same, change.left.shape[::-1]), np.float32)
