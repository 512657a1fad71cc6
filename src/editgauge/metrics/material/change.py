"""Which part of the surface an edit changed, on small copies of both pictures."""

from dataclasses import dataclass

import numpy as np

from editgauge.core.types import Floats, Image, Mask
from editgauge.images.colour import to_lab, to_linear
from editgauge.images.regions import BlurWithin, blur, blur_within, dilate, erode
from editgauge.images.resize import mask_coverage, reduce_to_area
from editgauge.metrics.alignment.aligned import aligned
from editgauge.metrics.base import Case
from editgauge.metrics.scene import BAND, Scene

# Lengths below are in pixels of a frame of this area, so that resolution moves no score.
_WORKING_AREA = 256 * 192
_WINDOW = 2.5
_THINNEST = 3  # What is left in thinner strips is a coincidence of pattern, or a mask's rim.


@dataclass(frozen=True)
class Change:
    """Maps of one size.

    Attributes:
        before: The source in linear light, as `after` is the output.
        inside: The surface, as far as the output shows it.
        left: The part of that which looks as it did.
        applied: The part that shows the new material; all of it, if hardly any does.
    """

    before: Floats
    after: Floats
    inside: Mask
    left: Mask
    applied: Mask


def change_of(case: Case) -> Change:
    """Compare an aligned output with its source."""
    return case.once(_compare)


def _compare(case: Case) -> Change:
    before, colours, inside, outside = case.scene.once(_of_source)
    after, new_colours = _shrunk(case.output)
    shown = mask_coverage(aligned(case).covered, *inside.shape) > 0.99
    inside = inside & shown if (inside & shown).any() else inside
    squares = ((new_colours - colours) ** 2).sum(axis=-1)
    distance = np.sqrt(blur_within(squares, inside, _WINDOW))
    # An editor that redraws everything changes even what it leaves, by as much as it does outside.
    redrawn = np.sqrt(np.quantile(blur(squares, _WINDOW)[outside], 0.3)) if outside.any() else 0
    least = np.maximum(0.8 + 0.02 * colours[..., 0], min(2 * redrawn, 5))
    noticed = np.clip(0.3 * np.quantile(distance[inside], 0.8), least, 3 * least)
    left = inside & (distance < noticed) & _same_detail(colours, new_colours, inside, redrawn)
    left &= dilate(erode(left | ~inside, _THINNEST) & left, _THINNEST + _WINDOW)
    # The window has eaten into what was left, wherever that borders on a large change.
    left |= inside & dilate(left, 3 * _WINDOW) & (squares < noticed**2)
    applied = inside & ~dilate(left, _WINDOW)
    if applied.sum() < 0.1 * inside.sum():
        return Change(before, after, inside, left, inside)
    # Black shadow and burnt-out sunlight look the same whatever they fall on.
    left &= (colours[..., 0] > 3) & (colours[..., 0] < 98)
    return Change(before, after, inside, left, applied)


def _same_detail(before: Floats, after: Floats, inside: Mask, noise: float) -> Mask:
    """Tell where no pattern gave way to another, which may happen at one colour."""
    old, new = (lab[..., 0] - blur_within(lab[..., 0], inside, _WINDOW) for lab in (before, after))
    soften = BlurWithin(inside, 1.5 * _WINDOW)
    return np.asarray(soften((old - new) ** 2) < soften(old**2 + new**2) / 2 + 0.1 + noise**2)


def _of_source(scene: Scene) -> tuple[Floats, Floats, Mask, Mask]:
    light, colours = _shrunk(scene.source)
    inside, outside = (
        mask_coverage(m, *light.shape[:2]) for m in (scene.mask, scene.outside(BAND))
    )
    return light, colours, inside >= 0.99 * inside.max(), outside > 0.99


def _shrunk(image: Image) -> tuple[Floats, Floats]:
    small = reduce_to_area(image, _WORKING_AREA)
    return to_linear(small), blur(to_lab(small), 0.7)
