"""Conversions from sRGB, and histograms of the result."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from editgauge.core.types import Floats, Image, Mask

_LEVELS = np.arange(256) / 255
_LINEAR = np.where(_LEVELS <= 0.04045, _LEVELS / 12.92, ((_LEVELS + 0.055) / 1.055) ** 2.4).astype(
    np.float32
)
_LUMINANCE = np.array([[0.2126, 0.7152, 0.0722]], np.float32)

LUMINANCE_SHARES = _LUMINANCE.T * _LINEAR
"""What each level of red, of green and of blue adds to a pixel's luminance."""


def to_linear(image: Image) -> Floats:
    """Return linear light, 0 to 1."""
    return np.asarray(cv2.LUT(image, _LINEAR), np.float32)


def from_linear(linear: Floats) -> Image:
    """Return the sRGB image of linear light, clipped to 0 to 1."""
    linear = np.clip(linear, 0, 1)
    encoded = np.where(linear <= 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)
    return np.asarray(np.rint(255 * encoded), np.uint8)


def luminance(linear: Floats) -> Floats:
    """Return the H×W luminance of linear RGB."""
    return np.asarray(cv2.transform(linear, _LUMINANCE), np.float32)


def to_lab(image: Image) -> Floats:
    """Return CIELAB, where a distance of about 2 is just noticeable."""
    return np.asarray(cv2.cvtColor(image.astype(np.float32) / 255, cv2.COLOR_RGB2Lab), np.float32)


@dataclass(frozen=True)
class ColourBins:
    """A grid over CIELAB. A colour beyond it falls in the nearest bin."""

    start: tuple[int, int, int]
    width: tuple[int, int, int]
    shape: tuple[int, int, int]

    def index(self, lab: Floats) -> NDArray[np.intp]:
        """Return each pixel's place in the flattened grid."""
        cells = [
            ((lab[..., axis].astype(np.float64) - start) / width).astype(np.intp)
            for axis, (start, width) in enumerate(zip(self.start, self.width, strict=True))
        ]
        return np.asarray(np.ravel_multi_index(cells, self.shape, mode="clip"))

    def count(self, index: NDArray[np.intp], weights: Floats | Mask) -> Floats:
        """Return the grid, with the sum of the pixels' weights in each bin."""
        sums = np.bincount(index.ravel(), weights.ravel(), np.prod(self.shape))
        return np.asarray(sums, np.float64).reshape(self.shape)


def lengths(differences: Floats) -> Floats:
    """Return the norm over the channels. `np.linalg.norm` is slow along so short an axis."""
    return np.asarray(np.sqrt(np.einsum("...c,...c->...", differences, differences)))
