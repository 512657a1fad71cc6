"""Toy try-on tasks: people of 12×8 cells in random colours, each arm in one of three poses."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd

from editgauge.images.files import encode_png

CELL = 8
"""Pixels on a cell's side: one position of Flux's latent."""
ROWS, COLUMNS = 12, 8

# `#` is the garment's own colour, `o` a gold trim and `x` a dark one.
GARMENTS = {
    "shirt": "........ ........ ..####.. ..####.. ..####.. ..####..",
    "wrap": "........ ........ ..oo##.. ..#oo#.. ..##oo.. ..xxxx..",
    "trousers": "..####.. ..####.. ..#..#.. ..#..#.. ..#..#.. ........",
    "skirt": "..####.. ..####.. .######. .######. .xxxxxx. ........",
}
PLAIN, SPECIAL = ("shirt", "trousers"), ("wrap", "skirt")
_TOPS = ("shirt", "wrap")
_WAIST = 6
_TRIMS = {"o": (250, 215, 90), "x": (30, 25, 35)}
_HAIR = (60, 40, 30)

# The row and column of the shoulder, elbow and wrist, for the arm on the picture's left.
_ARMS = {
    "down": ((2, 1), (4, 1), (5, 1)),
    "out": ((2, 1), (3, 0), (5, 0)),
    "up": ((2, 1), (2, 0), (0, 0)),
}
_LEG = ((6, 2), (8, 2), (11, 2))


@dataclass(frozen=True)
class Fitting:
    """One task. The pictures are RGB `uint8`, and the keypoints are OpenPose's 18."""

    kind: str
    source: np.ndarray
    mask: np.ndarray
    reference: np.ndarray
    truth: np.ndarray
    keypoints: list[float]


def draw_fittings(kinds: Sequence[str], each: int, seed: Sequence[int]) -> list[Fitting]:
    """Draw `each` tasks of every kind."""
    random = np.random.default_rng(seed)
    return [_fitting(kind, random) for _ in range(each) for kind in kinds]


def write_suite(fittings: Sequence[Fitting], folder: Path) -> Path:
    """Write the tasks as a suite with the axis `category`, and return its manifest."""
    folder.mkdir(parents=True)
    rows = []
    for number, fitting in enumerate(fittings):
        name = f"{folder.name}-{number:03}"
        row = {"id": name, "category": fitting.kind, "keypoints": f"{name}.json"}
        person = {"pose_keypoints_2d": fitting.keypoints}
        (folder / row["keypoints"]).write_text(json.dumps({"people": [person]}))
        for column in ("source", "mask", "reference", "truth"):
            row[column] = f"{name}-{column}.png"
            (folder / row[column]).write_bytes(encode_png(getattr(fitting, column)))
        rows.append(row)
    pd.DataFrame(rows).to_csv(folder / "tasks.csv", index=False)
    return folder / "tasks.csv"


def _fitting(kind: str, random: np.random.Generator) -> Fitting:
    right, left = (_ARMS[pose] for pose in random.choice(list(_ARMS), 2))
    left = _mirrored(left)
    shirt, trousers, new = random.integers(20, 220, (3, 3))
    skin = np.array([215, 160, 125]) * random.uniform(0.5, 0.9)

    body = np.full((ROWS, COLUMNS, 3), random.integers(205, 245, 3), np.uint8)
    body[0, 3:5], body[1, 3:5] = _HAIR, skin
    for limb in (right, left, _LEG, _mirrored(_LEG)):
        for start, end in pairwise(limb):
            body[tuple(np.linspace(start, end, 4).round().astype(int).T)] = skin
    kept = _dressed(body, "trousers", trousers) if kind in _TOPS else _dressed(body, "shirt", shirt)

    # A top's mask hides both arms, so only the keypoints tell where they are.
    mask = np.zeros((ROWS, COLUMNS), bool)
    if kind in _TOPS:
        mask[:_WAIST] = True
        mask[:2, 3:5] = False
    else:
        mask[_WAIST:-1, 1:-1] = True

    joints = ((1, 3.5), (2, 3.5), *right, *left, *_LEG, *_mirrored(_LEG))
    points = [(CELL * (column + 0.5), CELL * (row + 0.5), 1) for row, column in joints]
    return Fitting(
        kind=kind,
        source=_enlarged(_dressed(_dressed(body, "shirt", shirt), "trousers", trousers)),
        mask=_enlarged(mask),
        reference=_enlarged(_dressed(np.full_like(body, 255), kind, new)),
        truth=_enlarged(_dressed(kept, kind, new)),
        keypoints=np.ravel(points + 4 * [(0, 0, 0)]).tolist(),
    )


def _mirrored(limb: Sequence[tuple[int, int]]) -> list[tuple[int, int]]:
    return [(row, COLUMNS - 1 - column) for row, column in limb]


def _dressed(cells: np.ndarray, kind: str, colour: np.ndarray) -> np.ndarray:
    cells = cells.copy()
    half = cells[:_WAIST] if kind in _TOPS else cells[_WAIST:]
    pattern = np.array([list(row) for row in GARMENTS[kind].split()])
    for sign, paint in {"#": colour, **_TRIMS}.items():
        half[pattern == sign] = paint
    return cells


def _enlarged(cells: np.ndarray) -> np.ndarray:
    return cells.repeat(CELL, axis=0).repeat(CELL, axis=1)
