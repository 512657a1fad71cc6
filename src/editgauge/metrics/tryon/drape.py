"""Drape: does the garment hang on a body, or lie on the picture like a sticker?"""

import numpy as np
from pydantic import Field

from editgauge.core.column import Column
from editgauge.core.types import Floats
from editgauge.images.regions import blur_within, bounding_box
from editgauge.metrics.base import Case, Features, Metric, Reading
from editgauge.metrics.person.outfit import Outfit
from editgauge.metrics.scene import Scene
from editgauge.metrics.tryon import garment
from editgauge.metrics.tryon.sticker import FlatPicture, flat_likeness

# Blurs that part folds from finer print and from the light's broad fall-off, as shares of the
# garment's size.
_FOLD_SCALES = (0.012, 0.035, 0.1)
# Correlations with the reference. A parse leaves out the skin and backdrop that lower them.
_STICKER, _STICKER_IF_PARSED = (0.88, 0.96), (0.9, 0.96)


class Drape(Metric):
    """r / (r + `half` + `print_allowance` · p) · (1 − sticker), from 0 to 1; higher is better.

    r is the relief of the worn garment: its variation in lightness at the size of folds. p is the
    reference's own, so that a bold print does not pass for folds. sticker rises to 1 as the
    garment becomes a mere shift and stretch of the reference, whose folds are no body's. It
    cannot tell right folds from wrong ones, and a smooth, tight garment scores lower than a loose
    one: compare systems on the same tasks.

    Attributes:
        half: The relief, in CIELAB units, that scores ½ on a plain garment.
    """

    columns = (Column(name="drape", description="The garment has folds and shading of its own"),)
    requires = ("source",)

    half: float = Field(0.25, gt=0)
    print_allowance: float = Field(0.15, ge=0)

    def measure(self, case: Case, features: Features) -> Reading:
        lightness, weights = case.once(garment.case_lab)[..., 0], garment.garment_core(case)
        relief, printed, pasted = _relief(lightness, weights), 0.0, 0.0
        if case.scene.task.reference:
            printed, pasted = case.scene.once(_describe_reference)[1], case.once(sticker)
        folds = relief / (relief + self.half + self.print_allowance * printed)
        return Reading({"drape": folds * (1 - pasted)})


def sticker(case: Case) -> float:
    """Return how surely the garment is the reference, merely shifted and stretched."""
    found, parsed = case.scene.found, isinstance(case, garment.WornCase)
    if isinstance(found, Outfit) and not found.flat:
        return 0.0  # Its folds are a body's, and two people can stand alike.
    lightness, weights = case.once(garment.case_lab)[..., 0], case.once(garment.case_core)
    reference = case.scene.once(_describe_reference)[0]
    likeness = flat_likeness(
        lightness, weights > weights.max() / 4, reference, 2 if parsed else np.inf
    )
    return float(np.interp(likeness, _STICKER_IF_PARSED if parsed else _STICKER, (0, 1)))


def _relief(lightness: Floats, weights: Floats) -> float:
    box = bounding_box(weights > 0)
    lightness, weights = lightness[box], weights[box]
    size = float(np.sqrt(weights.sum()))
    blurred = [blur_within(lightness, weights, max(scale * size, 0.5)) for scale in _FOLD_SCALES]
    # A mean of roots: faint folds all over count for more than one bold edge.
    roots = [np.average(np.abs(band) ** 0.5, weights=weights) for band in np.diff(blurred, axis=0)]
    return float(np.sum(np.square(roots)))


def _describe_reference(scene: Scene) -> tuple[FlatPicture, float]:
    lightness = scene.once(garment.reference_lab)[..., 0].copy()
    return FlatPicture(lightness), _relief(lightness, scene.once(garment.reference_core))
