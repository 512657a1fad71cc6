"""Sheer: does what lies beneath show through a see-through garment?"""

from dataclasses import dataclass

import numpy as np
from pydantic import Field

from editgauge.core.colour import to_lab
from editgauge.core.regions import blur, blur_within, fill_holes, grow, shrink
from editgauge.core.resize import resize_image, resize_mask, size_for_area
from editgauge.core.run import Column
from editgauge.core.types import Floats, Image, Mask
from editgauge.metrics.base import Case, Features, Metric, Reading, require_region
from editgauge.metrics.garment import case_region, worn_garment
from editgauge.metrics.scene import Scene
from editgauge.metrics.skin import skin_like
from editgauge.suites.product_shot import garment_mask

# Lengths below are in pixels of a frame of this area, so that resolution does not move the score.
_WORKING_AREA = 288 * 384
_GAP = 14
_MOST_SAMPLES = 12_000
_PALETTE = 6
# Folds and exposure move lightness far more than they move chroma.
_WEIGHTS = np.array([0.25, 1, 1], np.float32)
_USUAL_SKIN = np.array([65, 14, 17], np.float32)
_LEAST_CONTRAST = 8.0
_UNEXPLAINED_SHARE = 0.75
_EXPECTED = (0.15, 0.5)
_USUAL_EXPECTED = 0.25


@dataclass(frozen=True)
class _Fabric:
    """What a reference says of a garment: its colours, and how see-through it is if that shows."""

    palette: Floats
    openness: float | None


class Sheer(Metric):
    """x² / (x² + `half`²) with x = shown / expected, from 0 to 1; higher is better.

    shown joins two signs by root sum of squares. Skin: the root mean square share of this
    person's skin colour that, mixed with the garment's own colours, explains the garment's pixels;
    bare skin is left out. Source: the contrast with which the source's detail comes through the
    garment, where it has changed. expected is the share of backdrop in the reference's garment,
    kept within 0.15 to 0.5; it is 0.25 without a reference or for a garment as pale as its
    backdrop. At x = 1 the score is 0.9.

    It cannot see skin through cloth of skin's colour, whether the right panel is sheer, or a
    garment that is too sheer. It takes a warm colour cast or brown hair on the garment for skin,
    and a pale print in the reference for holes.

    Attributes:
        half: The x at which the score is ½.
    """

    columns = (Column(name="sheer", description="What lies beneath a sheer garment shows"),)
    requires = ("source", "sheer")
    optional = True

    half: float = Field(1 / 3, gt=0)

    def measure(self, case: Case, features: Features) -> Reading:
        scene = case.scene
        source, skin = scene.once(_source_lab), scene.once(_skin_tone)
        output = _working_lab(case.output)
        cloth = _cloth(case, output, skin)
        require_region(cloth.sum(), "on the new garment")
        fabric = scene.once(_fabric) if scene.task.reference else None
        pixels = _samples(output[cloth])
        shown = np.hypot(
            _skin_shown(pixels, skin, fabric), _source_shown(source, output, shrink(cloth, 3))
        )
        expected = _USUAL_EXPECTED
        if fabric is not None and fabric.openness is not None:
            expected = float(np.clip(fabric.openness, *_EXPECTED))
        return Reading({"sheer": float(shown**2 / (shown**2 + (self.half * expected) ** 2))})


def share_beneath(pixels: Floats, palette: Floats, beneath: Floats) -> Floats:
    """Return how much of each of N CIELAB pixels only a mix with `beneath` can explain.

    It is the distance to the nearest colour of the palette, less the distance to the nearest mix,
    as a share of the way from the palette to `beneath`.
    """
    offset = (pixels[:, None] - palette) * _WEIGHTS
    way = (beneath - palette) * _WEIGHTS
    length = np.maximum(np.linalg.norm(way, axis=-1), 1e-6)
    along = np.einsum("npc,pc->np", offset, way) / length
    squared, mixed = np.einsum("npc,npc->np", offset, offset), np.clip(along, 0, length)
    from_mix = np.sqrt(np.maximum(squared - 2 * mixed * along + mixed**2, 0).min(axis=1))
    gain = np.sqrt(squared.min(axis=1)) - from_mix
    return np.asarray(np.clip(gain / max(float(length.mean()), _LEAST_CONTRAST), 0, 1))


