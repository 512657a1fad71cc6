"""What a surface is covered with: a plain colour, a procedural texture or a swatch."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.random import Generator
from PIL import Image, ImageOps

from tools.render.materials import make_texture
from tools.render.retexture import MIN_ALBEDO, to_linear

# Somewhat larger than life, so that weave and grain survive in a small frame.
_REPEAT_METRES = {"wood": 1.3, "marble": 1.5, "concrete": 1.8, "stone": 1.4, "tile": 1.3}


@dataclass(frozen=True)
class Finish:
    """A texture, how often it repeats, and the label that sets its gloss."""

    label: str
    texture: np.ndarray
    metres: float = 1.0
    shift: tuple[float, float] = (0.0, 0.0)

    def mean_albedo(self) -> np.ndarray:
        """Return the average linear colour."""
        return to_linear(self.texture[::3, ::3]).mean((0, 1)).clip(MIN_ALBEDO)


def plain(colour: str, label: str = "paint") -> Finish:
    """Return a finish of one hexadecimal colour."""
    return Finish(label, np.frombuffer(bytes.fromhex(colour), np.uint8).reshape(1, 1, 3))


def draw_finish(label: str, rng: Generator, swatches: Path | None = None) -> Finish:
    """Draw a variant of a material: from `swatches/<label>/` if it has any, else procedural."""
    files = sorted((swatches / label).glob("*")) if swatches else []
    files = [file for file in files if file.suffix.lower() in {".jpg", ".jpeg", ".png"}]
    pick = int(rng.integers(2**31))
    if files:
        with Image.open(files[pick % len(files)]) as image:
            texture = np.asarray(ImageOps.fit(image.convert("RGB"), (512, 512)))
    else:
        texture = make_texture(label, pick)
    return Finish(label, texture, _REPEAT_METRES.get(label, 1.0))
