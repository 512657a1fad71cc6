"""Coverage: was the whole surface changed?"""

import cv2
import numpy as np

from editgauge.metrics.base import Case, Features, Reading
from editgauge.metrics.difference import Part, unchanged
from editgauge.metrics.material.parts import Findings, is_plane, worst_part
from editgauge.metrics.measures import amounts, share_in_words
from editgauge.metrics.patches import PatchMetric, PatchPair, patch_pair
from editgauge.metrics.region.targets import Target

_RIM = np.ones((5, 5))  # What is left in thinner strips is a coincidence, or the region's own edge.
_TOKEN_REACH, _COLOUR_REACH = 0.15, 6


class SurfaceCoverage(PatchMetric):
    """Measures how little a surface changed, and how much of it was left.

    What was left counts only if, in the source, it resembles what was changed. So a cushion, a leg
    or a rug is rightly left, even inside a loose mask.
    """

    version = 2
    columns = amounts(
        unchanged="1 where the surface did not change, falling to 0 as it does",
        surface_missed="The share of the surface that was left as it was",
        mask_missed="The same under a given mask, which is more exact than a found region",
        surface_patchy="The share of a plane that was left, though its look-alikes changed",
    )

    def measure(self, case: Case, features: Features) -> Reading:
        patches = patch_pair(case, features)
        found, masked = patches.difference, case.scene.task.mask

        def of_part(target: Target, part: Part) -> Findings:
            applied = found.applied(part)
            missed = (1 - found.changed) * part.meant * patches.resembling(applied)
            solid = cv2.erode(missed.astype(np.float32), _RIM)
            area = missed.sum() + applied.sum() + 1
            left = f"{share_in_words(missed.sum() / area)} of the {target.name} is unchanged"
            # A mask or a side may rightly end in the middle of a plain wall.
            whole_plane = not (masked or target.side) and is_plane(target, part, patches)
            verdict = "unchanged" if part.strength < 1 else "hardly changed"
            return missed, {
                "unchanged": (unchanged(part.strength), f"the {target.name} is {verdict}"),
                "surface_missed": (0 if masked else solid.sum() / area, left),
                "mask_missed": (solid.sum() / area if masked else 0, left),
                "surface_patchy": (
                    _patchy(patches, part) if whole_plane else 0,
                    f"parts of the {target.name} were missed",
                ),
            }

        return worst_part("surface_coverage", case, of_part)


def _patchy(patches: PatchPair, part: Part) -> float:
    kin, changed = patches.kinship, patches.on_grid(patches.difference.changed).ravel()
    weights = np.exp((kin.cosines - 1) / _TOKEN_REACH - kin.distances / _COLOUR_REACH)
    np.fill_diagonal(weights, 0)
    expected = weights @ changed / (weights.sum(axis=1) + 1e-30)
    found = patches.difference
    counted = patches.on_grid(found.shown - found.region + part.meant).ravel()
    return float(np.sum(counted * (expected - changed).clip(0) ** 2) / (changed.sum() + 2))
