"""Training edits: swatches and procedural textures laid on rendered surfaces."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from editgauge.images.colour import from_linear, to_linear
from editgauge.images.files import read_image
from tools.render.materials import make_texture
from tools.render.retexture import GBuffer, retexture

# A swatch folder's name, the label that it teaches, and how often it is drawn.
CLASSES = {
    "wood": ("wood", 25),
    "marble": ("marble", 7),
    "stone": ("stone", 5),
    "terrazzo": ("stone", 1),
    "concrete": ("concrete", 4),
    "brick": ("brick", 5),
    "tile": ("tile", 13),
    "metal": ("metal", 6),
    "fabric": ("fabric", 10),
    "carpet": ("fabric", 11),
    "leather": ("leather", 3),
    "paint_plaster": ("paint", 10),
}
_PROCEDURAL_SHARE = {"paint": 0.7, "metal": 0.6}
_SURFACES = ("floor", "wall", "sofa", "cabinet", "table")


@dataclass(frozen=True)
class Sample:
    """An edited frame, its label, and the swatch that it shows ("" for a procedural texture)."""

    output: np.ndarray
    mask: np.ndarray
    label: str
    swatch: str


def find_swatches(folder: Path) -> dict[str, list[Path]]:
    """Return the images below `folder`, by the name of the folder that holds them."""
    swatches = defaultdict(list)
    for path in sorted([*folder.rglob("*.png"), *folder.rglob("*.jpg")]):
        swatches[path.parent.name].append(path)
    return swatches


def draw_sample(seed: int, rooms: list[GBuffer], swatches: dict[str, list[Path]]) -> Sample:
    """Texture a random surface, and photograph it with a random camera."""
    rng = np.random.default_rng(seed)
    odds = np.array([weight for _, weight in CLASSES.values()])
    kind = rng.choice(list(CLASSES), p=odds / odds.sum())
    label, files = CLASSES[kind][0], swatches.get(kind, [])
    if files and rng.random() > _PROCEDURAL_SHARE.get(label, 0.15):
        # Large swatches are few, and the only ones with fine grain.
        sizes = np.sqrt([file.stat().st_size for file in files])
        file = files[rng.choice(len(files), p=sizes / sizes.sum())]
        texture, swatch = read_image(file), f"{kind}/{file.name}"
    else:
        texture, swatch = make_texture(label, seed, 256), ""
    room = rooms[rng.integers(len(rooms))]
    surface = rng.choice([name for name in _SURFACES if room.mask(name).mean() > 0.01])
    texture = np.ascontiguousarray(np.rot90(texture, rng.integers(4)))
    metres = float(np.exp(rng.uniform(np.log(0.5), np.log(2.5))))
    edited = retexture(room, surface, texture, metres=metres, shift=tuple(rng.random(2)))
    light = weather(to_linear(edited.image()), label, rng)
    return Sample(photograph(light, rng), room.mask(surface), label, swatch)


def weather(light: np.ndarray, label: str, rng: np.random.Generator) -> np.ndarray:
    """Add what photos have and flat textures lack: folds in cloth, reflections on the rest."""

    def field(down: int, across: int) -> np.ndarray:
        coarse = rng.normal(size=(down, across)).astype(np.float32)
        return cv2.resize(coarse, light.shape[1::-1], interpolation=cv2.INTER_CUBIC)[..., None]

    if rng.random() > 0.3:
        return light
    if label == "fabric":
        folds = np.abs(field(rng.integers(3, 14), rng.integers(8, 30))) ** 0.6
        return light * (0.35 + 0.8 * folds)
    sheen = np.maximum(field(rng.integers(3, 8), rng.integers(6, 24)), 0) ** 2
    return light + sheen * rng.uniform(0.02, 0.15) * (0.3 if label == "paint" else 1)


def photograph(
    light: np.ndarray,
    rng: np.random.Generator,
    exposures: tuple[float, float] = (-1.2, 0.3),
    cast: float = 0.07,
) -> np.ndarray:
    """Vary exposure, white balance, focus, grain and compression."""
    light = light * np.exp(rng.uniform(*exposures) + rng.normal(0, cast, 3)).astype(np.float32)
    light = cv2.GaussianBlur(light, (0, 0), rng.uniform(0.1, 0.7))
    grain = rng.choice([0, 0.04, 0.1, 0.2]) * rng.random()
    light *= 1 + grain * rng.normal(size=(*light.shape[:2], 1))
    quality = [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(75, 99))]
    encoded = cv2.imencode(".jpg", from_linear(light)[..., ::-1], quality)[1]
    return cv2.imdecode(encoded, cv2.IMREAD_COLOR)[..., ::-1]