def _cloth(case: Case, output: Floats, skin: Floats) -> Mask:
    """Return the garment with its lace, which a search by colour takes for skin and leaves out."""
    size = output.shape[0], output.shape[1]
    worn = resize_mask(worn_garment(case), *size)
    outline = fill_holes(shrink(grow(worn, _GAP), _GAP))
    near_skin = np.linalg.norm((output - skin) * _WEIGHTS, axis=-1) < _LEAST_CONTRAST
    bare = grow(shrink(near_skin & ~worn, 2), 5)
    return shrink(outline & resize_mask(case.once(case_region), *size), 2) & ~bare


def _skin_shown(pixels: Floats, skin: Floats, fabric: _Fabric | None) -> float:
    """Return the root mean square share of skin in the garment's pixels.

    What the reference's colours explain, such as a peach print, is discounted. It is not dropped,
    because a reference may be a photo of the garment being worn.
    """
    own = _power(share_beneath(pixels, _thickest(pixels, skin)[None], skin))
    if fabric is None:
        return own**0.5
    new = _power(share_beneath(pixels, fabric.palette, skin))
    return float(np.sqrt(new + (1 - _UNEXPLAINED_SHARE) ** 2 * own))


def _source_shown(source: Floats, output: Floats, cloth: Mask) -> float:
    """Return the slope of the output's detail against the source's, where the two differ."""
    if not cloth.any():
        return 0.0
    before, after = (
        blur_within(image, cloth, 0.7) - blur_within(image, cloth, 2.5)
        for image in (np.ascontiguousarray(source[..., 0]), np.ascontiguousarray(output[..., 0]))
    )
    change = np.linalg.norm(output[cloth] - source[cloth], axis=-1)
    covered = np.clip(change / _LEAST_CONTRAST - 0.5, 0, 1)
    # Weights level the source's contrast, so that one shared outline does not decide the slope.
    energy = blur(before**2 * cloth, 3)[cloth] + blur(after**2 * cloth, 3)[cloth] / 4
    weights = covered / (energy + 0.25)
    before, after = before[cloth], after[cloth]
    slope = np.sum(weights * before * after) / (np.sum(weights * before**2) + 0.05 * cloth.sum())
    return float(np.clip(slope, 0, 1))


def _fabric(scene: Scene) -> _Fabric:
    lab = _working_lab(scene.reference)
    garment = resize_mask(garment_mask(scene.reference), lab.shape[0], lab.shape[1])
    inner = shrink(garment, 2)
    pixels = _samples(lab[inner] if inner.any() else lab.reshape(-1, 3))
    # Bands of lightness give a palette that, unlike clustering, needs no random start.
    bands = np.array_split(pixels[np.argsort(pixels[:, 0], kind="stable")], _PALETTE)
    extremes = np.percentile(pixels[:, 0], [1, 99])
    palette = [np.median(band, axis=0) for band in bands if len(band)]
    palette += [pixels[np.abs(pixels[:, 0] - level).argmin()] for level in extremes]
    backdrop = np.median(np.concatenate([lab[0], lab[-1], lab[:, 0], lab[:, -1]]), axis=0)
    thread = _thickest(pixels, backdrop)
    openness = None
    if np.linalg.norm((thread - backdrop) * _WEIGHTS) >= _LEAST_CONTRAST:
        openness = _power(share_beneath(pixels, thread[None], backdrop)) ** 0.5
    return _Fabric(np.stack(palette), openness)


def _skin_tone(scene: Scene) -> Floats:
    """Return the usual colour of the source's skin, looked for first where a face would be."""
    lab = scene.once(_source_lab)
    for area in (lab[: len(lab) // 3], lab):
        # A beige backdrop has skin's hue but is less red.
        skin = area[skin_like(area) & (area[..., 1] > 8)]
        if len(skin) > 0.002 * lab[..., 0].size:
            return np.asarray(np.median(skin, axis=0))
    return _USUAL_SKIN


def _thickest(pixels: Floats, beneath: Floats) -> Floats:
    """Return the cloth's own colour: that of the half of its pixels least like what is beneath."""
    distance = np.linalg.norm((pixels - beneath) * _WEIGHTS, axis=-1)
    return np.asarray(np.median(pixels[distance >= np.median(distance)], axis=0))


def _power(shares: Floats) -> float:
    return float(np.mean(shares**2))


def _samples(pixels: Floats) -> Floats:
    return pixels[:: 1 + len(pixels) // _MOST_SAMPLES]


def _source_lab(scene: Scene) -> Floats:
    return _working_lab(scene.source)


def _working_lab(image: Image) -> Floats:
    return to_lab(resize_image(image, *size_for_area(*image.shape[:2], _WORKING_AREA)))
