"""Training frames, with what each pixel shows. Half-known answers are NaN."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from editgauge.images.colour import luminance, to_linear
from editgauge.images.files import read_image
from editgauge.images.regions import blur, bounding_box
from editgauge.images.resize import resize_to_cover
from editgauge.metrics.material.surface_head import KINDS
from tools.namer.samples import photograph, weather
from tools.render.depth_samples import draw_room
from tools.render.frames import Quality, albedo, exposure, illuminate, shrink
from tools.render.materials import LABELS, make_pattern, make_texture
from tools.render.raster import View
from tools.render.retexture import footprint, sample
from tools.render.rooms import PLAUSIBLE, Room, decorate, lay_out
from tools.surface_head.intrusions import Cutout, add_seam, cut_from_photo, intrude

_QUALITY = Quality((336, 252), paths=0.25)
_SURFACES = (*PLAUSIBLE, "side-walls", "rug")
_SYNONYMS = {"side-walls": "wall", "armchair": "sofa"}
_FRAMES_PER_ROOM = 8


@dataclass(frozen=True)
class Sample:
    """A frame and, per pixel, the head's answers: `KINDS`, a normal, `flat`, `foreign`, `seam`."""

    frame: np.ndarray
    answers: np.ndarray


class Stock:
    """Textures, photos and cut-out objects to compose frames of."""

    def __init__(self, swatches: Path, photos: Path, rng: Generator) -> None:
        self._rng = rng
        images = [read_image(file) for file in sorted(swatches.rglob("*.[jp][pn]g"))]
        self._large = [resize_to_cover(i, 512, 512) for i in images if min(i.shape[:2]) >= 512]
        self._small = [i for i in images if i.shape[0] == i.shape[1] < 512]
        self._drawn = [make_texture(label, seed) for label in LABELS for seed in range(7)]
        self._drawn += [make_pattern(seed) for seed in range(8)]
        self.photos = [read_image(file) for file in sorted(photos.glob("*.jpg"))]
        self.objects: list[Cutout] = [cut_from_photo(photo, rng) for photo in self.photos]

    def texture(self) -> np.ndarray:
        """Draw a texture: a fifth are plain, as most walls are."""
        rng = self._rng
        if rng.random() < 0.2:
            return (
                np.full((8, 8, 3), rng.uniform(70, 235) + rng.normal(0, 12, 3))
                .clip(0, 255)
                .astype(np.uint8)
            )
        shelf = (self._large, self._small, self._drawn)[rng.integers(3)] or self._drawn
        texture = np.rot90(shelf[rng.integers(len(shelf))], rng.integers(4))
        return np.ascontiguousarray(
            texture[..., rng.permutation(3)] if rng.random() < 0.15 else texture
        )


