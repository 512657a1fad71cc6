"""Furniture, as meshes tagged with surface names. Each piece stands at the origin, facing +z."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
from numpy.random import Generator

from tools.render.shapes import Mesh, Point, box, disc, drape, lathe, leaf

ACCENTS = ("accent-0", "accent-1", "accent-2", "accent-3")


@dataclass(frozen=True)
class Part:
    """A mesh and the surface it belongs to. An `extra` is present only if that is reshaped."""

    surface: str
    mesh: Mesh
    extra: bool = False


def place(parts: Iterable[Part], at: Point, yaw: float = 0) -> list[Part]:
    """Turn a piece about the vertical, in degrees, and move it."""
    return [replace(part, mesh=part.mesh.placed(at, yaw=yaw)) for part in parts]


def sofa(rng: Generator, width: float, surface: str = "sofa") -> Iterator[Part]:
    """A sofa 0.9 m deep, or an armchair if it is narrow."""
    arm, back, soft = rng.uniform((0.14, 0.42, 0.04), (0.22, 0.52, 0.1))
    inner = width - 2 * arm
    yield from _legs(width - 0.16, 0.72, 0.14)
    yield Part(surface, box((width - 0.04, 0.17, 0.84), (0, 0.13, 0), 0.03))
    yield Part(surface, box((width - 0.06, 0.66, 0.17), (0, 0.14, -0.36), 0.06))
    seats = max(1, round(inner / 0.7))
    for x in (np.arange(seats) + 0.5) * inner / seats - inner / 2:
        yield Part(surface, box((inner / seats, 0.17, 0.72), (x, 0.29, 0.1), 0.06))
        cushion = box((inner / seats, back, 0.2), radius=0.085)
        yield Part(surface, cushion.placed((x, 0.43, -0.16), pitch=-12))
    for side in (-1, 1):
        yield Part(surface, box((arm, 0.5, 0.88), (side * (width - arm) / 2, 0.13, 0), soft))
        if seats > 1 and rng.random() < 0.7:
            pillow = box((0.38, 0.36, 0.14), radius=0.07)
            at = (side * (inner / 2 - 0.22), 0.45, 0.08)
            yield Part(rng.choice(ACCENTS), pillow.placed(at, yaw=-side * 20, pitch=-22))
    yield Part(surface, box((width * 0.5, 0.72, 1.3), (width * 0.24, 0.13, 0.36), 0.09), True)


def cabinet(rng: Generator, width: float) -> Iterator[Part]:
    """A sideboard 0.44 m deep, with doors, handles and ornaments."""
    height = rng.uniform(0.62, 0.95)
    yield from _legs(width - 0.12, 0.32, 0.14)
    yield Part("cabinet", box((width, height, 0.4), (0, 0.14, 0)))
    yield Part("cabinet", box((width + 0.04, 0.03, 0.46), (0, 0.14 + height, 0.01), 0.008))
    doors = max(2, round(width / 0.48))
    pitch = width / doors
    for door in range(doors):
        x = (door + 0.5) * pitch - width / 2
        yield Part("cabinet", box((pitch - 0.022, height - 0.04, 0.025), (x, 0.16, 0.21), 0.006))
        grip = x + (pitch / 2 - 0.06) * (-1) ** door
        yield Part("fittings", box((0.018, 0.16, 0.025), (grip, height * 0.65, 0.24)))
        if door % 2 == 0:
            drawer = box((pitch, height * (0.95 if door else 0.6), 0.7), (x, 0.14, 0.55), 0.01)
            yield Part("cabinet", drawer, True)
    yield from place(vase(rng), (-width * 0.3, height + 0.17, 0))
    yield from place(_book_pile(rng), (width * 0.25, height + 0.17, 0))


def table(rng: Generator, width: float, height: float) -> Iterator[Part]:
    """A round or oblong table. Only its top is the surface `table`."""
    depth = width * rng.uniform(0.58, 0.7)
    if rng.random() < 0.3:
        yield Part("table", disc(width * 0.45, 0.06, (0, height - 0.06, 0)))
        yield from _legs(width * 0.5, width * 0.5, height - 0.06)
    else:
        yield Part("table", box((width, 0.07, depth), (0, height - 0.07, 0), 0.012))
        yield from _legs(width - 0.14, depth - 0.14, height - 0.07)
    yield from place(vase(rng) if rng.random() < 0.5 else _book_pile(rng), (-width / 4, height, 0))
    yield Part(
        "table", box((width * 0.55, 0.4, depth), (width * 0.2, height - 0.1, 0.2), 0.02), True
    )


def chair() -> Iterator[Part]:
    """A dining chair."""
    yield from _legs(0.36, 0.36, 0.42)
    yield Part("armchair", box((0.44, 0.07, 0.44), (0, 0.41, 0), 0.03))
    yield Part("armchair", box((0.42, 0.42, 0.05), radius=0.024).placed((0, 0.45, -0.2), pitch=-8))


def bookcase(rng: Generator) -> Iterator[Part]:
    """Open shelves 0.8 m wide, partly filled with books."""
    shelves = int(rng.integers(4, 6))
    for x in (-0.39, 0.39):
        yield Part("bookcase", box((0.03, shelves * 0.37 + 0.08, 0.3), (x, 0, 0)))
    for shelf in range(shelves + 1):
        y = 0.05 + shelf * 0.37
        yield Part("bookcase", box((0.76, 0.03, 0.29), (0, y, 0)))
        x, end = -0.37, rng.uniform(-0.1, 0.32)
        while shelf < shelves and x < end:
            thick, tall = rng.uniform((0.03, 0.18), (0.06, 0.29))
            book = box((thick - 0.004, tall, 0.18), (x + thick / 2, y + 0.03, 0.03))
            yield Part(rng.choice([*ACCENTS, "trim"]), book)
            x += thick


def floor_lamp() -> Iterator[Part]:
    """A standard lamp, switched off."""
    yield Part("fittings", disc(0.14, 0.025))
    yield Part("fittings", disc(0.013, 1.4))
    yield Part("trim", lathe([(0.21, 1.33), (0.14, 1.63)]))


def plant(rng: Generator) -> Iterator[Part]:
    """A leafy plant in a pot."""
    yield Part("pottery", lathe([(0.12, 0), (0.16, 0.15), (0.17, 0.34)]))
    yield Part("legs", disc(0.16, 0.01, (0, 0.3, 0)))
    for index in range(26):
        blade = leaf(rng.uniform(0.4, 1.05))
        yield Part("leaves", blade.placed((0, 0.3, 0), yaw=index * 137.5, pitch=rng.uniform(0, 16)))


def vase(rng: Generator) -> Iterator[Part]:
    """A small vase."""
    profile = np.array([(0.04, 0), (0.075, 0.06), (0.08, 0.13), (0.03, 0.22), (0.038, 0.28)])
    yield Part("pottery", lathe(profile * rng.uniform(0.75, 1.2, 2)))


def picture(width: float, height: float) -> Iterator[Part]:
    """A framed print, its lower edge at the origin."""
    yield Part("legs", box((width, height, 0.04)))
    yield Part("trim", box((width - 0.05, height - 0.05, 0.044), (0, 0.025, 0)))
    yield Part("print", box((width - 0.17, height - 0.17, 0.048), (0, 0.085, 0)))


def window(width: float, height: float, sill: float) -> Iterator[Part]:
    """A window's frame, bars and curtains. The room adds its daylight."""
    yield Part("sky", box((width, height, 0.01), (0, sill, 0)))
    for x in np.linspace(-width / 2, width / 2, 4):
        yield Part("fittings", box((0.04, height, 0.03), (x, sill, 0.015)))
    for y in (0.65 * height, height):
        yield Part("fittings", box((width + 0.04, 0.04, 0.028), (0, sill + y, 0.014)))
    yield Part("trim", box((width + 0.16, 0.05, 0.13), (0, sill - 0.04, 0.06)))
    top = sill + height + 0.15
    yield Part("fittings", box((width + 1, 0.025, 0.025), (0, top, 0.15)))
    for side in (-1, 1):
        yield Part("curtains", drape(0.45, top - 0.04, (side * (width / 2 + 0.22), 0.04, 0.15)))


def _legs(width: float, depth: float, height: float) -> Iterator[Part]:
    for x, z in product((-width / 2, width / 2), (-depth / 2, depth / 2)):
        yield Part("legs", lathe([(0.016, 0), (0.028, height)], (x, 0, z)))


def _book_pile(rng: Generator) -> Iterator[Part]:
    for level in range(rng.integers(1, 4)):
        book = box((0.24, 0.03, 0.17)).placed((0, level * 0.031, 0), yaw=rng.uniform(-25, 25))
        yield Part(rng.choice(ACCENTS), book)
