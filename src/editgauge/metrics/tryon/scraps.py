"""Finding the pixels of a try-on that still show the old garment."""

import cv2
import numpy as np

from editgauge.core.memo import Given
from editgauge.core.types import Floats, Mask
from editgauge.images.colour import lengths
from editgauge.images.regions import blur, blur_within, dilate, erode
from editgauge.metrics.person.fitting import Fitting
from editgauge.metrics.person.palette import LIGHT_FORGIVEN, Palette
from editgauge.metrics.person.parse import Kind, Parse
from editgauge.metrics.scene import Scene

SLACK = 3
"""Pixels of the view by which outlines may be off."""
STRANGE = 7.0
"""The CIELAB distance from which a colour is another one."""

_SPECK = 30  # Pixels.
_FAINT, _PLAIN, _WITHIN = 0.1, 0.25, 0.5  # Opacities of the old garment.
_STAYING = (
    (Kind.BACKDROP,),
    (Kind.SKIN, Kind.FACE),
    (Kind.HAIR,),
    (Kind.OTHER_CLOTHES, Kind.SHOES, Kind.BAG),
)


def find_scraps(fit: Fitting, cloth: Palette) -> Floats:
    """Return how plainly each pixel shows the old garment, given the new one's colours."""
    palettes = fit.scene.once(_palettes, Given(fit.before))
    return np.maximum(_by_colour(fit, palettes, cloth), _untouched(fit))


def _palettes(_: Scene, source: Given[Parse]) -> dict[tuple[Kind, ...], Palette]:
    """Return the colours of what stays, by the kinds that may have them."""
    before = source.value
    away = ~dilate(before.garment, 2)
    return {kinds: Palette(before.lab[before.of(*kinds) & away]) for kinds in _STAYING}


def _by_colour(fit: Fitting, palettes: dict[tuple[Kind, ...], Palette], cloth: Palette) -> Floats:
    """Return what lies between a colour that belongs there and the old garment's."""
    before, after, inner = fit.before, fit.after, erode(fit.before.garment, 1)
    zone = dilate(inner, SLACK) & fit.shown
    old = np.where(inner[..., None], blur(before.lab, 0.7), blur_within(before.lab, inner, SLACK))
    seen = blur(after.lab, 0.7)[zone]
    to_old = (old[zone] - seen) * LIGHT_FORGIVEN
    # Within the new garment, a fold's shade or a stripe's edge would pass for a faint one.
    excused = _WITHIN * erode(after.garment, 2 * SLACK)[zone]
    size, mixed = _mixture(cloth.beyond(seen), to_old, excused)
    attached = ~_loose_skin(fit)
    for kinds, palette in palettes.items():
        near = dilate(after.of(*kinds) & attached, 2 * SLACK)[zone] & (size > STRANGE / 2)
        found = _mixture(palette.beyond(seen[near]), to_old[near], excused[near])
        size[near], mixed[near] = (
            np.minimum(size[near], found[0]),
            np.maximum(mixed[near], found[1]),
        )
    scraps = np.zeros(zone.shape, np.float32)
    scraps[zone] = np.interp(size, (STRANGE / 2, STRANGE), (0, 1)) * mixed
    # Outlines and fine prints mix all sorts of colours, but only for a few pixels.
    scraps = np.asarray(cv2.morphologyEx(scraps, cv2.MORPH_OPEN, np.ones((3, 3))), np.float32)
    _, parts = cv2.connectedComponents((scraps > 0).astype(np.uint8))
    return np.asarray(
        scraps * (np.bincount(parts.ravel(), scraps.ravel()) > _SPECK).take(parts.astype(int))
    )


def _mixture(strange: Floats, to_old: Floats, excused: Floats) -> tuple[Floats, Floats]:
    """Return how far pixels lie from a palette, and how plainly on the way to the old colour."""
    way = to_old + strange
    size, length = lengths(strange) + 1e-6, lengths(way) + 1e-6
    along = np.einsum("pc,pc->p", strange, way) / length
    straight = np.interp(along / size, (0.8, 0.93), (0, 1))
    opacity = along / length - excused
    return size, straight * np.interp(opacity, (_FAINT, _PLAIN, 1.4, 2), (0, 1, 1, 0))


def _loose_skin(fit: Fitting) -> Mask:
    """Return what is parsed as skin but hangs in the air, as a faded scrap of warm cloth does."""
    skin = fit.after.of(Kind.SKIN)
    count, parts = cv2.connectedComponents(skin.astype(np.uint8))
    rim = skin & ~erode(skin, 1)
    edge, free, known = (
        np.bincount(parts[where], minlength=count)
        for where in (rim, rim & dilate(~fit.after.person, 2), fit.before.of(Kind.SKIN))
    )
    return np.asarray(skin & ((free > 0.6 * edge) & (known == 0))[parts])


def _untouched(fit: Fitting) -> Floats:
    """Return what kept both its colour and its folds, in a garment that mostly changed colour."""
    before, after, change = fit.before, fit.after, fit.change
    where = erode(before.garment, 2) & fit.shown & after.of(Kind.GARMENT, Kind.OTHER_CLOTHES)
    if not where.any() or np.median(change[where]) < STRANGE:
        return np.zeros(where.shape, np.float32)
    old, new = (fine_detail(parse.lab[..., 0]) * where for parse in (before, after))
    likeness = blur(old * new, 4) / np.sqrt(blur(old**2, 4) * blur(new**2, 4) + 1e-5)
    kept = where & (change < STRANGE / 2) & (likeness > 0.7)
    return dilate(erode(kept, 2), 2).astype(np.float32)


def fine_detail(lightness: Floats) -> Floats:
    """Keep the finest octaves, compressed so that faint folds count beside a bold print."""
    return np.asarray(np.tanh(blur(lightness, 0.7) - blur(lightness, 1.8)))
