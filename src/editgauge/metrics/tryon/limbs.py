"""Limbs: does the person still have their arms, hands and bag, and no more?"""

import cv2
import numpy as np
from pydantic import Field

from editgauge.core.column import Column
from editgauge.core.types import Floats, Mask
from editgauge.images.regions import blur, dilate, erode
from editgauge.metrics.base import Case, Features, Reading
from editgauge.metrics.grading import grade
from editgauge.metrics.person.fitting import Fitting, FittingMetric, fitting
from editgauge.metrics.person.parse import Kind, Parse

_SHOULDER, _HAND = 0.25, 1.05  # The reaches between which an arm stands clear of the trunk.
# In sides of a square as large as the person.
_MOVE, _NEAR = 0.05, 0.1
_SMALLEST = 0.004  # Of the person's area.


class Limbs(FittingMetric):
    """Grades what each bare arm, hand, leg and bag of the source lost, and skin that is new.

    Area is compared over a neighbourhood, so a limb may move a little. A sleeve may cover an arm
    and a hem a leg, but only an arm or a sleeve stands for an arm: one that sank into the trunk is
    lost. It cannot count fingers, nor see a limb change that the old garment hid.

    Attributes:
        arm_tolerance: The share of one arm or leg, lost, at which the score is ½.
        tolerance: The same for a hand, which a cuff may partly hide, and for a bag.
        added_tolerance: The same for new skin far from any limb, as a share of the person.
    """

    columns = (Column(name="limbs", description="No limb, hand or bag is lost or added"),)

    arm_tolerance: float = Field(0.25, gt=0, lt=1)
    tolerance: float = Field(0.45, gt=0, lt=1)
    added_tolerance: float = Field(0.01, gt=0, lt=1)

    def measure(self, case: Case, features: Features) -> Reading:
        fit = fitting(case, features)
        before, after = fit.before, fit.after
        skin, skin_now = before.of(Kind.SKIN), after.of(Kind.SKIN)
        cloth_now = after.of(Kind.GARMENT, Kind.OTHER_CLOTHES)
        arms_now = after.arm & (skin_now | cloth_now) | after.of(Kind.HAIR, Kind.BAG)
        arms = skin & before.arm & (before.reach > _SHOULDER) & ~_hands(before)
        hands_now = skin_now & (after.reach > 0.9)
        legs = skin & ~before.arm & (before.level > 1.2)
        bag_now = after.of(Kind.BAG) | _same(fit)
        lost = {
            "part of an arm is missing": (arms, arms_now, self.arm_tolerance),
            "part of a leg is missing": (legs, after.person, self.arm_tolerance),
            "a hand is lost or hidden": (_hands(before), hands_now, self.tolerance),
            "a bag is lost": (before.of(Kind.BAG), bag_now, self.tolerance),
        }
        faults = {}
        for reason, (had, has, tolerance) in lost.items():
            share, where = _lost(fit, had, has | ~fit.shown)
            faults[reason] = grade(share / tolerance), where
        added = _added(fit)
        share = added.sum() / max(before.person.sum(), 1)
        faults["a limb or a hand is added"] = grade(float(share / self.added_tolerance), 3), added
        return fit.worst("limbs", faults)


def _hands(parse: Parse) -> Mask:
    return parse.of(Kind.SKIN) & parse.arm & (parse.reach > _HAND)


def _same(fit: Fitting) -> Mask:
    """Return what kept its colour, whatever the parse makes of it."""
    return fit.change < 6


def _lost(fit: Fitting, had: Mask, has: Mask) -> tuple[float, Floats]:
    """Return the largest share that any one part lost, and where parts lost it."""
    if not had.any():
        return 0.0, np.zeros(had.shape, np.float32)
    person = fit.before.person.sum()
    reach = max(1, _MOVE * person**0.5)
    has = has & dilate(had, 1.5 * reach) | had & _same(fit)
    then, now = (blur(mask.astype(np.float32), reach) for mask in (had, has))
    missing = had * (1 - now / (then + 1e-6)).clip(0)
    _, parts = cv2.connectedComponents(had.astype(np.uint8))
    areas, losses = (np.bincount(parts.ravel(), weights.ravel())[1:] for weights in (had, missing))
    # A sliver is too unsure to count in full.
    return float(np.max(losses / (areas + _SMALLEST * person + 1), initial=0)), missing


def _added(fit: Fitting) -> Floats:
    """Return skin where the source had only backdrop nearby, and hands far from any of its arms."""
    before, after = fit.before, fit.after
    near = _NEAR * before.person.sum() ** 0.5
    apart = after.of(Kind.SKIN) & ~dilate(before.person, near)
    extra = _hands(after) & ~dilate(before.person & before.arm & (before.reach > 0.6), near)
    return dilate(erode((apart | extra) & ~_same(fit), 1), 1).astype(np.float32)
