"""Training frames for the depth head: one geometry under several sets of finishes."""

from collections.abc import Iterator
from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from tools.render import furniture
from tools.render.finishes import Finish
from tools.render.frames import Quality, albedo, exposure, illuminate, shrink
from tools.render.furniture import ACCENTS, Part, place
from tools.render.materials import make_pattern
from tools.render.raster import View, look
from tools.render.retexture import develop
from tools.render.rooms import PLAUSIBLE, Camera, Room, decorate, lay_out
from tools.render.shapes import box

_QUALITY = Quality((336, 252), paths=0.25)


def depth_samples(count: int, seed: int) -> Iterator[tuple[list[np.ndarray], np.ndarray]]:
    """Yield, per room, three frames that differ only in materials, and their inverse depth."""
    rng = np.random.default_rng(seed)
    # Drawing textures costs more than rendering, so rooms share a stock of them.
    stock = [decorate(lay_out(rng, "wall"), rng).finishes for _ in range(20)]
    materials = [finishes[name] for finishes in stock for name in PLAUSIBLE]
    patterns = [Finish("paint", make_pattern(int(n))) for n in rng.integers(2**31, size=40)]
    for _ in range(count):
        finishes = {name: stock[rng.integers(len(stock))][name] for name in stock[0]}
        view, light = illuminate(replace(draw_room(rng), finishes=finishes), _QUALITY)
        light *= exposure(light) * rng.uniform(0.55, 1.25) * rng.uniform(0.92, 1.08, 3)
        versions = [finishes, *(_swap(rng, view, finishes, new) for new in (materials, patterns))]
        frames = [develop(shrink(light * albedo(view, version), _QUALITY)) for version in versions]
        yield frames, cv2.resize(1 / view.depth, _QUALITY.size, interpolation=cv2.INTER_AREA)


def draw_room(rng: Generator) -> Room:
    """Vary rooms beyond the demo's, so that a patch's place in the frame gives less away."""
    while True:
        room = lay_out(rng, str(rng.choice(list(PLAUSIBLE))))
        if rng.random() < 0.4:
            room = replace(room, reshaped=str(rng.choice(list(PLAUSIBLE))))
        if rng.random() < 0.6:
            room = replace(room, parts=[*room.parts, *_clutter(rng)])
        if rng.random() < 0.6:
            origin = rng.uniform((-1.8, 0.6, 2.2), (1.8, 2.0, 5.0))
            target = rng.uniform((-2.0, 0.2, 0.0), (2.0, 1.5, 1.5))
            room = replace(room, camera=Camera(tuple(origin), tuple(target), rng.uniform(35, 75)))
        depth = look(room, (48, 36)).depth
        if depth.min() > 0.6 and depth.max() > 1.4 * depth.min():
            return room


def _clutter(rng: Generator) -> Iterator[Part]:
    for _ in range(rng.integers(2, 7)):
        size = rng.uniform((0.2, 0.3, 0.2), (0.9, 1.4, 0.7))
        surface = str(rng.choice([*ACCENTS, "cabinet", "armchair", "bookcase"]))
        block = [Part(surface, box(tuple(size), radius=rng.choice([0, 0.02, 0.2])))]
        block += place(furniture.vase(rng), (0, size[1], 0))
        pieces = (block, block, furniture.chair(), furniture.plant(rng), furniture.bookcase(rng))
        at = (rng.uniform(-2, 2), 0, rng.uniform(0.5, 3.2))
        yield from place(pieces[rng.integers(len(pieces))], at, rng.uniform(-60, 60))


def _swap(
    rng: Generator, view: View, finishes: dict[str, Finish], options: list[Finish]
) -> dict[str, Finish]:
    """Refinish the surfaces under four random pixels, so that large ones change most often."""
    changed = dict(finishes)
    for index in rng.choice(view.surface.ravel(), 4):
        finish = options[rng.integers(len(options))]
        changed[view.surface_names[index]] = replace(finish, metres=rng.uniform(0.4, 2))
    return changed
