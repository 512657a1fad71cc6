"""The scikit-image loop that a user would write. It gives SSIM and PSNR, and nothing else."""

import numpy as np
from scipy import ndimage
from skimage.io import imread
from skimage.metrics import peak_signal_noise_ratio, structural_similarity

_BAND = 7


def whole_windows(mask: np.ndarray) -> np.ndarray:
    """Return the centres of the 7×7 windows that lie wholly inside a mask."""
    return ndimage.minimum_filter(mask, 7, mode="constant")


def scikit_ssim(a: np.ndarray, b: np.ndarray, windows: np.ndarray | None) -> float:
    if windows is None:
        return structural_similarity(a, b, channel_axis=-1)
    return structural_similarity(a, b, channel_axis=-1, full=True)[1][windows].mean()


def score_pair(photo, output, mask=None) -> tuple[float, float]:
    """Return the SSIM and PSNR of two files: whole, or outside a mask and the band around it."""
    a, b = imread(photo), imread(output)
    if mask is None:
        return scikit_ssim(a, b, None), peak_signal_noise_ratio(a, b)
    outside = ndimage.distance_transform_edt(imread(mask) == 0) > _BAND
    psnr = peak_signal_noise_ratio(a[outside], b[outside])
    return scikit_ssim(a, b, whole_windows(outside)), psnr
