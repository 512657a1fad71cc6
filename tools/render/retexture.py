"""Change a rendered surface's texture in 2D, keeping the light that fell on it."""

from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np

# Keeps radiance / albedo finite on black texels.
MIN_ALBEDO = 0.003
_MIP_LEVELS = 6


@dataclass(frozen=True)
class GBuffer:
    """What a camera sees of one room, per pixel."""

    radiance: np.ndarray  # (H, W, 3) linear RGB, already exposed
    albedo: np.ndarray  # (H, W, 3) linear RGB
    uv: np.ndarray  # (H, W, 2) metres along the surface
    depth: np.ndarray  # (H, W) metres along the optical axis
    surface: np.ndarray  # (H, W) index into `surface_names`
    surface_names: tuple[str, ...]

    def mask(self, name: str) -> np.ndarray:
        """Return the pixels that show a surface; none if the room lacks it."""
        return np.array([known == name for known in self.surface_names])[self.surface]

    def image(self) -> np.ndarray:
        """Return the frame as RGB `uint8`."""
        return develop(self.radiance)

    def save(self, path: Path) -> None:
        """Write one array per field to an `.npz` file."""
        np.savez(path, **vars(self))

    @classmethod
    def load(cls, path: Path) -> "GBuffer":
        """Read a file written by `save`."""
        with np.load(path) as file:
            return cls(**{**file, "surface_names": tuple(file["surface_names"].tolist())})


def retexture(
    buffer: GBuffer,
    surface: str,
    texture: np.ndarray,
    *,
    metres: float = 1.0,
    shift: tuple[float, float] = (0.0, 0.0),
) -> GBuffer:
    """Lay a `uint8` texture on a surface, repeating every `metres` and moved by `shift` repeats.

    Gloss and bounced light stay those of the old material.
    """
    mask = buffer.mask(surface)
    albedo, radiance = buffer.albedo.copy(), buffer.radiance.copy()
    albedo[mask] = sample(
        texture, buffer.uv[mask] / metres + shift, footprint(buffer.uv)[mask] / metres
    )
    radiance[mask] *= albedo[mask] / buffer.albedo[mask]
    return replace(buffer, radiance=radiance, albedo=albedo)


def footprint(uv: np.ndarray) -> np.ndarray:
    """Return the width, in metres of surface, that each pixel covers."""
    down, across = np.gradient(uv, axis=(0, 1))
    area = np.abs(down[..., 0] * across[..., 1] - down[..., 1] * across[..., 0])
    # The median drops the spikes where one surface meets another.
    return cv2.medianBlur(np.sqrt(area), 5)


def sample(texture: np.ndarray, uv: np.ndarray, width: np.ndarray) -> np.ndarray:
    """Look up linear colours at (N, 2) points, blurred to each one's `width` to avoid moiré."""
    mipmap = to_linear(texture)
    level = np.log2(np.maximum(width * len(texture), 1)).clip(max=_MIP_LEVELS - 1)
    colours = np.zeros((len(uv), 3), np.float32)
    for index in range(_MIP_LEVELS):
        weight = 1 - np.abs(level - index)
        used = weight > 0
        rows, columns = mipmap.shape[:2]
        y, x = (np.floor(uv[used, ::-1] * (-rows, columns)).astype(int) % (rows, columns)).T
        colours[used] += weight[used, None] * mipmap[y, x]
        half = (max(columns // 2, 1), max(rows // 2, 1))
        mipmap = cv2.resize(mipmap, half, interpolation=cv2.INTER_AREA)
    return colours.clip(MIN_ALBEDO)


def to_linear(image: np.ndarray) -> np.ndarray:
    """Decode sRGB `uint8` to linear light."""
    value = np.arange(256, dtype=np.float32) / 255
    return np.where(value < 0.04045, value / 12.92, ((value + 0.055) / 1.055) ** 2.4)[image]


def develop(radiance: np.ndarray) -> np.ndarray:
    """Encode linear light as sRGB `uint8`, rolling highlights off as a camera does."""
    knee = 0.6
    shoulder = knee + (1 - knee) * np.tanh((radiance - knee) / (1 - knee))
    value = np.where(radiance < knee, radiance, shoulder).clip(0, 1)
    encoded = np.where(value < 0.0031308, value * 12.92, 1.055 * value ** (1 / 2.4) - 0.055)
    return np.rint(encoded * 255).astype(np.uint8)
