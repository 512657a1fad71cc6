"""Bringing an image's colours to sRGB, however its file says what they mean."""

import io
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import cv2
import numpy as np
import PIL.Image
from PIL import ImageCms

from editgauge.core.types import Floats

Chromaticities = tuple[float, ...]
"""The x and y of white, red, green and blue."""

_D65 = (0.3127, 0.3290)
_SRGB = (*_D65, 0.64, 0.33, 0.30, 0.60, 0.15, 0.06)
# By their codes in ITU-T H.273: Rec. 2020, DCI-P3 and Display P3.
_PRIMARIES = {
    9: (*_D65, 0.708, 0.292, 0.170, 0.797, 0.131, 0.046),
    11: (0.314, 0.351, 0.680, 0.320, 0.265, 0.690, 0.150, 0.060),
    12: (*_D65, 0.680, 0.320, 0.265, 0.690, 0.150, 0.060),
}
_EXPONENTS = {4: 2.2, 5: 2.8, 8: 1.0, 17: 2.6}
_HDR_CURVES = (16, 18)
_BRADFORD = np.array(
    [[0.8951, 0.2664, -0.1614], [-0.7502, 1.7135, 0.0367], [0.0389, -0.0685, 1.0296]]
)
_BAND = 256  # Rows at a time, so that a large photo is never whole in floating point.


class HighDynamicRange(Exception):
    """The colours have no one rendering in sRGB."""


@dataclass(frozen=True)
class _Space:
    """A colour space that a file declares without a profile. No exponent means sRGB's curve."""

    primaries: Chromaticities = _SRGB
    exponent: float | None = None


def to_srgb(image: PIL.Image.Image, info: Mapping[Any, Any], header: bytes) -> PIL.Image.Image:
    """Return an opaque 8-bit image as sRGB.

    Args:
        image: The decoded colours.
        info: What Pillow found in the file.
        header: The file's start, for the colour codes that Pillow does not report.

    Raises:
        HighDynamicRange: The file declares the PQ or HLG curve.
    """
    if image.mode not in ("RGB", "L", "CMYK"):
        image = image.convert("L" if image.mode == "1" else "RGB")
    profile = info.get("icc_profile")
    if isinstance(profile, bytes) and (transform := _icc_transform(profile, image.mode)):
        return transform.apply(image)
    image = image if image.mode == "RGB" else image.convert("RGB")
    space = _Space() if profile else _coded_space(header) or _png_space(info)
    return image if space == _Space() else _converted(image, space)


@lru_cache(maxsize=16)
def _icc_transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """Return the transform from a profile to sRGB, or None where there is nothing to do."""
    # The default intent stretches a press's black to the screen's, which darkens every shadow.
    intent = ImageCms.Intent.RELATIVE_COLORIMETRIC if mode == "CMYK" else ImageCms.Intent.PERCEPTUAL
    try:
        transform = ImageCms.buildTransform(
            io.BytesIO(profile), ImageCms.createProfile("sRGB"), mode, "RGB", intent
        )
    except ImageCms.PyCMSError:
        return None  # Browsers, too, ignore a profile that is damaged or for another mode.
    # sRGB has many profiles, which differ by rounding. Tagging a file must not move its pixels.
    probe = PIL.Image.frombytes(mode, (32, 32), np.random.default_rng(0).bytes(32 * 32 * 4))
    moved = np.asarray(transform.apply(probe), np.int16) - np.asarray(probe.convert("RGB"))
    return transform if np.abs(moved).max() > 1 else None


def _coded_space(header: bytes) -> _Space | None:
    """Read PNG's `cICP` chunk, or the first `colr` box of AVIF and HEIC."""
    if header.startswith(b"\x89PNG"):
        codes = header.partition(b"IDAT")[0].partition(b"\0\0\0\4cICP")[2][:2]
    elif header[4:8] == b"ftyp":
        codes = header.partition(b"colrnclx")[2][1:4:2]
    else:
        return None
    if len(codes) < 2:
        return None
    if codes[1] in _HDR_CURVES:
        raise HighDynamicRange
    return _Space(_PRIMARIES.get(codes[0], _SRGB), _EXPONENTS.get(codes[1]))


def _png_space(info: Mapping[Any, Any]) -> _Space:
    """Read PNG's `gAMA` and `cHRM` chunks."""
    if "srgb" in info or not (gamma := info.get("gamma")):
        return _Space()
    primaries = tuple(info.get("chromaticity", ()))
    if not _spans_colours(primaries) or np.allclose(primaries, _SRGB, atol=0.005):
        primaries = _SRGB
    # Many programs write these two chunks to say "sRGB". That must not move the pixels.
    is_srgb = primaries == _SRGB and abs(2.2 * gamma - 1) <= 0.05
    return _Space() if is_srgb else _Space(primaries, 1 / gamma)


def _spans_colours(primaries: Chromaticities) -> bool:
    if len(primaries) != len(_SRGB) or not all(0 < value < 1 for value in primaries):
        return False
    return bool(abs(np.linalg.det(_xyz(primaries)[:, 1:])) > 1e-3)


def _converted(image: PIL.Image.Image, space: _Space) -> PIL.Image.Image:
    levels = np.arange(256) / 255
    curve = np.where(levels <= 0.04045, levels / 12.92, ((levels + 0.055) / 1.055) ** 2.4)
    linear = (levels**space.exponent if space.exponent else curve).astype(np.float32)
    thresholds = ((curve[1:] + curve[:-1]) / 2).astype(np.float32)
    matrix = np.linalg.solve(_to_cones(_SRGB), _to_cones(space.primaries))
    pixels = np.array(image)
    for top in range(0, len(pixels), _BAND):
        band = pixels[top : top + _BAND]
        band[:] = np.searchsorted(thresholds, cv2.transform(linear[band], matrix))
    return PIL.Image.fromarray(pixels)


def _xyz(primaries: Chromaticities) -> Floats:
    """Return a column for each of white, red, green and blue, at a luminance of 1."""
    x, y = np.reshape(primaries, (4, 2)).T
    return np.asarray(np.array([x, y, 1 - x - y]) / y)


def _to_cones(primaries: Chromaticities) -> Floats:
    """Return the matrix from linear RGB to cone responses, relative to the space's own white."""
    cones = _BRADFORD @ _xyz(primaries)
    white, colours = cones[:, 0], cones[:, 1:]
    return np.asarray(colours * np.linalg.solve(colours, white) / white[:, None])
