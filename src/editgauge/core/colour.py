"""Conversions from sRGB."""

import cv2
import numpy as np

from editgauge.core.types import Floats, Image

_LEVELS = np.arange(256) / 255
_LINEAR = np.where(_LEVELS <= 0.04045, _LEVELS / 12.92, ((_LEVELS + 0.055) / 1.055) ** 2.4).astype(
    np.float32
)
_LUMINANCE = np.array([[0.2126, 0.7152, 0.0722]], np.float32)
_BAND_PIXELS = 100_000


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


def image_luminance(image: Image) -> Floats:
    """Return `luminance(to_linear(image))`, a few rows at a time so that they stay in cache."""
    light = np.empty(image.shape[:2], np.float32)
    step = max(1, _BAND_PIXELS // image.shape[1])
    for top in range(0, len(image), step):
        cv2.transform(to_linear(image[top : top + step]), _LUMINANCE, light[top : top + step])
    return light


def to_lab(image: Image) -> Floats:
    """Return CIELAB, where a distance of about 2 is just noticeable."""
    return np.asarray(cv2.cvtColor(image.astype(np.float32) / 255, cv2.COLOR_RGB2Lab), np.float32)
