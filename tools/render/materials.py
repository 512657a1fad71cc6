"""Procedural, tileable textures for the ten default material labels."""

from collections.abc import Callable
from functools import lru_cache

import cv2
import numpy as np
from numpy.random import Generator
from scipy import fft
from scipy.spatial import KDTree

FAMILIES = {
    "wood": "wood",
    "marble": "mineral",
    "stone": "mineral",
    "concrete": "mineral",
    "brick": "mineral",
    "tile": "mineral",
    "metal": "metal",
    "fabric": "textile",
    "leather": "textile",
    "paint": "paint",
}
LABELS = tuple(FAMILIES)

# Every texture is drawn at one size, so a seed looks the same at whatever size is asked for.
_SIDE = 512
_Y, _X = np.mgrid[:_SIDE, :_SIDE].astype(np.float32) / _SIDE


def make_texture(label: str, seed: int, size: int = _SIDE) -> np.ndarray:
    """Return a square RGB `uint8` texture whose opposite edges meet without a seam."""
    if label not in _PAINTERS:
        raise ValueError(f"Unknown material {label!r}. Use one of: {', '.join(LABELS)}.")
    method = cv2.INTER_AREA if size < _SIDE else cv2.INTER_CUBIC
    return cv2.resize(_draw(label, seed), (size, size), interpolation=method)


def make_pattern(seed: int) -> np.ndarray:
    """Return bold, tileable stripes, checks or blots: flat things that can pass for shapes."""
    rng = np.random.default_rng(seed)
    across, down = (np.sin(2 * np.pi * rng.integers(1, 4) * axis) for axis in (_X, _Y))
    fields = (across, down, across * down, across + down - 0.8, _noise(rng, 2), _noise(rng, 4))
    field = fields[rng.integers(len(fields))]
    tones = rng.uniform(30, 225, (4, 1)) + rng.normal(0, 28, (4, 3))
    return tones.clip(10, 245).astype(np.uint8)[np.digitize(field, (-0.7, 0, 0.7))]


@lru_cache(maxsize=256)
def _draw(label: str, seed: int) -> np.ndarray:
    rng = np.random.default_rng([LABELS.index(label), seed])
    return _PAINTERS[label](rng).clip(6, 248).astype(np.uint8)


def _noise(rng: Generator, across: float, down: float | None = None, tail: float = 3) -> np.ndarray:
    """Unit-variance noise of about `across` by `down` cycles; a low `tail` adds finer octaves."""
    # Filtering in the Fourier domain makes the result periodic.
    fx = fft.rfftfreq(_SIDE, 1 / _SIDE).astype(np.float32) / across
    fy = fft.fftfreq(_SIDE, 1 / _SIDE).astype(np.float32)[:, None] / (down or across)
    spectrum = fft.rfft2(rng.standard_normal((_SIDE, _SIDE), dtype=np.float32))
    spectrum[0, 0] = 0
    field = fft.irfft2(spectrum * (1 + fx**2 + fy**2) ** -tail)
    return field / field.std()


def _colour(rng: Generator, palette: str) -> np.ndarray:
    """Pick one of some hexadecimal colours and vary it a little."""
    rgb = np.frombuffer(bytes.fromhex(rng.choice(palette.split())), np.uint8)
    return (rgb * rng.uniform(0.94, 1.04) + rng.normal(0, 1.5, 3)).astype(np.float32)


def _shade(colour: np.ndarray, gain: np.ndarray) -> np.ndarray:
    return colour * (1 + gain[..., None])


def _mix(under: np.ndarray, over: np.ndarray, amount: np.ndarray) -> np.ndarray:
    return under + (over - under) * amount.clip(0, 1)[..., None]


def _relief(height: np.ndarray) -> np.ndarray:
    """Light a height field from above, since the renderer has no bump maps."""
    slope = np.roll(height, -1, 0) - np.roll(height, 1, 0)
    return slope / slope.std()


