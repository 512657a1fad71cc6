"""Photo-like inputs: the demo's rooms, with a camera's grain, so that JPEG has work to do."""

import csv
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

import cv2
import numpy as np
import PIL.Image

import editgauge

PORTRAIT = (1024, 768)
QUALITY = 90
_ROOMS = Path(editgauge.__file__).parent / "demo" / "source"


@cache
def _stock(size: tuple[int, int]) -> tuple[list[np.ndarray], np.ndarray]:
    """Return the rooms and a field of grain, each with a margin from which to crop."""
    height, width = (side + side // 4 for side in size)
    rooms = [editgauge.read_image(path) for path in sorted(_ROOMS.iterdir())[:6]]
    grain = np.random.default_rng(0).standard_normal((height, width), np.float32)
    grain = 2 * grain + 12 * cv2.GaussianBlur(grain, (0, 0), 1.5)
    return (
        [cv2.resize(room, (width, height), interpolation=cv2.INTER_CUBIC) for room in rooms],
        np.repeat(grain.astype(np.int8)[..., None], 3, axis=2),
    )


def _crop(image: np.ndarray, size: tuple[int, int], rng: np.random.Generator) -> np.ndarray:
    top, left = (rng.integers(side // 4) for side in size)
    return image[top : top + size[0], left : left + size[1]]


def edit(task: int, size: tuple[int, int], systems: int = 1) -> list[np.ndarray]:
    """Return a photo, a mask, and outputs: the photo with new grain and the region recoloured."""
    rng = np.random.default_rng(task)
    rooms, grain = _stock(size)
    room = _crop(rooms[task % len(rooms)], size, rng)
    mask = np.zeros(size, np.uint8)
    centre, axes = (rng.uniform(*span, 2) * size[::-1] for span in ((0.4, 0.6), (0.2, 0.35)))
    cv2.ellipse(mask, centre.astype(int), axes.astype(int), rng.uniform(0, 180), 0, 360, 255, -1)

    def shot(scene: np.ndarray) -> np.ndarray:
        return cv2.add(scene, _crop(grain, size, rng), dtype=cv2.CV_8U)

    def output() -> np.ndarray:
        recoloured = cv2.transform(room, np.diag(rng.uniform(0.4, 1.1, 3)))
        return shot(cv2.copyTo(recoloured, mask, room.copy()))

    return [shot(room), mask, *(output() for _ in range(systems))]


def write_suite(folder: Path, tasks: int, size: tuple[int, int], systems: int = 1) -> list[Path]:
    """Write JPEG files with two manifests, and return the systems' folders.

    `masked.csv` has a source and a mask per task, and `paired.csv` has that photo as the truth.
    """
    outputs = [folder / f"system-{number}" for number in range(systems)]
    for made in (folder / "photo", folder / "mask", *outputs):
        made.mkdir(parents=True)

    def write(task: int) -> None:
        photo, mask, *results = map(PIL.Image.fromarray, edit(task, size, systems))
        mask.save(folder / "mask" / f"{task}.png", compress_level=1)
        for place, image in zip([folder / "photo", *outputs], [photo, *results], strict=True):
            image.save(place / f"{task}.jpg", quality=QUALITY)

    _stock(size)
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(write, range(tasks)))
    for name, columns in (("masked", ["source", "mask"]), ("paired", ["truth"])):
        rows = ([t, f"photo/{t}.jpg", f"mask/{t}.png"][: 1 + len(columns)] for t in range(tasks))
        with (folder / f"{name}.csv").open("w", newline="") as file:
            csv.writer(file).writerows([["id", *columns], *rows])
    return outputs
