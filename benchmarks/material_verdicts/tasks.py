"""Tasks with a right edit: path-traced rooms, and photos with a swatch laid into them."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd

from editgauge import read_image
from editgauge.editors.base import Request
from editgauge.editors.retexture import Retexture
from editgauge.images.resize import resize_image, size_for_area

_PHOTO_AREA = 640 * 480
_TUNED_ROOMS = 12
_RENDERED = ("wrong-material", "leaked", "reshaped", "relit")
_LABELS = {"carpet": "fabric"}

# A photo, its mask, the surface, and what that is made of (model-labelled).
_FLOORS, _NYU, _EDITS = "interiors/floor", "interiors/nyu", "rooms-real-edits"
_PHOTOS = {
    "tuning": (
        (f"{_FLOORS}/images/1.jpg", f"{_FLOORS}/masks/1.png", "floor", "wood"),
        (f"{_FLOORS}/images/3.jpg", f"{_FLOORS}/masks/3.png", "floor", "wood"),
        (f"{_FLOORS}/images/4.jpg", f"{_FLOORS}/masks/4.png", "floor", "dark wood"),
        (f"{_FLOORS}/images/7.jpg", f"{_FLOORS}/masks/7.png", "floor", "light wood"),
        (f"{_NYU}/001391.png", f"{_NYU}/001391_floor.png", "floor", "tile"),
        (f"{_NYU}/000972.png", f"{_NYU}/000972_wall.png", "wall", "beige paint"),
        (f"{_EDITS}/source/floor_blue.jpg", f"{_EDITS}/masks/floor_blue.png", "floor", "oak"),
        (f"{_EDITS}/source/kitchen_wall.jpg", f"{_EDITS}/masks/kitchen_wall.png", "wall", "tile"),
    ),
    "held-out": (
        (f"{_FLOORS}/images/2.jpg", f"{_FLOORS}/masks/2.png", "floor", "wood"),
        (f"{_FLOORS}/images/8.jpg", f"{_FLOORS}/masks/8.png", "floor", "concrete"),
        (f"{_NYU}/001299.png", f"{_NYU}/001299_floor.png", "floor", "tile"),
        (f"{_NYU}/001096.png", f"{_NYU}/001096_wall.png", "wall", "olive paint"),
        (
            f"{_EDITS}/source/floor_bedroom.jpg",
            f"{_EDITS}/masks/floor_bedroom.png",
            "floor",
            "light wood",
        ),
    ),
}


@dataclass(frozen=True)
class Task:
    """An edit to make, one right way to make it, and any faulty ones that came with it."""

    name: str
    surface: str
    label: str
    source: np.ndarray
    mask: np.ndarray
    reference: np.ndarray | None
    right: np.ndarray
    faulty: dict[str, np.ndarray] = field(default_factory=dict)

    def laid(self, swatch: np.ndarray, metres: float, mask: np.ndarray | None = None) -> np.ndarray:
        """Return the source with a swatch laid on the surface, in perspective and in its light."""
        kind = self.surface if self.surface in ("floor", "wall") else "furniture"
        request = Request("C", "", 0, self.source, self.mask if mask is None else mask, swatch)
        return Retexture(metres=metres, surface=kind).edit(request).image


def swatches(data: Path) -> list[tuple[str, np.ndarray]]:
    """Return the full-size swatches, each with its label."""
    files = sorted(data.glob("swatches-ambientcg/full/*/*.jpg"))
    return [
        (_LABELS.get(file.parent.name, file.parent.name), resize_image(read_image(file), 512, 512))
        for file in files
    ]


def rendered(suite: Path, valid: str = "valid", part: str | None = None) -> Iterator[Task]:
    """Yield a rendered suite's tasks: all, or the `tuning` or the `held-out` ones."""
    rows = pd.read_csv(suite / "tasks.csv")
    chosen = {None: rows, "tuning": rows[:_TUNED_ROOMS], "held-out": rows[_TUNED_ROOMS:]}[part]
    for row in chosen.itertuples():
        right, *faulty = (
            read_image(next((suite / "outputs" / system).glob(f"{row.id}.*")))
            for system in (valid, *_RENDERED)
        )
        source, mask, reference = (
            read_image(suite / f) for f in (row.source, row.mask, row.reference)
        )
        named = {
            name.replace("-", " "): image for name, image in zip(_RENDERED, faulty, strict=True)
        }
        yield Task(
            row.id, row.surface, row.label, source, mask[..., 0] > 127, reference, right, named
        )


def photographed(data: Path, part: str, each: int) -> Iterator[Task]:
    """Yield `each` tasks per photo, whose right edit is a swatch laid by the classical editor."""
    stock, rng = swatches(data), np.random.default_rng(len(part))
    for photo in _photos(data, part):
        for number in rng.choice(len(stock), each, replace=False):
            label, swatch = stock[number]
            right = photo.laid(swatch, rng.uniform(0.9, 2))
            yield replace(
                photo, name=f"{photo.name}-{number}", label=label, reference=swatch, right=right
            )


def backwards(data: Path, part: str, each: int) -> Iterator[Task]:
    """Yield tasks whose right edit is the photo itself, from a copy with another surface."""
    stock, rng = swatches(data), np.random.default_rng(len(part))
    for photo in _photos(data, part):
        others = [
            swatch for label, swatch in stock if label not in photo.label.replace("oak", "wood")
        ]
        for number in rng.choice(len(others), each, replace=False):
            yield replace(
                photo, name=f"{photo.name}-{number}", source=photo.laid(others[number], 1.5)
            )


def _photos(data: Path, part: str) -> Iterator[Task]:
    for file, mask_file, surface, label in _PHOTOS[part]:
        photo = read_image(data / file)
        size = size_for_area(*photo.shape[:2], min(_PHOTO_AREA, photo[..., 0].size))
        photo, mask = (resize_image(i, *size) for i in (photo, read_image(data / mask_file)))
        yield Task(Path(file).stem, surface, label, photo, mask[..., 0] > 127, None, photo)
