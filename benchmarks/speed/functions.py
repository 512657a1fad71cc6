"""SSIM and the Fréchet distance, each beside its peers, which may use every core."""

from argparse import Namespace
from functools import partial

import numpy as np
import scipy.linalg
import torch
from torchmetrics.functional.image import structural_similarity_index_measure
from torchmetrics.image.fid import _compute_fid

import editgauge
from benchmarks.speed.photos import PORTRAIT, edit
from benchmarks.speed.plain import scikit_ssim, whole_windows
from benchmarks.speed.verdicts import agree, at_least, say, timed


def torch_ssim(a: torch.Tensor, b: torch.Tensor, windows: np.ndarray | None) -> float:
    _, similarity = structural_similarity_index_measure(
        a,
        b,
        gaussian_kernel=False,
        kernel_size=7,
        data_range=255.0,
        k2=0.03 * (48 / 49) ** 0.5,  # Makes its population covariance act as a sample's.
        return_full_image=True,
    )
    inner = similarity[0, :, 3:-3, 3:-3]
    return float((inner if windows is None else inner[:, windows[3:-3, 3:-3]]).mean())


def ssim(options: Namespace) -> None:
    """SSIM of one 768×1024 RGB pair."""
    a, region, b = edit(0, PORTRAIT)
    x, y = (torch.from_numpy(image).permute(2, 0, 1)[None].float() for image in (a, b))
    for name, mask in (("whole", None), ("masked", region == 0)):
        # Only editgauge is timed with finding the windows, and with its input in bytes.
        windows = None if mask is None else whole_windows(mask)
        value, ours = timed(partial(editgauge.metrics.ssim, a, b, mask), 50)
        expected, scikit = timed(partial(scikit_ssim, a, b, windows), 5)
        _, torchmetrics = timed(partial(torch_ssim, x, y, windows), 5)
        say(
            f"{name}: editgauge {1e3 * ours:.2f} ms, scikit-image {1e3 * scikit:.0f} ms, "
            f"torchmetrics in float32 {1e3 * torchmetrics:.0f} ms"
        )
        agree("scikit-image", abs(value - expected))
        agree("torchmetrics in float64", abs(value - torch_ssim(x.double(), y.double(), windows)))
        at_least(f"{name}, beside the faster", min(scikit, torchmetrics) / ours, 30)


def sqrtm_frechet(x: np.ndarray, y: np.ndarray) -> float:
    """The form that pytorch-fid uses."""
    shift = x.mean(axis=0) - y.mean(axis=0)
    first, second = np.cov(x, rowvar=False), np.cov(y, rowvar=False)
    root = scipy.linalg.sqrtm(first @ second).real
    return shift @ shift + np.trace(first) + np.trace(second) - 2 * np.trace(root)


def torch_frechet(x: np.ndarray, y: np.ndarray) -> float:
    first, second = torch.from_numpy(x), torch.from_numpy(y)
    return float(_compute_fid(first.mean(0), first.T.cov(), second.mean(0), second.T.cov()))


def frechet(options: Namespace) -> None:
    """The Fréchet distance from features, n = 500, d = 2,048."""
    rng = np.random.default_rng(0)
    mixing = rng.standard_normal((256, 2048)) / 16
    # Correlated and never negative, as a network's pooled features are.
    x, y = (np.maximum(rng.standard_normal((500, 256)) @ mixing + lift, 0) for lift in (0, 0.3))
    value, ours = timed(partial(editgauge.stats.frechet_distance, x, y), 9)
    say(f"editgauge {ours:.3f} s")
    for name, peer, target in (("sqrtm", sqrtm_frechet, 100), ("torchmetrics", torch_frechet, 1)):
        expected, seconds = timed(partial(peer, x, y), 1)
        agree(f"{name} ({seconds:.1f} s), as a share of the distance,", abs(value / expected - 1))
        at_least(f"beside {name}", seconds / ours, target)
