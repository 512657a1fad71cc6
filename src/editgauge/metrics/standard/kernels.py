"""Compiled loops for SSIM, PSNR and luminance. Sums over windows are exact integers."""

import math
from collections.abc import Callable

import cv2
import numpy as np
from numpy.typing import NDArray

from editgauge.core.types import Floats, Image, Mask
from editgauge.images.colour import LUMINANCE_SHARES
from editgauge.images.compiling import Rows, as_rows, compiled, inlined

WINDOW = 7
C1 = (0.01 * 255) ** 2
C2 = (0.03 * 255) ** 2

_Sums = NDArray[np.int32]

_N = WINDOW * WINDOW


def channel_mean(
    total: Callable[[Rows, Rows, Rows], float],
    a: Image,
    b: Image,
    mask: Mask | None,
    shape: tuple[int, ...],
) -> float:
    """Return the mean of what a kernel sums: over a mask, or else over all of a map's `shape`."""
    chosen: Rows
    if mask is None:
        chosen, count = np.ones((1, *shape[1:]), np.uint8), math.prod(shape)
    else:
        chosen = np.asarray(cv2.cvtColor(mask.astype(np.uint8), cv2.COLOR_GRAY2RGB), np.uint8)
        count = 3 * int(np.count_nonzero(mask))
    return total(as_rows(a), as_rows(b), as_rows(chosen)) / count


@compiled
def uniform_ssim_loss(a: Rows, b: Rows, chosen: Rows) -> float:
    """Sum 1 − SSIM over the chosen 7×7 windows and the three channels.

    Args:
        a: H×3W, channels interleaved.
        b: The same shape.
        chosen: (H−6)×3(W−6), 1 for a window that counts. A single row stands for every row.
    """
    height, length = a.shape
    # Running sums down each column: a and b in 16 bits each, a² + b², and (a − b)².
    levels = np.zeros(length, np.int32)
    energy = np.zeros(length, np.int32)
    error = np.zeros(length, np.int32)
    losses = np.zeros(chosen.shape[1], np.float32)
    nothing = np.zeros(length, np.uint8)
    total = 0.0
    for y in range(height):
        if y < WINDOW:
            _slide(a[y], b[y], nothing, nothing, levels, energy, error)
        else:
            _slide(a[y], b[y], a[y - WINDOW], b[y - WINDOW], levels, energy, error)
        if y < WINDOW - 1:
            continue
        counts = chosen[(y - WINDOW + 1) % len(chosen)]
        for x in range(len(losses)):
            losses[x] = np.float32(counts[x]) * _loss(levels, energy, error, x)
        for x in range(len(losses)):
            total += float(losses[x])
    return total


@compiled
def squared_error_sum(a: Rows, b: Rows, chosen: Rows) -> int:
    """Sum (a − b)² over the chosen values. A single row of `chosen` stands for every row."""
    total = 0
    for y in range(a.shape[0]):
        row_a, row_b, counts = a[y], b[y], chosen[y % len(chosen)]
        for x in range(a.shape[1]):
            difference = np.int32(row_a[x]) - np.int32(row_b[x])
            total += int(np.int32(counts[x] * difference * difference))
    return total


def image_luminance(image: Image) -> Floats:
    """Return `luminance(to_linear(image))` in one pass."""
    light = np.empty(image.shape[:2], np.float32)
    _look_up_and_add(as_rows(image), LUMINANCE_SHARES, light)
    return light


@compiled
def _look_up_and_add(image: Rows, tables: NDArray[np.float32], out: NDArray[np.float32]) -> None:
    """Give each pixel of `out` the sum of its three channels' entries, each in its own table."""
    red, green, blue = tables[0], tables[1], tables[2]
    for y in range(len(out)):
        row, sums = image[y], out[y]
        for x in range(len(sums)):
            sums[x] = red[row[3 * x]] + green[row[3 * x + 1]] + blue[row[3 * x + 2]]


@inlined
def _slide(
    a: Rows, b: Rows, old_a: Rows, old_b: Rows, levels: _Sums, energy: _Sums, error: _Sums
) -> None:
    """Add a row to the running sums and take an old one out, by p² − P² = (p − P)(p + P)."""
    for x in range(len(a)):
        p, q, old_p, old_q = np.int32(a[x]), np.int32(b[x]), np.int32(old_a[x]), np.int32(old_b[x])
        rise_a, rise_b = np.subtract(p, old_p), np.subtract(q, old_q)
        sum_a, sum_b = np.add(p, old_p), np.add(q, old_q)
        levels[x] += np.add(rise_a, np.left_shift(rise_b, np.int32(16)))
        energy[x] += np.add(np.multiply(rise_a, sum_a), np.multiply(rise_b, sum_b))
        error[x] += np.multiply(np.subtract(rise_a, rise_b), np.subtract(sum_a, sum_b))


@inlined
def _loss(levels: _Sums, energy: _Sums, error: _Sums, x: int) -> np.float32:
    """Return 1 − SSIM, exactly 0 for equal windows. Whatever cancels does so in integers."""
    both = _across(levels, x)
    sum_a, sum_b = np.int32(both & 0xFFFF), np.int32(both >> 16)
    squares = np.int32(sum_a * sum_a + sum_b * sum_b)
    gap = np.int32((sum_a - sum_b) * (sum_a - sum_b))
    spread = np.float32(np.int32(_N * _across(energy, x) - squares))
    difference = np.float32(np.int32(_N * _across(error, x) - gap))
    c1, c2 = np.float32(C1 * _N * _N), np.float32(C2 * _N * (_N - 1))
    variance, brightness = spread + c2, np.float32(squares) + c1
    likeness = np.float32(np.int32(squares - gap)) + c1
    return (np.float32(gap) * variance + likeness * difference) / (brightness * variance)


@inlined
def _across(sums: _Sums, x: int) -> np.int32:
    near = sums[x] + sums[x + 3] + sums[x + 6] + sums[x + 9]
    return np.int32(near + sums[x + 12] + sums[x + 15] + sums[x + 18])
