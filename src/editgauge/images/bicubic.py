"""Antialiased bicubic resampling, equal to Pillow 13's to the bit.

Pillow's releases differ in which axis they take first, and so in their rounding. Doing the
arithmetic here keeps scores from moving with it, and is 2.2 to 3.6 times as fast on a 768×1024
photo: Pillow would add 7 ms or more for each size, where all of SSIM takes 4.
"""

from functools import lru_cache

import cv2
import numpy as np
from numpy.typing import NDArray

from editgauge.core.types import Image
from editgauge.images.compiling import Rows, as_rows, compiled

Span = tuple[float, float]

_FRACTION_BITS = 22


def resample(image: Image, height: int, width: int, rows: Span, columns: Span) -> Image:
    """Return the part of an image that lies between `rows` and `columns`, at that size."""
    assert image.dtype == np.uint8, "the kernel would read any other type as bytes"
    if len(image) - height > max(0, 2 * (image.shape[1] - width)):
        return _across(_down(image, height, rows), width, columns)
    return _down(_across(image, width, columns), height, rows)


def _across(image: Image, width: int, span: Span) -> Image:
    # Whole rows are what vector instructions can mix.
    turned = _down(np.asarray(cv2.transpose(image), np.uint8), width, span)
    return np.asarray(cv2.transpose(turned), np.uint8)


def _down(image: Image, height: int, span: Span) -> Image:
    mixed = np.empty((height, *image.shape[1:]), np.uint8)
    _mix_rows(as_rows(image), *_taps(len(image), height, span), mixed.reshape(height, -1))
    return mixed


@lru_cache(maxsize=64)
def _taps(before: int, after: int, span: Span) -> tuple[NDArray[np.intp], NDArray[np.int32]]:
    """Return the first row that each new row draws on, and its weights in fixed point."""
    start, stop = np.array(span, np.float32)
    step = float(stop - start) / after
    stretch = max(step, 1.0)
    centres = float(start) + (np.arange(after) + 0.5) * step
    first = (centres - 2 * stretch + 0.5).astype(np.intp).clip(0)
    ends = (centres + 2 * stretch + 0.5).astype(np.intp).clip(0, before)
    rows = first[:, None] + np.arange((ends - first).max())
    x = np.abs((rows - centres[:, None] + 0.5) * (1 / stretch))
    # Keys' cubic, with a = −0.5.
    weights = np.where(x < 1, (1.5 * x - 2.5) * x * x + 1, (((x - 5) * x + 8) * x - 4) * -0.5)
    weights *= (x < 2) & (rows < ends[:, None])
    weights *= 2**_FRACTION_BITS / weights.sum(axis=1, keepdims=True)
    return first, (weights + np.copysign(0.5, weights)).astype(np.int32)


@compiled
def _mix_rows(rows: Rows, first: NDArray[np.intp], weights: NDArray[np.int32], out: Rows) -> None:
    sums = np.empty(rows.shape[1], np.int32)
    for y in range(len(out)):
        for x in range(len(sums)):
            sums[x] = 1 << (_FRACTION_BITS - 1)
        for tap in range(min(weights.shape[1], len(rows) - first[y])):
            row, weight = rows[first[y] + tap], weights[y, tap]
            for x in range(len(sums)):
                sums[x] += np.multiply(np.int32(row[x]), weight)
        mixed = out[y]
        for x in range(len(sums)):
            level = np.right_shift(sums[x], np.int32(_FRACTION_BITS))
            mixed[x] = np.minimum(np.maximum(level, np.int32(0)), np.int32(255))
