"""Garment colour: does the worn garment have the reference's colours?"""

import numpy as np
from pydantic import Field

from editgauge.core.column import Column
from editgauge.core.types import Floats
from editgauge.metrics.base import Case, Features, Reading
from editgauge.metrics.grading import grade
from editgauge.metrics.person.fitting import NO_GARMENT, FittingMetric, fitting, product
from editgauge.metrics.person.palette import LIGHT_FORGIVEN
from editgauge.metrics.person.parse import Parse

_SHARES, _SLIP = 12, 2
_HUE_WEIGHT = 1.3


class GarmentColour(FittingMetric):
    """Grades the distance between the two garments' colours, from the darkest to the lightest.

    Each garment's pixels are put in twelve equal shares by lightness, whose colours are compared.
    As in CIE94, a strong colour may differ more than a pale one, and in strength more than in hue.

    Attributes:
        tolerance: The root mean square distance at which the score is ½, in a studio. In other
            light it is twice that.
        lightness_weight: What a unit of lightness counts. Light differs between any two photos.
    """

    columns = (Column(name="garment_colour", description="The garment has the right colours"),)
    requires = ("source", "reference")

    tolerance: float = Field(6.6, gt=0)
    lightness_weight: float = Field(0.3, ge=0)

    def measure(self, case: Case, features: Features) -> Reading:
        fit = fitting(case, features)
        if not fit.dressed:
            return fit.graded("garment_colour", 0, NO_GARMENT, fit.before.garment)
        worn, wanted = _paired(_colours(fit.after), _colours(product(case.scene, features)))
        lighter = self.lightness_weight * (worn[:, 0] - wanted[:, 0])
        have, want = (np.hypot(*colours[:, 1:].T) for colours in (worn, wanted))
        turned = np.sum((worn - wanted)[:, 1:] ** 2, axis=1) - (have - want) ** 2
        chroma = np.sqrt(have * want)
        errors = {
            "too light" if lighter.mean() > 0 else "too dark": lighter,
            "too vivid" if have.sum() > want.sum() else "too dull": (have - want)
            / (1 + 0.045 * chroma),
            "of the wrong hue": _HUE_WEIGHT * np.sqrt(turned.clip(0)) / (1 + 0.015 * chroma),
        }
        squares = {fault: float(np.mean(error**2)) for fault, error in errors.items()}
        score = grade(sum(squares.values()) ** 0.5 / (self.tolerance * _allowance(fit.before)))
        reason = f"the garment is {max(squares, key=squares.__getitem__)}"
        return fit.graded("garment_colour", score, reason, (1 - score) * fit.after.garment)


def _allowance(source: Parse) -> float:
    """Return 1 before a pale, neutral backdrop, where colours should be true, or up to 2."""
    backdrop = source.lab[~source.person][::7]
    studio = (backdrop[:, 0] > 65) & (np.hypot(backdrop[:, 1], backdrop[:, 2]) < 8)
    return 2 - float(studio.sum() / max(len(studio), 1))


def _paired(worn: Floats, wanted: Floats) -> tuple[Floats, Floats]:
    """Pair each share, of either garment, with the nearest in colour a few places from its own.

    A print takes up more or less of a garment once that is worn, which moves it among the shares.
    """
    places = np.arange(_SHARES)
    distances = np.linalg.norm((worn[:, None] - wanted) * LIGHT_FORGIVEN, axis=-1)
    distances[np.abs(places[:, None] - places) > _SLIP] = np.inf
    return (
        np.concatenate([worn, worn[distances.argmin(axis=0)]]),
        np.concatenate([wanted[distances.argmin(axis=1)], wanted]),
    )


def _colours(parse: Parse) -> Floats:
    pixels = parse.cloth
    by_lightness = np.array_split(pixels[pixels[:, 0].argsort(kind="stable")], _SHARES)
    return np.stack([share.mean(axis=0) for share in by_lightness])