def _courses(columns: int, offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Lay one row of blocks per offset; return each pixel's block and distance to a joint."""
    rows = len(offsets)
    row, v = np.divmod(_Y * rows, 1)
    column, u = np.divmod((_X * columns + offsets[row.astype(int)]) % columns, 1)
    joint = np.minimum(np.minimum(u, 1 - u) / columns, np.minimum(v, 1 - v) / rows) * _SIDE
    return (row * columns + column).astype(int), joint


def _cells(rng: Generator, count: int, warp: float) -> tuple[np.ndarray, np.ndarray]:
    """Voronoi cells on a torus, `count` a side; return each pixel's cell and border distance."""
    grid = np.mgrid[:count, :count].reshape(2, -1).T
    tree = KDTree((grid + rng.random(grid.shape)) / count, boxsize=1)
    pixels = np.stack([axis + warp * _noise(rng, 10, tail=1.3) for axis in (_Y, _X)], -1)
    distance, cell = tree.query(pixels % 1, k=2)
    return cell[..., 0], (distance[..., 1] - distance[..., 0]) * _SIDE / 2


def _wood(rng: Generator) -> np.ndarray:
    colour = _colour(rng, "b98a55 9c6a3c 7a4f2e cfa670 8f5630 a87c50 684229")
    plank, joint = _courses(1, rng.random(rng.integers(4, 8)))
    # Each plank reads the same fields at its own offset, so the grain breaks at the joints.
    shift = rng.integers(_SIDE, size=(2, plank.max() + 1))
    where = tuple((np.indices(plank.shape) + shift[:, plank]) % _SIDE)
    rings = (_noise(rng, 1.3, 7) * rng.uniform(1.5, 2.6) + _Y * 22) % 1
    fibres = _noise(rng, 4, 90, 1.2)
    grain = 0.05 * fibres - 0.26 * rings**3 + 0.05 * _noise(rng, 2, 14) + 0.06
    tone = rng.normal(0, 0.075, plank.max() + 1)[plank]
    gain = 1 + grain[where] + tone - 0.45 * np.exp(-joint / 0.9)
    return colour * gain.clip(0.2)[..., None] ** np.float32([0.9, 1.05, 1.2])


def _marble(rng: Generator) -> np.ndarray:
    dark = rng.random() < 0.25
    ground = _colour(rng, "26282b 27403a" if dark else "ebe9e5 e6e4e2 e6dccb dcdcde")
    vein = _colour(rng, "d8d6cf" if dark else "5d6066 77787c 857258")
    image = _mix(ground, vein, 0.08 + 0.06 * _noise(rng, 4, tail=0.9))
    for cycles, width, strength in ((1, 0.3, 0.3), (1, 0.07, 0.85), (2, 0.06, 0.5), (3, 0.05, 0.4)):
        phase = np.pi * cycles * (_X + _Y * rng.integers(1, 3))
        line = np.abs(np.sin(phase + 0.8 * _noise(rng, 2.5, tail=1.2)))
        fade = (0.75 + 0.4 * _noise(rng, 3)).clip(0, 1.2)
        image = _mix(image, vein, strength * fade * np.exp(-line / width))
    return image


def _stone(rng: Generator) -> np.ndarray:
    cell, joint = _cells(rng, int(rng.integers(4, 7)), 0.005)
    colour = _colour(rng, "98928a a99b84 7f8082 b3a890")
    tones = colour * rng.normal(1, 0.13, (cell.max() + 1, 1))
    tones *= 1 + rng.normal(0.01, 0.022, (len(tones), 1)) * (1, 0, -1.3)
    rough = _noise(rng, 10, tail=0.95)
    gain = 0.07 * rough + 0.09 * _relief(rough + 6 * np.tanh(joint / 8))
    return _mix(_shade(tones[cell], gain), colour * 0.42, 1.8 - joint / 2)


def _concrete(rng: Generator) -> np.ndarray:
    gain = 0.055 * _noise(rng, 3, tail=0.7) + 0.02 * _noise(rng, 25, 2, 1)
    gain += 0.025 * _noise(rng, 160) - 0.4 * (_noise(rng, 90) - 2.5).clip(0, 1)
    if rng.random() < 0.6:  # Formwork leaves seams and tie holes.
        _, joint = _courses(1, np.zeros(2))
        hole = np.hypot(_X % 0.5 - 0.25, _Y % 0.25 - 0.125) * _SIDE
        gain -= 0.25 * np.exp(-joint / 1.3) + 0.45 * (5.5 - hole).clip(0, 1)
    return _shade(_colour(rng, "9b9a96 8a8a88 aeaca6 7d7e7e"), gain)


def _brick(rng: Generator) -> np.ndarray:
    columns = int(rng.integers(4, 6))
    brick, joint = _courses(columns, np.arange(2 * columns + 4) % 2 / 2)
    count = brick.max() + 1
    tones = _colour(rng, "a2523a 94452f b0653f 854636 b5795a") * rng.normal(1, 0.12, (count, 1))
    tones[:, 1:] *= rng.normal(1, 0.06, (count, 1))
    rough = _noise(rng, 25, tail=0.8)
    faces = _shade(tones[brick], 0.07 * rough + 0.07 * _relief(np.tanh(joint / 5)))
    mortar = _shade(_colour(rng, "c4bcae b0a89c d2ccc0"), 0.06 * rough)
    return _mix(faces, mortar, 3.2 - joint + 0.5 * rough)


def _tile(rng: Generator) -> np.ndarray:
    style = rng.choice(["square", "subway", "chequer"], p=[0.5, 0.3, 0.2])
    columns = int(rng.choice([4, 6]))
    offsets = np.arange(2 * columns) % 2 / 2 if style == "subway" else np.zeros(columns)
    tile, joint = _courses(columns, offsets)
    index = np.arange(tile.max() + 1)
    colour = _colour(rng, "e8e8e4 4f8794 d9cdb8 3f6488 6f9a84 dfe4e6")
    tones = colour * rng.normal(1, 0.035, (len(index), 1))
    if style == "chequer":
        tones[(index + index // columns) % 2 == 0] = (52, 56, 62) if colour[0] > 150 else 230
    glaze = 0.015 * _noise(rng, 10) + 0.03 * _relief(np.tanh(joint / 4))
    grout = np.full(3, 125 if colour[0] > 150 else 222, np.float32)
    return _mix(_shade(tones[tile], glaze), grout, 2.6 - joint)


def _metal(rng: Generator) -> np.ndarray:
    colour = _colour(rng, "b4b8bd a3a8ae c0c2c4 b4b8bd c2a35c b87d5a")
    gain = 0.05 * _noise(rng, 2, 160, 1) + 0.11 * _noise(rng, 2.5, 0.6)
    style = rng.choice(["brushed", "riveted", "tread"])
    if style == "riveted":
        _, joint = _courses(2, np.zeros(2))
        stud = np.hypot(np.abs(_X % 0.5 - 0.25) - 0.22, _Y % 0.1 - 0.05) * _SIDE
        head = (6 - stud).clip(0, 3) / 3
        gain += 0.07 * _relief(head) - 0.15 * head - 0.55 * np.exp(-joint / 1.5)
    elif style == "tread":
        (column, u), (row, v) = np.divmod(_X * 12, 1), np.divmod(_Y * 12, 1)
        u, v = (u - 0.5) * (1 - 2 * ((row + column) % 2)), v - 0.5
        gain += 0.15 * _relief((1 - ((u + v) / 0.8) ** 2 - ((u - v) / 0.2) ** 2).clip(0))
    return _shade(colour, gain)


def _fabric(rng: Generator) -> np.ndarray:
    colour = _colour(rng, "6c7f99 b9ad98 8a8c8e 5f7a66 a5574f c19a48 46587a")
    threads = rng.choice([48, 64])
    warp, weft = np.sin(np.pi * threads * _X), np.sin(np.pi * threads * _Y)
    weave = np.where(warp * weft > 0, np.abs(warp) - 0.5, 0.8 * np.abs(weft) - 0.7)
    slubs = _noise(rng, 10, 110, 2) + _noise(rng, 110, 10, 2)
    image = np.broadcast_to(colour, (_SIDE, _SIDE, 3))
    if rng.random() < 0.45:  # Plaid: the same bands dyed into warp and weft.
        for axis in (_X, _Y):
            band = axis * 4 % 1
            image = _mix(image, colour * 0.35, 0.45 * (band < 0.35))
            image = _mix(image, np.float32([232, 224, 205]), 0.45 * (np.abs(band - 0.68) < 0.04))
    return _shade(image, 0.3 * weave + 0.065 * slubs + 0.04 * _noise(rng, 200))


def _leather(rng: Generator) -> np.ndarray:
    _, crease = _cells(rng, 44, 0.003)
    pebble = np.tanh(crease / 1.6)
    wrinkles = np.exp(-np.abs(_noise(rng, 5, 9, 1.8)) / 0.05)
    gain = 0.13 * (pebble - 0.7) + 0.05 * _relief(pebble) - 0.1 * wrinkles
    colour = _colour(rng, "7b4526 94582c 573320 6e2b24 a56a38")
    return _shade(colour, gain + 0.07 * _noise(rng, 4, tail=1.1))


def _paint(rng: Generator) -> np.ndarray:
    colour = _colour(rng, "9db5a4 7f9fba e2d6bd d59f8b 4f7482 e0c070 e6e3dc b9c6d2")
    return _shade(colour, 0.007 * _relief(_noise(rng, 90)) + 0.006 * _noise(rng, 5, 2, 1))


_PAINTERS: dict[str, Callable[[Generator], np.ndarray]] = {
    "wood": _wood,
    "marble": _marble,
    "stone": _stone,
    "concrete": _concrete,
    "brick": _brick,
    "tile": _tile,
    "metal": _metal,
    "fabric": _fabric,
    "leather": _leather,
    "paint": _paint,
}
