"""Is the person still framed as they were, before the same backdrop?"""

import numpy as np

from editgauge.core.types import Floats, Mask
from editgauge.images.colour import lengths, to_lab
from editgauge.images.regions import blur, dilate, erode, gained_contrast
from editgauge.images.resize import resize_image, resize_mask, size_for_area
from editgauge.metrics.alignment.aligned import aligned
from editgauge.metrics.base import MIN_PIXELS, Case, Features, Reading
from editgauge.metrics.measures import amounts, measured, share_in_words
from editgauge.metrics.person.fitting import FittingMetric, fitting
from editgauge.metrics.person.outfit import outfit
from editgauge.metrics.person.parse import Kind
from editgauge.metrics.scene import Scene

_WORKING_AREA = 256 * 340
_CHANGED_DELTA_E = 10
_RELIT = 25  # The change of the whole backdrop's lightness that is put down to exposure.
_MARK_RADIUS = 6  # Pixels of such a frame, as are the other lengths.


class Surroundings(FittingMetric):
    """Measures what the output cut off, and what changed around the person after alignment.

    A wider frame, and another exposure or white balance, cost nothing.
    """

    columns = amounts(
        view_lost="The share of the source that the output does not show",
        face_cut="The same for the face",
        backdrop_changed="The share of the backdrop that changed colour",
        backdrop_marked="The root of the strongest local gain of fine contrast there",
    )

    def measure(self, case: Case, features: Features) -> Reading:
        fit, scene, covered = fitting(case, features), case.scene, aligned(case).covered
        lost, face = 1 - float(covered.mean()), fit.before.of(Kind.FACE)
        framing = {
            "view_lost": (lost, f"{share_in_words(lost)} of the view is cut off"),
            "face_cut": (
                (face & ~fit.shown).sum() / (face.sum() + MIN_PIXELS),
                "the frame cuts through the head",
            ),
        }
        reading = measured("framing", (~covered).astype(np.float32), framing)

        size = size_for_area(*scene.size, _WORKING_AREA)
        before, after = scene.once(_source_lab, size), to_lab(resize_image(case.output, *size))
        # Alignment fills in the rest from the source, which leaves an edge.
        shown = ~dilate(~resize_mask(covered, *size), _MARK_RADIUS)
        person = fit.in_frame(fit.before.person | fit.after.person, size) > 0.2
        backdrop = ~dilate(person | scene.once(_region, size), 3) & shown
        shift = blur(after - before, 2)
        shift[..., 0] -= (
            np.median(shift[backdrop, 0]).clip(-_RELIT, _RELIT) if backdrop.any() else 0
        )
        changed = backdrop & (lengths(shift) > _CHANGED_DELTA_E)
        marks = blur(gained_contrast(before, after) * erode(backdrop, 1), _MARK_RADIUS)
        found = {
            "backdrop_changed": (
                changed.sum() / (backdrop.sum() + 0.05 * backdrop.size),
                "the background has changed",
            ),
            "backdrop_marked": (
                float(np.sqrt(marks.max())),
                "the background has a mark or an object that the source lacks",
            ),
        }
        reading.update(measured("preservation", np.maximum(changed, marks.clip(0, 1)), found))
        return reading


def _source_lab(scene: Scene, size: tuple[int, int]) -> Floats:
    return to_lab(resize_image(scene.source, *size))


def _region(scene: Scene, size: tuple[int, int]) -> Mask:
    return outfit(scene).mask(size)