def rendered(count: int, stock: Stock, rng: Generator) -> Iterator[Sample]:
    """Yield frames of rooms, each under several sets of textures, some laid flat on the picture."""
    finishes = [decorate(lay_out(rng, "wall"), rng).finishes for _ in range(6)]
    for number in range(count // _FRAMES_PER_ROOM):
        room = replace(draw_room(rng), finishes=finishes[number % len(finishes)])
        view, light = illuminate(room, _QUALITY)
        light, colours = light * exposure(light), albedo(view, room.finishes)
        widths, geometry = footprint(view.uv), _geometry(room, view)
        stock.objects += _cutouts(view, light * colours)
        for _ in range(_FRAMES_PER_ROOM):
            paint, answers = colours.copy(), geometry.copy()
            for name in _SURFACES:
                if (mask := view.mask(name)).any() and rng.random() < 0.75:
                    slanted = np.abs(geometry[mask, len(KINDS) + 2]) < 0.6
                    laid = _lay(stock, mask, view.uv, widths, slanted, rng)
                    paint[mask], answers[mask, -1] = laid
                    # A texture laid flat says that the surface faces the camera.
                    answers[answers[..., -1] > 0, len(KINDS) : -1] = np.nan
            surfaces = [view.mask(name)[::2, ::2] for name in _SURFACES]
            yield _finish(shrink(light * paint, _QUALITY), answers[::2, ::2], surfaces, stock, rng)


def composed(count: int, stock: Stock, rng: Generator) -> Iterator[Sample]:
    """Yield photos with a floor laid into them, so that the head knows real surroundings."""
    rows, columns = np.indices((504, 672), np.float32)
    for _ in range(count):
        photo = to_linear(resize_to_cover(stock.photos[rng.integers(len(stock.photos))], 504, 672))
        horizon, corner = rng.uniform(60, 280), rng.uniform(0, 672)
        edge = horizon + rng.uniform(50, 130) + rng.uniform(0, 0.3) * np.abs(columns - corner)
        mask = rows > np.minimum(edge, 440)
        places = 1.4 * np.dstack([columns - 336, np.full_like(rows, 540)])
        places /= np.maximum(rows - horizon, 10)[..., None]
        turn = cv2.getRotationMatrix2D((0, 0), rng.choice([0, rng.uniform(0, 90)]), 1)[:, :2]
        uv = np.float32(places @ turn)
        answers = np.full((*mask.shape, len(KINDS) + 4), np.nan, np.float32)
        answers[mask, : len(KINDS)] = np.eye(len(KINDS))[KINDS.index("floor")]
        colours, answers[mask, -1] = _lay(stock, mask, uv, footprint(uv), mask[mask], rng)
        light = blur(luminance(photo), rng.uniform(6, 25)) + 0.05
        light = (light / light[mask].mean()) ** rng.uniform(0.2, 0.7)
        mirrored = cv2.remap(photo, columns, np.float32(2 * edge - rows), cv2.INTER_LINEAR)
        gloss = cv2.GaussianBlur(mirrored, (0, 0), rng.uniform(1.5, 8), sigmaY=12)
        photo[mask] = colours * light[mask, None] + rng.choice([0, 0.1, 0.3]) * gloss[mask] ** 2
        yield _finish(shrink(photo, _QUALITY), answers[::2, ::2], [mask[::2, ::2]], stock, rng)


def _geometry(room: Room, view: View) -> np.ndarray:
    names = [_SYNONYMS.get(name, name) for name in view.surface_names]
    kinds = np.array([KINDS.index(name if name in KINDS else "other") for name in names])
    ahead = np.subtract(room.camera.target, room.camera.origin)
    right = np.cross(ahead, (0, 1, 0))
    axes = np.array([right, np.cross(right, ahead), ahead])
    normals = view.normal @ (axes / np.linalg.norm(axes, axis=1, keepdims=True)).T
    flat = np.zeros((*view.depth.shape, 1))
    return np.float32(np.dstack([np.eye(len(KINDS))[kinds[view.surface]], normals, flat]))


def _cutouts(view: View, light: np.ndarray) -> Iterator[Cutout]:
    for names in (("leaves", "pottery"), ("armchair",), ("table", "legs")):
        if (mask := np.any([view.mask(name) for name in names], axis=0)).mean() > 0.01:
            box = bounding_box(mask)
            yield blur(light[box].clip(0, 1), 1), np.float32(mask[box])


def _lay(
    stock: Stock,
    mask: np.ndarray,
    uv: np.ndarray,
    widths: np.ndarray,
    slanted: np.ndarray,
    rng: Generator,
) -> tuple[np.ndarray, np.ndarray]:
    """Return a texture's colours on a mask, and where it can be seen not to recede."""
    texture, shift = stock.texture(), rng.random(2)
    fine = len(texture) >= 512
    if rng.random() > 0.3:
        metres = np.exp(rng.uniform(*np.log((0.5, 3.5) if fine else (0.4, 2))))
        return sample(texture, uv[mask] / metres + shift, widths[mask] / metres), np.zeros(
            len(slanted)
        )
    pixels = np.exp(rng.uniform(*np.log((140, 800) if fine else (100, 350))))
    places = np.argwhere(mask)[:, ::-1] / pixels + shift
    small = np.log(
        luminance(to_linear(cv2.resize(texture, (96, 96), interpolation=cv2.INTER_AREA))) + 0.01
    )
    pattern = (small - blur(small, 4)).std()
    seen = 1.0 if pattern > 0.04 else 0.0 if pattern < 0.015 else np.nan
    return sample(texture, places, np.full(len(places), 1 / pixels)), np.where(slanted, seen, 0)


def _finish(
    light: np.ndarray, answers: np.ndarray, surfaces: list[np.ndarray], stock: Stock, rng: Generator
) -> Sample:
    light, answers = (
        np.float32(weather(light, rng.choice(["tile", "paint", "tile", "fabric"]), rng)),
        answers.copy(),
    )
    clean = np.where(np.any(surfaces, axis=0), np.float32(0), np.nan)
    foreign, seam = clean.copy(), clean.copy()
    for surface in (surface for surface in surfaces if surface.mean() > 0.04):
        if rng.random() < 0.35:
            line, side = add_seam(light, surface, stock.texture(), rng)
            answers[side, len(KINDS) :], seam[line] = np.nan, 1
        for _ in range(rng.choice([0, 0, 1, 2])):
            marked = intrude(light, surface, stock.objects, rng)
            answers[marked], foreign[marked], seam[marked] = np.nan, 1, 0
    answers = np.dstack([answers, foreign, seam])
    frame = photograph(light.clip(0) * 1.4, rng)
    return Sample(np.ascontiguousarray(frame), answers)
