"""Lay out a seeded room: its shell, furniture, finishes, lights and camera."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.random import Generator

from tools.render import furniture
from tools.render.finishes import Finish, draw_finish, plain
from tools.render.furniture import ACCENTS, Part, place
from tools.render.materials import make_pattern
from tools.render.shapes import Mesh, Point, box, merge

# The surfaces that a task may edit, and what each could plausibly be made of.
PLAUSIBLE = {
    "floor": ("wood", "tile", "marble", "concrete", "stone"),
    "wall": ("brick", "paint", "stone", "wood", "concrete", "tile"),
    "sofa": ("leather", "fabric"),
    "cabinet": ("metal", "wood", "paint"),
    "table": ("marble", "wood", "metal"),
}

_HEIGHT = 2.7
_DEPTH = 5.6
_PALETTES = (
    ("b5533c", "d9b55a", "35566b", "d8cfbd"),
    ("3f6b5a", "c98f4e", "e0d8c8", "70403a"),
    ("2f4466", "9db4c4", "c9764a", "ddd5c5"),
)


@dataclass(frozen=True)
class Light:
    """A glowing rectangle."""

    centre: Point
    towards: Point
    size: tuple[float, float]
    radiance: tuple[float, float, float]


@dataclass(frozen=True)
class Camera:
    """A pinhole camera with a horizontal field of view in degrees."""

    origin: Point
    target: Point
    fov: float


@dataclass(frozen=True)
class Room:
    """All that a render needs. The surface `wall` stands at z = 0, facing the camera."""

    parts: list[Part]
    finishes: dict[str, Finish]
    lights: tuple[Light, Light]  # the main light, then the fill
    camera: Camera
    reshaped: str | None = None  # the surface whose extra parts are present

    def surfaces(self) -> dict[str, Mesh]:
        """Return one mesh per surface."""
        groups: dict[str, list[Mesh]] = {}
        for part in self.parts:
            if not part.extra or part.surface == self.reshaped:
                groups.setdefault(str(part.surface), []).append(part.mesh)
        return {name: merge(meshes) for name, meshes in groups.items()}


def make_room(rng: Generator, *, focus: str = "wall", swatches: Path | None = None) -> Room:
    """Draw a room, with the camera aimed near `focus`, one of the surfaces in `PLAUSIBLE`."""
    return decorate(lay_out(rng, focus), rng, swatches)


def lay_out(rng: Generator, focus: str) -> Room:
    """Draw a room with no finishes yet, which are the slow part."""
    half = rng.uniform(2.2, 2.7)
    side = int(rng.choice([-1, 1]))  # the sign of x at the window's wall
    along, width, height = rng.uniform((1.35, 1.3, 1.25), (1.7, 1.7, 1.5))
    window = place(furniture.window(width, height, 0.85), (side * half, 0, along), -90 * side)
    layouts = (_sofa_at_back, _sofa_at_side) if focus == "sofa" else _LAYOUTS
    pieces, spots = layouts[rng.integers(len(layouts))](rng, half, side)
    spots |= {"wall": (side * 0.8, 1.15, 0), "floor": (side * 0.6, 0.5, 1.2)}

    daylight = tuple(rng.uniform(13, 17) * np.array([1, 1, rng.uniform(0.95, 1.12)]))
    level = 0.85 + height / 2
    pane = Light((side * (half - 0.01), level, along), (0, level, along), (width, height), daylight)
    # Stands in for the rest of the house, and for the bounces that are not traced.
    fill = Light((side * 0.6, 1.7, _DEPTH - 0.2), (0, 1.7, 0), (3, 1.7), (2.6, 2.45, 2.2))
    return Room(
        parts=[*_shell(half, side), *window, *pieces],
        finishes={},
        lights=(pane, fill),
        camera=_camera(rng, half, side, spots[focus], close=focus not in ("wall", "floor")),
    )


def _camera(rng: Generator, half: float, side: int, spot: Point, *, close: bool) -> Camera:
    distance = rng.uniform(2.3, 3.2) if close else rng.uniform(3.0, 4.2)
    # Standing across the room from the window brings it into view.
    x = np.clip(spot[0] * 0.2 - side * rng.uniform(-0.7, 1.4), 0.7 - half, half - 0.7)
    origin = (x, rng.uniform(1.25, 1.65), np.clip(spot[2] + distance, 3.1, _DEPTH - 0.5))
    target = np.add(spot, rng.normal(0, (0.25, 0.08, 0.1))) * (0.8, 1, 1)
    return Camera(origin, tuple(target), rng.uniform(56, 68))


def _shell(half: float, side: int) -> Iterator[Part]:
    width, middle = 2 * half, _DEPTH / 2
    yield Part("floor", box((width, 0.1, _DEPTH), (0, -0.1, middle)))
    yield Part("ceiling", box((width, 0.1, _DEPTH), (0, _HEIGHT, middle)))
    yield Part("wall", box((width, _HEIGHT, 0.1), (0, 0, -0.05)))
    yield Part("side-walls", box((width, _HEIGHT, 0.1), (0, 0, _DEPTH + 0.05)))
    for x in (-half, half):
        yield Part("side-walls", box((0.002, _HEIGHT, _DEPTH), (x, 0, middle)))
    for y, tall in ((0, 0.11), (_HEIGHT - 0.07, 0.07)):  # skirting and cornice
        yield Part("trim", box((width, tall, 0.04), (0, y, 0)))
        for x in (-half, half):
            yield Part("trim", box((0.04, tall, _DEPTH), (x, y, middle)))
    for step in range(3):
        tread = box((half, 0.17 * (step + 1), 2.6 - 0.4 * step), (side * half / 2, 0, 2.2))
        yield Part("floor", tread, True)
    for x in (-0.6 * half, 0.1 * half, 0.75 * half):
        yield Part("wall", box((0.65, _HEIGHT, 0.75), (x, 0, 0.37)), True)


_Layout = tuple[list[Part], dict[str, Point]]


def _sofa_at_back(rng: Generator, half: float, side: int) -> _Layout:
    width, x = rng.uniform(1.8, 2.3), side * rng.uniform(0.1, 0.4)
    parts = [
        *place(furniture.sofa(rng, width), (x, 0, 0.52)),
        *place(furniture.table(rng, rng.uniform(0.95, 1.2), 0.42), (x, 0, 1.8)),
        *place(furniture.cabinet(rng, rng.uniform(0.9, 1.1)), (-side * (half - 0.65), 0, 0.27)),
        *place(furniture.floor_lamp(), (x + side * (width / 2 + 0.22), 0, 0.3)),
        *place(furniture.plant(rng), (side * (half - 0.6), 0, 1.3)),
        *_pictures(rng, x, 1.3),
        *_rug(rng, x, 1.7),
    ]
    spots = {"sofa": (x, 0.7, 0.5), "table": (x, 0.55, 1.5), "cabinet": (-side * 1.2, 0.8, 0.3)}
    return parts, spots


def _sofa_at_side(rng: Generator, half: float, side: int) -> _Layout:
    x, seat = side * rng.uniform(-0.2, 0.2), -side * (half - 0.52)
    parts = [
        *place(furniture.sofa(rng, rng.uniform(1.7, 2.1)), (seat, 0, 1.65), 90 * side),
        *place(furniture.table(rng, 1.05, 0.42), (seat + side * 1.3, 0, 1.8), 90 * side),
        *place(furniture.cabinet(rng, rng.uniform(1.4, 1.9)), (x, 0, 0.27)),
        *place(furniture.sofa(rng, 0.9, "armchair"), (side * (half - 0.85), 0, 1.3), -50 * side),
        *place(furniture.floor_lamp(), (seat, 0, 0.3)),
        *place(furniture.plant(rng), (x + side * 1.4, 0, 0.45)),
        *place(furniture.picture(1.0, 0.7), (-side * half, 1.3, 1.65), 90 * side),
        *_pictures(rng, x, 1.5),
        *_rug(rng, seat + side * 1.4, 1.8),
    ]
    table = (seat + side * 1.3, 0.55, 1.6)
    return parts, {"sofa": (seat * 1.2, 0.65, 1.4), "table": table, "cabinet": (x, 0.8, 0.3)}


def _dining(rng: Generator, half: float, side: int) -> _Layout:
    x, dresser = side * rng.uniform(0.5, 0.8), -side * rng.uniform(0.5, 0.7)
    parts = [
        *place(furniture.table(rng, rng.uniform(1.3, 1.5), 0.75), (x, 0, 1.7)),
        *place(furniture.cabinet(rng, rng.uniform(1.4, 1.8)), (dresser, 0, 0.27)),
        *place(furniture.bookcase(rng), (side * 1.1, 0, 0.18)),
        *place(furniture.plant(rng), (-side * (half - 0.35), 0, 0.5)),
        *_pictures(rng, dresser, 1.5),
    ]
    for dx, dz, yaw in ((0, -0.7, 0), (-0.85, 0, 90), (0.85, 0, -90)):
        parts += place(furniture.chair(), (x + dx, 0, 1.7 + dz), yaw + rng.uniform(-15, 15))
    return parts, {"table": (x, 0.7, 1.4), "cabinet": (dresser, 0.8, 0.3)}


_LAYOUTS = (_sofa_at_back, _sofa_at_side, _dining)


def _pictures(rng: Generator, x: float, y: float) -> Iterator[Part]:
    count = int(rng.integers(1, 4))
    width, height = (0.95 if count == 1 else 0.48), rng.uniform(0.55, 0.72)
    for index in range(count):
        at = (x + (index - (count - 1) / 2) * 0.58, y, 0.01)
        yield from place(furniture.picture(width, height), at)


def _rug(rng: Generator, x: float, z: float) -> Iterator[Part]:
    if rng.random() < 0.65:
        yield Part("rug", box((rng.uniform(1.6, 2.0), 0.015, 1.35), (x, 0, z), 0.006))


def decorate(room: Room, rng: Generator, swatches: Path | None = None) -> Room:
    """Give every surface of a room a plausible finish."""
    labels = {surface: str(rng.choice(options)) for surface, options in PLAUSIBLE.items()}
    # Most real rooms have painted walls and wooden floors.
    labels["wall"] = "paint" if rng.random() < 0.6 else labels["wall"]
    labels["floor"] = "wood" if rng.random() < 0.4 else labels["floor"]
    labels |= {"armchair": "fabric", "rug": "fabric", "bookcase": "wood"}
    palette = _PALETTES[rng.integers(len(_PALETTES))]
    finishes = {
        **{surface: draw_finish(label, rng, swatches) for surface, label in labels.items()},
        **{name: plain(colour) for name, colour in zip(ACCENTS, palette, strict=True)},
        "side-walls": plain(rng.choice(["e4dfd4", "dcdedb", "e6dccb"])),
        "sky": plain("e6f0fa"),
        "ceiling": plain("eeede9"),
        "trim": plain("ecebe6"),
        "legs": plain("3d2e22"),
        "fittings": plain("38383a", "metal"),
        "leaves": plain("47733a", "leather"),
        "pottery": plain(rng.choice(["e2ded6", "b06a48", "40596a"]), "tile"),
        "curtains": plain(rng.choice(["d9d2c2", "a9b2b8", "c2ab8c"])),
        "print": Finish("paint", make_pattern(int(rng.integers(2**31))), 0.9),
    }
    return replace(room, finishes=finishes)
