"""Garment length: do the sleeves and the hem end where the reference's do?"""

import numpy as np
from pydantic import Field

from editgauge.core.column import Column
from editgauge.core.types import Floats, Mask
from editgauge.metrics.base import Case, Features, Reading
from editgauge.metrics.grading import grade
from editgauge.metrics.person.fitting import FittingMetric, fitting, product
from editgauge.metrics.person.outfit import outfit
from editgauge.metrics.person.parse import Kind, Parse

Span = tuple[float, float]

_SHOULDER, _WRIST = 0.2, 0.95
_WAIST, _HIP = 0.5, 1.2
_SLEEVES = {"upper": 0.33, "full": 0.2}  # The share of a garment that long sleeves take at least.
_SOME = 0.02  # Of a garment's area.


class GarmentLength(FittingMetric):
    """Grades the share of the arms, or of the legs, that is bare or covered when it should not be.

    Where a garment ends is read along the body, whatever the pose, and from a flat garment too. A
    top may be tucked in, so it cannot be too short. Nor can anything be too long where its wearer
    in the reference shows no skin beyond it.

    Attributes:
        sleeve_slack: By how much of the arm's length a sleeve may differ for free.
        hem_slack: The same for a hem, where a thigh is 1 long.
        tolerance: The share at which the score is ½.
    """

    columns = (Column(name="garment_length", description="Sleeves and hem are the right length"),)
    requires = ("source", "reference")

    sleeve_slack: float = Field(0.18, ge=0)
    hem_slack: float = Field(0.45, ge=0)
    tolerance: float = Field(0.15, gt=0, lt=1)

    def measure(self, case: Case, features: Features) -> Reading:
        fit, found = fitting(case, features), outfit(case.scene)
        worn, wanted = fit.after, product(case.scene, features)
        limbs = worn.of(Kind.GARMENT, Kind.SKIN)
        faults: dict[str, tuple[float, Mask]] = {}
        if wanted.garment.all():  # A swatch has no length.
            return fit.graded("garment_length", 1, "", ~wanted.garment)

        def check(name: str, limb: Mask, place: Floats, ends: Span, bare: Mask) -> None:
            short, long = limb & bare & (place < ends[0]), limb & worn.garment & (place > ends[1])
            for fault, where in ("short", short), ("long", long):
                share = where.sum() / max(limb.sum(), 3 * _SOME * worn.garment.sum(), 1)
                faults[f"{name} too {fault}"] = grade(float(share / self.tolerance), 3), where

        skin = worn.of(Kind.SKIN)
        if found.part != "lower":
            ends = _ends(wanted, wanted.arm, wanted.reach, self.sleeve_slack, flat=found.flat)
            # A tie or a flounce can pass for the end of a sleeve, but not for its bulk.
            sleeves = wanted.reach[wanted.garment & wanted.arm]
            by_area = len(sleeves) / wanted.garment.sum() / _SLEEVES[found.part]
            by_bulk = 2 * float(np.median(sleeves)) if len(sleeves) else 0
            ends = min(ends[0], min(by_area, by_bulk) - self.sleeve_slack), ends[1]
            arms = limbs & worn.arm & (worn.reach < _WRIST)
            check("a sleeve is", arms, worn.reach, ends, skin & (worn.reach > _SHOULDER))
        ends = _ends(wanted, ~wanted.arm, wanted.level, self.hem_slack, flat=found.flat)
        legs = limbs & ~worn.arm & (worn.level > _WAIST)
        bare = skin & (worn.level > _HIP) & (found.part != "upper")
        check("the hem is", legs, worn.level, ends, bare)
        return fit.worst("garment_length", faults)


def _ends(wanted: Parse, limb: Mask, place: Floats, slack: float, *, flat: bool) -> Span:
    """Return the least and the greatest place at which the garment may end."""
    cloth, some = wanted.garment & limb, _SOME * wanted.garment.sum()
    end = float(np.quantile(place[cloth], 0.95)) if cloth.sum() > some else 0.0
    beyond = limb & wanted.of(Kind.SKIN, Kind.OTHER_CLOTHES, Kind.SHOES) & (place > end)
    return end - slack, end + slack if flat or beyond.sum() > some else np.inf
