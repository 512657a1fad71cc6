"""A depth buffer for rounded shapes, in a figure's own metres: x right, y down, z to the viewer."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np
from numpy.random import Generator

from editgauge.images.regions import blur


@dataclass(frozen=True, eq=False)
class Stuff:
    """What a shape is made of.

    Attributes:
        kind: One of the head's `KINDS`.
        colours: Gives linear colours from places across and along the shape.
        folds: How deep its wrinkles are, in metres.
    """

    kind: str
    colours: Callable[[np.ndarray, np.ndarray], np.ndarray]
    folds: float = 0.0
    gloss: float = 0.03


class Canvas:
    """Per pixel, the nearest stuff, its place on that stuff, and its place on the body.

    Attributes:
        reach: From 0 at the shoulder to 1 at the wrist, and NaN off the arms.
        level: 0 at the shoulders, 1 at the hips, 2 at the knees and 3 at the ankles.
    """

    def __init__(self, x: np.ndarray, y: np.ndarray, pixel: float) -> None:
        self.x, self.y, self.pixel = x, y, pixel
        self.z = np.full(x.shape, -9, np.float32)
        self.index = np.full(x.shape, -1)
        self.across, self.along, self.reach, self.level = np.full((4, *x.shape), np.nan, np.float32)
        self.stuffs: list[Stuff] = []

    def limb(
        self,
        stuff: Stuff,
        points: np.ndarray,
        radii: np.ndarray,
        *,
        reach: np.ndarray | None = None,
        level: np.ndarray | None = None,
        open_end: bool = False,
    ) -> None:
        """Sweep a sphere along some points. An open end is cut straight, as a cuff is."""
        walked = 1.0  # Past the trunk's places, so that a print on the chest stays there.
        for n, (start, end) in enumerate(pairwise(points)):
            step, middle = end - start, (start + end) / 2
            half, length = np.abs(step) / 2 + max(radii[n : n + 2]), np.hypot(*step[:2]) + 1e-6
            near = np.nonzero(
                (np.abs(self.x - middle[0]) < half[0]) & (np.abs(self.y - middle[1]) < half[1])
            )
            x, y = self.x[near] - start[0], self.y[near] - start[1]
            beyond = (x * step[0] + y * step[1]) / length**2
            t = beyond.clip(0, 1)
            radius = radii[n] + t * (radii[n + 1] - radii[n])
            height = radius**2 - (x - t * step[0]) ** 2 - (y - t * step[1]) ** 2
            inside = height > 0
            if open_end:
                past = np.stack([x, y], axis=1) + start[:2] - points[-1, :2]
                inside &= (n < len(points) - 4) | (past @ (points[-1] - points[-2])[:2] < 0)
            maps = {
                "across": (x * step[1] - y * step[0]) / length,
                "along": walked + beyond * length,
            }
            for name, values in (("reach", reach), ("level", level)):
                if values is not None:
                    maps[name] = values[n] + t * (values[n + 1] - values[n])
            self._put(stuff, near, inside, start[2] + t * step[2] + np.sqrt(height.clip(0)), maps)
            walked += length

    def trunk(
        self,
        stuff: Stuff,
        heights: np.ndarray,
        widths: np.ndarray,
        *,
        depth: float,
        centre: tuple[float, float] = (0, 0),
        keep: np.ndarray | bool = True,
    ) -> None:
        """Stack ellipses of those half widths, about an x and a z, where `keep` allows."""
        near = np.nonzero((self.y > heights[0]) & (self.y < heights[-1]) & keep)
        x, y = self.x[near] - centre[0], self.y[near]
        dense = np.linspace(heights[0], heights[-1], 80)
        smooth = blur(np.interp(dense, heights, widths)[:, None], 1.2)[:, 0]
        width = np.interp(y, dense, smooth) + 1e-6
        side = (x / width).clip(-1, 1)
        maps = {
            "across": (np.arcsin(side) * width + x) / 2,
            "along": y - 0.02 * np.sqrt(1 - side**2),
            "level": np.interp(y, (-0.5, 0, 0.5, 0.98, 1.4), (-1, 0, 1, 2, 3)),
        }
        z = centre[1] + depth * np.sqrt(1 - side**2) * np.minimum(width / 0.06, 1)
        self._put(stuff, near, np.abs(side) < 1, z, maps)

    def shade(self, rng: Generator) -> np.ndarray:
        """Return the linear colours of all that was drawn, under one lamp and an even sky."""
        picture = np.zeros((*self.z.shape, 3), np.float32)
        lamp = np.array([rng.normal(0, 0.6), rng.uniform(-0.9, 0), 1])
        lamp, sky = lamp / np.linalg.norm(lamp), rng.uniform(0.15, 0.6)
        floor = np.maximum(self.z, -0.05)
        hollow = np.exp(-rng.uniform(8, 30) * (blur(floor, 0.014 / self.pixel) - floor).clip(0))
        for number, stuff in enumerate(self.stuffs):
            if not (where := self.index == number).any():
                continue
            across, along, smooth = self.across[where], self.along[where], 0.005 / self.pixel
            z = np.zeros_like(self.z)
            z[where] = self.z[where] + stuff.folds * _wrinkles(across, along, rng)
            z = blur(z, smooth) / (blur(np.float32(where), smooth) + 1e-6)
            down, right = (slope[where] / self.pixel for slope in np.gradient(z))
            facing = (lamp[2] - right * lamp[0] - down * lamp[1]) / np.sqrt(1 + right**2 + down**2)
            light = ((sky + (1.1 - sky) * facing.clip(0)) * hollow[where])[:, None]
            shine = stuff.gloss * facing.clip(0)[:, None] ** 14
            picture[where] = stuff.colours(across, along) * light + shine
        return picture

    def _put(
        self,
        stuff: Stuff,
        near: tuple[np.ndarray, ...],
        inside: np.ndarray,
        z: np.ndarray,
        maps: dict[str, np.ndarray],
    ) -> None:
        if stuff not in self.stuffs:
            self.stuffs.append(stuff)
        shown = inside & (z > self.z[near])
        where = tuple(axis[shown] for axis in near)
        self.z[where], self.index[where] = z[shown], self.stuffs.index(stuff)
        for name in ("across", "along", "reach", "level"):
            getattr(self, name)[where] = maps[name][shown] if name in maps else np.nan


def noise_at(across: np.ndarray, along: np.ndarray, rng: Generator) -> np.ndarray:
    """Return smooth noise that changes about once per unit."""
    cells = rng.normal(size=(32, 32)).astype(np.float32)
    return look_up(
        cv2.resize(cells, (256, 256), interpolation=cv2.INTER_CUBIC), 8 * across, 8 * along
    )


def look_up(texture: np.ndarray, columns: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Return the nearest pixels of a texture that repeats."""
    return texture[
        np.int32(np.floor(rows)) % len(texture), np.int32(np.floor(columns)) % texture.shape[1]
    ]


def _wrinkles(across: np.ndarray, along: np.ndarray, rng: Generator) -> np.ndarray:
    total = np.zeros_like(across)
    for angle in (rng.normal(0, 0.15), rng.normal(0, 0.7), rng.normal(1.5, 0.4)):
        u = across * np.cos(angle) + along * np.sin(angle)
        v = along * np.cos(angle) - across * np.sin(angle)
        ridges = -np.abs(noise_at(u * rng.uniform(12, 35), v * rng.uniform(3, 7), rng))
        total += ridges * (0.5 + 0.6 * noise_at(across * 7, along * 7, rng)).clip(0)
    return total
