"""SSIM and PSNR of two images, whole or within a region."""

import math

import cv2
import numpy as np

from editgauge.core.errors import InputError
from editgauge.core.types import Floats, Image, Mask

PSNR_CAP = 100.0
"""The PSNR of equal images, in dB, so that one perfect output does not make a mean infinite."""

_GAUSSIAN_WINDOW, _GAUSSIAN_SIGMA = 11, 1.5


def ssim(a: Image, b: Image, mask: Mask | None = None, *, gaussian: bool = False) -> float:
    """Return the structural similarity (Wang et al., 2004): −1 to 1, higher is more alike.

    The default equals scikit-image's `structural_similarity(a, b, channel_axis=-1)`: uniform 7×7
    windows, sample covariance, the mean over channels. It cannot tell a good edit from a bad one
    when neither matches the other image pixel for pixel.

    Args:
        a: RGB `uint8`, H×W×3.
        b: The same size.
        mask: The pixels to compare. Only windows that lie wholly inside it count, so nothing
            beyond it can move the score.
        gaussian: Use the paper's 11×11 Gaussian window (σ = 1.5) and population covariance.

    Returns:
        The mean over those windows, or NaN if there is none.
    """
    from editgauge.metrics.standard import kernels

    _check(a, b, mask)
    window = _GAUSSIAN_WINDOW if gaussian else kernels.WINDOW
    if min(a.shape[:2]) < window:
        return math.nan
    margin = window // 2
    inner = np.s_[margin:-margin, margin:-margin]
    whole = None
    if mask is not None:
        square = np.ones((window, window), np.uint8)
        whole = cv2.erode(mask.view(np.uint8), square)[inner] > 0
        if not whole.any():
            return math.nan
    if a is b:
        return 1.0
    if gaussian:
        similarity = _gaussian_map(a, b, kernels.C1, kernels.C2)[inner]
        return float((similarity if whole is None else similarity[whole]).mean())
    return 1 - kernels.channel_mean(kernels.uniform_ssim_loss, a, b, whole, a[inner].shape)


def psnr(a: Image, b: Image, mask: Mask | None = None) -> float:
    """Return the peak signal-to-noise ratio in dB, 0 to 100; higher is more alike.

    The error is averaged over the pixels in `mask` alone, so the region's size does not matter.

    Args:
        a: RGB `uint8`, H×W×3.
        b: The same size.
        mask: The pixels to compare.

    Returns:
        10·log10(255² / mean squared error), capped at 100; NaN for an empty mask.
    """
    from editgauge.metrics.standard import kernels

    _check(a, b, mask)
    if not a.size or (mask is not None and not mask.any()):
        return math.nan
    error = 0 if a is b else kernels.channel_mean(kernels.squared_error_sum, a, b, mask, a.shape)
    return min(PSNR_CAP, 10 * math.log10(255**2 / error)) if error else PSNR_CAP


def _check(a: Image, b: Image, mask: Mask | None) -> None:
    for name, image in (("a", a), ("b", b)):
        if not isinstance(image, np.ndarray) or image.dtype != np.uint8 or image.shape[2:] != (3,):
            raise InputError(
                f"{name}: expected an H×W×3 uint8 array but got {_describe(image)}. The range is "
                "never guessed: convert it, or read the file with editgauge.read_image."
            )
    if a.shape != b.shape:
        raise InputError(f"b: its shape is {b.shape} but a's is {a.shape}. Resize one of them.")
    if mask is not None and (
        not isinstance(mask, np.ndarray) or mask.dtype != np.bool_ or mask.shape != a.shape[:2]
    ):
        raise InputError(
            f"mask: expected a bool array of shape {a.shape[:2]} but got {_describe(mask)}. "
            "Threshold it, or read the file with editgauge.read_mask."
        )


def _describe(value: object) -> str:
    if isinstance(value, np.ndarray):
        return f"{value.dtype} of shape {value.shape}"
    return type(value).__name__


def _gaussian_map(a: Image, b: Image, c1: float, c2: float) -> Floats:
    def mean(values: Floats) -> Floats:
        size = (_GAUSSIAN_WINDOW, _GAUSSIAN_WINDOW)
        return np.asarray(cv2.GaussianBlur(values, size, _GAUSSIAN_SIGMA), np.float64)

    x, y = a.astype(np.float64), b.astype(np.float64)
    mean_x, mean_y = mean(x), mean(y)
    product, squares = mean_x * mean_y, mean_x**2 + mean_y**2
    covariance, variances = mean(x * y) - product, mean(x * x + y * y) - squares
    return (2 * product + c1) * (2 * covariance + c2) / ((squares + c1) * (variances + c2))
