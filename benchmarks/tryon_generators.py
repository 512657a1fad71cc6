"""Known try-on faults, each made in several ways and at a random strength.

A generator takes a photo, the name of a way and a random generator. It returns None where the
photo cannot have the fault, such as a black top for a hue shift.
"""

from dataclasses import dataclass, field

import cv2
import numpy as np
from numpy.random import Generator

from benchmarks.tryon_photos import ARMS, Photo
from editgauge.core.colour import to_lab
from editgauge.core.regions import blur, blur_within, bounds, distance_to, grow, shrink
from editgauge.core.resize import resize_image, resize_mask
from editgauge.core.types import Floats, Image, Mask
from editgauge.suites.product_shot import garment_mask

_LEAST_GARMENT = 0.04  # Of the frame.
_LEAST_CHROMA = 12
_SKIN_TONES = ((232, 190, 168), (205, 155, 125), (160, 110, 82), (105, 70, 55))


@dataclass(frozen=True)
class Pair:
    """An output without and with a fault, and the task's columns that it adds or replaces."""

    clean: Image
    faulty: Image
    columns: dict[str, np.ndarray | dict | str] = field(default_factory=dict)


def flatten(photo: Photo, way: str, rng: Generator) -> Pair | None:
    """Take the folds and shading out of the garment."""
    garment, output = photo.garment, photo.output
    if garment.mean() < _LEAST_GARMENT:
        return None
    if way == "one colour":
        flat = _main_colour(photo)
    elif way == "shading divided out":
        light = output.mean(axis=2, dtype=np.float32) + 4
        shading = blur_within(light, garment, rng.uniform(3, 7) * photo.scale)
        flat = output * (light[garment].mean() / np.maximum(shading, 1))[..., None]
    elif way == "lightness levelled":
        lab = to_lab(output)
        lab[..., 0] = lab[garment, 0].mean()
        flat = 255 * cv2.cvtColor(lab, cv2.COLOR_Lab2RGB)
    else:
        cloth = photo.reference[bounds(garment_mask(photo.reference))]
        height, width = cloth.shape[:2]
        patch = cloth[height // 3 : 2 * height // 3, width // 3 : 2 * width // 3]
        patch = resize_image(patch, *(round(side * photo.scale) for side in patch.shape[:2]))
        rows, columns = garment.shape
        flat = np.pad(patch, ((0, rows), (0, columns), (0, 0)), "symmetric")[:rows, :columns]
    return Pair(output, _blend(output, flat, rng.uniform(0.7, 1) * _soft(garment)))


def down_and_up(photo: Photo, way: str, rng: Generator) -> Pair:
    """Shrink the output 4 times and enlarge it again."""
    output = photo.output
    height, width = output.shape[:2]
    small = resize_image(output, height // 4, width // 4)
    if way == "left small":
        return Pair(output, small)
    filters = {"bilinear": cv2.INTER_LINEAR, "lanczos": cv2.INTER_LANCZOS4}
    soft = cv2.resize(small, (width, height), interpolation=filters.get(way, cv2.INTER_CUBIC))
    if way == "sharpened":
        soft = _blend(soft, blur(soft.astype(np.float32), 2), np.float32(-rng.uniform(0.4, 1)))
    return Pair(output, _blend(output, soft, _soft(photo.mask)) if way == "mask only" else soft)


def shift_hue(photo: Photo, way: str, rng: Generator) -> Pair | None:
    """Turn the garment's hue by 30 to 180 degrees."""
    garment, output = photo.garment, photo.output
    lab = to_lab(output)
    if garment.mean() < _LEAST_GARMENT or np.median(np.hypot(*lab[garment, 1:].T)) < _LEAST_CHROMA:
        return None
    degrees = rng.choice([-1, 1]) * rng.uniform(30, 180)
    if way == "hsv":
        hsv = cv2.cvtColor(output.astype(np.float32), cv2.COLOR_RGB2HSV)
        hsv[..., 0] = (hsv[..., 0] + degrees) % 360
        turned = cv2.cvtColor(hsv, cv2.COLOR_HSV2RGB)
    elif way == "lab":
        chroma = (lab[..., 1] + 1j * lab[..., 2]) * np.exp(1j * np.radians(degrees))
        lab[..., 1], lab[..., 2] = chroma.real, chroma.imag
        turned = 255 * cv2.cvtColor(lab, cv2.COLOR_Lab2RGB)
    else:
        turned = np.roll(output, np.sign(degrees).astype(int), axis=2)
    return Pair(output, _blend(output, turned, _soft(garment)))


def add_halo(photo: Photo, way: str, rng: Generator) -> Pair:
    """Lighten or darken a band, 4 to 30 pixels wide, along the mask's edge."""
    mask, width = photo.mask, rng.uniform(4, 30) * photo.scale
    distance = distance_to(mask) + distance_to(~mask)
    band = np.exp(-((distance / width) ** 2))
    if way == "outside":
        band *= ~mask
    elif way == "inside":
        band *= mask
    elif way == "outline":
        band = _soft(distance <= max(1, width / 3))
    elif way == "one stretch":
        rows, columns = bounds(mask)
        band[: (rows.start + rows.stop) // 2, : (columns.start + columns.stop) // 2] = 0
        band[:, (columns.start + columns.stop) // 2 :] = 0
    colour = np.float32([(255, 255, 255), (0, 0, 0), (255, 240, 200)][rng.integers(3)])
    return Pair(photo.output, _blend(photo.output, colour, rng.uniform(0.15, 0.7) * band))


def paint_over_hand(photo: Photo, way: str, rng: Generator) -> Pair | None:
    """Cover a hand that meets the mask. Half of the tasks locate it by a mask, half by points."""
    if photo.person not in ARMS:
        return None
    arms = np.reshape(ARMS[photo.person], (-1, 3, 2))
    output, radius = photo.output, 30 * photo.scale
    hands = [_stroke(photo.mask.shape, *arm[1:] * photo.scale, radius) for arm in arms]
    meeting = [number for number, hand in enumerate(hands) if (hand & photo.mask).any()]
    if not meeting:
        return None
    chosen = rng.choice(meeting)
    wrist, tip = arms[chosen, 1:] * photo.scale
    cover, paint, opacity = grow(hands[chosen], radius / 3), _main_colour(photo), 1.0
    if way == "cloth":
        rows, columns = np.nonzero(photo.garment if photo.garment.any() else photo.mask)
        offset = (wrist + tip) / 2 - (np.median(columns), np.median(rows))
        paint = np.roll(output, offset[::-1].astype(int), axis=(0, 1))
    elif way == "erased":
        paint = blur_within(output.astype(np.float32), ~cover, radius)
    elif way == "fingers only":
        cover = _stroke(cover.shape, 0.2 * wrist + 0.8 * tip, tip, 1.2 * radius)
    elif way == "ghost":
        opacity = rng.uniform(0.4, 0.8)
    if rng.random() < 0.5:
        columns = {"occluders": np.any([_skin_in(photo.source, hand) for hand in hands], axis=0)}
    else:
        joints = np.zeros((18, 3))
        for arm, elbow in zip(arms, (3, 6), strict=False):
            joints[elbow : elbow + 2] = np.column_stack([arm[:2], [0.9, 0.9]])
        columns = {"keypoints": {"people": [{"pose_keypoints_2d": joints.ravel().tolist()}]}}
    return Pair(output, _blend(output, paint, opacity * _soft(cover)), columns)


def make_solid(photo: Photo, way: str, rng: Generator) -> Pair | None:
    """Fill in real lace or chiffon; or, as those are few, draw a sheer twin of a solid garment."""
    output, garment = photo.output, photo.garment
    if way.startswith("real") != (photo.sheer_panel is not None):
        return None
    if photo.sheer_panel is not None:
        outline = np.int32(np.multiply(photo.sheer_panel, photo.scale))
        panel = cv2.fillPoly(np.zeros(garment.shape, np.uint8), [outline], 1) > 0
        cloth = np.percentile(output[garment], 30, axis=0)
        if way == "real, lined":
            cloth = cloth + 0.2 * (output.mean(axis=2, keepdims=True) - output[panel].mean())
        solid = _blend(output, cloth, rng.uniform(0.7, 1) * _soft(panel))
        return Pair(output, solid, {"sheer": "true"})
    if garment.mean() < _LEAST_GARMENT:
        return None
    if way == "veil over source" and photo.source_file == photo.output_file:
        return None
    beneath = photo.source if way == "veil over source" else _skin_tone(photo, rng)
    openness, reach = rng.uniform(0.25, 0.6), rng.choice([0.35, 0.6, 1])

    def see_through(region: Mask) -> Floats:
        rows, _ = bounds(region)
        alpha = np.full(region.shape, openness, np.float32)
        if way == "lace":
            noise = blur(rng.standard_normal(region.shape, np.float32), region.shape[1] / 250)
            alpha = 0.9 * _soft(noise > np.quantile(noise, 1 - openness))
        alpha[rows.start + round(reach * (rows.stop - rows.start)) :] = 0
        return alpha * _soft(shrink(region, 2))

    reference = resize_image(photo.reference, *garment.shape)
    cloth = resize_mask(garment_mask(photo.reference), *garment.shape)
    # A product photo shows the backdrop through two layers.
    reference = _blend(reference, reference[0, 0], 0.6 * see_through(cloth))
    sheer = _blend(output, beneath, see_through(garment))
    solid = _blend(sheer, output, np.float32(rng.uniform(0.7, 1)))
    return Pair(sheer, solid, {"sheer": "true", "reference": reference})


def _blend(image: Image, other: np.ndarray, alpha: Floats) -> Image:
    alpha = np.asarray(alpha, np.float32)[..., None]
    return np.rint(np.clip((1 - alpha) * image + alpha * other, 0, 255)).astype(np.uint8)


def _soft(region: Mask) -> Floats:
    return blur(region.astype(np.float32), 0.8)


def _stroke(shape: tuple[int, ...], start: Floats, end: Floats, radius: float) -> Mask:
    ends = (tuple(int(value) for value in point) for point in (start, end))
    return cv2.line(np.zeros(shape, np.uint8), *ends, 1, round(2 * radius)) > 0


def _main_colour(photo: Photo) -> Floats:
    return np.median(photo.output[photo.garment if photo.garment.any() else photo.mask], axis=0)


def _skin_in(image: Image, region: Mask) -> Mask:
    red, green, blue = np.moveaxis(image.astype(np.float32), 2, 0)
    return region & (red > 1.06 * green) & (red < 1.8 * green) & (red > 1.12 * blue)


def _skin_tone(photo: Photo, rng: Generator) -> Floats:
    """Return the colour of the person's hand, or with no hand labelled a common tone."""
    for arm in np.reshape(ARMS.get(photo.person, []), (-1, 3, 2)):
        hand = _stroke(photo.mask.shape, *arm[1:] * photo.scale, 15 * photo.scale)
        if (skin := _skin_in(photo.source, hand)).any():
            return np.median(photo.source[skin], axis=0)
    return np.float32(_SKIN_TONES[rng.integers(len(_SKIN_TONES))])
