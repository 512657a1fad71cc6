"""The Fréchet distance between two sets of features."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from editgauge.core.errors import InputError


def frechet_distance(x: ArrayLike, y: ArrayLike) -> float:
    """Return the squared Fréchet distance between Gaussians fitted to two feature matrices.

    It is `|mean(x) − mean(y)|² + tr(Cx + Cy − 2 (Cx Cy)^½)` with unbiased covariances, in
    float64: the formula of FID. It is 0 for equal sets, has no upper bound, and lower is better.
    Small samples bias it upwards, so compare two distances only at the same n.

    Args:
        x: n×d, a row per image, with n ≥ 2.
        y: m×d, with m ≥ 2.

    Raises:
        InputError: The shapes do not fit, or a value is not finite.
    """
    first, second = _features("x", x), _features("y", y)
    if first.shape[1] != second.shape[1]:
        raise InputError(
            f"frechet_distance: x has {first.shape[1]} features per row but y has "
            f"{second.shape[1]}. Extract both with the same model."
        )
    shift = first.mean(axis=0) - second.mean(axis=0)
    a, b = _covariance_factor(first), _covariance_factor(second)
    # With Cx = AᵀA and Cy = BᵀB, tr((Cx Cy)^½) is the sum of the singular values of ABᵀ. Unlike
    # a matrix square root, that stays real and exact when the covariances are singular.
    cross = np.linalg.svd(a @ b.T, compute_uv=False).sum()
    return max(0.0, float(shift @ shift + np.square(a).sum() + np.square(b).sum() - 2 * cross))


def _features(name: str, values: ArrayLike) -> NDArray[np.float64]:
    matrix = np.asarray(values, dtype=np.float64)
    if matrix.ndim != 2 or len(matrix) < 2:
        raise InputError(
            f"frechet_distance: {name} has shape {matrix.shape}. "
            "Pass a matrix with a row per image, and at least 2 rows."
        )
    if not np.isfinite(matrix).all():
        raise InputError(f"frechet_distance: {name} holds NaN or infinity. Leave those rows out.")
    return matrix


def _covariance_factor(features: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return a matrix F of min(n, d) rows whose FᵀF is the features' covariance."""
    n, d = features.shape
    factor: NDArray[np.float64] = (features - features.mean(axis=0)) / np.sqrt(n - 1)
    if n > d:
        variances, directions = np.linalg.eigh(factor.T @ factor)
        factor = (directions * np.sqrt(variances.clip(min=0))).T
    return factor
