"""Compiled loops for SSIM and PSNR. Sums are exact integers; each pixel is read once."""

import numba
import numpy as np
from numpy.typing import NDArray

WINDOW = 7
C1 = (0.01 * 255) ** 2
C2 = (0.03 * 255) ** 2

Rows = NDArray[np.uint8]


@numba.njit(cache=True, nogil=True, fastmath={"reassoc"}, error_model="numpy")
def uniform_ssim_sum(a: Rows, b: Rows, chosen: Rows) -> float:
    """Sum SSIM over the chosen 7×7 windows and the three channels.

    Args:
        a: H×3W, channels interleaved.
        b: The same shape.
        chosen: (H−6)×3(W−6), 1 for a window that counts.
    """
    height, length = a.shape
    windows = length - 3 * (WINDOW - 1)
    # Running sums down each column: a, b, a² + b², (a − b)².
    sum_a = np.zeros(length, np.int32)
    sum_b = np.zeros(length, np.int32)
    energy = np.zeros(length, np.int32)
    error = np.zeros(length, np.int32)
    n = WINDOW * WINDOW
    c1, c2 = C1 * n * n, C2 * n * (n - 1)
    total = 0.0
    for y in range(height):
        _accumulate(a[y], b[y], np.int32(1), sum_a, sum_b, energy, error)
        if y < WINDOW - 1:
            continue
        top = y - WINDOW + 1
        counts = chosen[top]
        for x in range(windows):
            sa, sb = _across(sum_a, x), _across(sum_b, x)
            brightness = sa * sa + sb * sb
            gap = (sa - sb) * (sa - sb)
            variance = n * _across(energy, x) - brightness + c2
            difference = n * _across(error, x) - gap
            # Written as 1 − loss, so that equal windows give exactly 1.
            scale = (brightness + c1) * variance
            loss = (gap * variance + (brightness + c1 - gap) * difference) / scale
            total += counts[x] * (1.0 - loss)
        _accumulate(a[top], b[top], np.int32(-1), sum_a, sum_b, energy, error)
    return total


@numba.njit(cache=True, nogil=True)
def squared_error_sum(a: Rows, b: Rows, chosen: Rows) -> int:
    """Sum (a − b)² over the chosen values. All three have one shape."""
    total = 0
    for y in range(a.shape[0]):
        row_a, row_b, counts = a[y], b[y], chosen[y]
        for x in range(a.shape[1]):
            difference = np.int32(row_a[x]) - np.int32(row_b[x])
            total += int(np.int32(counts[x] * difference * difference))
    return total


@numba.njit(inline="always")
def _accumulate(
    a: Rows,
    b: Rows,
    sign: np.int32,
    sum_a: NDArray[np.int32],
    sum_b: NDArray[np.int32],
    energy: NDArray[np.int32],
    error: NDArray[np.int32],
) -> None:
    for x in range(a.shape[0]):
        p, q = np.int32(a[x]), np.int32(b[x])
        sum_a[x] += sign * p
        sum_b[x] += sign * q
        energy[x] += sign * (p * p + q * q)
        error[x] += sign * (p - q) * (p - q)


@numba.njit(inline="always")
def _across(sums: NDArray[np.int32], x: int) -> float:
    near = sums[x] + sums[x + 3] + sums[x + 6] + sums[x + 9]
    return float(np.int32(near + sums[x + 12] + sums[x + 15] + sums[x + 18]))
