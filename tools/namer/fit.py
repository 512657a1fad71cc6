"""Kernel ridge regression from texture features to material families.

A kernel, not a linear map: patterned carpet and patterned tile do not part along one plane.
"""

import re
import zlib

import numpy as np
from scipy import linalg

from editgauge.metrics.material.classifier import DEFAULT_FAMILIES, head_kernel, head_points

_DIMENSIONS = 128
_RIDGE = 0.1
_PRIOR_CORRECTION = 0.2
_FOLDS = 4


def fit_head(features: np.ndarray, families: np.ndarray) -> dict[str, np.ndarray]:
    """Return the head's tensors, given N×rows×channels features and N family indices."""
    mean = features.mean(axis=0)
    # Each layer's row gets the same say, however much it varies.
    spread = np.sqrt(features.var(axis=0).sum(axis=-1, keepdims=True))
    inputs = ((features - mean) / spread).reshape(len(features), -1)
    variances, axes = linalg.eigh(inputs.T @ inputs / len(inputs))
    # Half whitened: the largest axes are light and layout as much as material.
    axes = axes[:, -_DIMENSIONS:] / variances[-_DIMENSIONS:] ** 0.25
    projection = axes / np.broadcast_to(spread, mean.shape).reshape(-1, 1)
    head = {"mean": mean.ravel(), "projection": projection.astype(np.float16, order="C")}
    head["centres"] = head_points(head, features).astype(np.float16)

    kernel = head_kernel(head, features) + _RIDGE * np.eye(len(features))
    targets = np.eye(len(DEFAULT_FAMILIES))[families] - 1 / len(DEFAULT_FAMILIES)
    # Mineral has half of the labels and so many of the samples; it should not win ties for that.
    head["bias"] = -_PRIOR_CORRECTION * np.log(np.bincount(families) / len(families)).astype("f4")
    return head | {"votes": linalg.solve(kernel, targets).astype(np.float32, order="C")}


def held_out_accuracy(features: np.ndarray, families: np.ndarray, swatches: list[str]) -> float:
    """Return the share of families named right by heads that never saw the sample's swatch."""
    folds = np.array([_fold(swatch or f"drawn {n}") for n, swatch in enumerate(swatches)])
    right = 0
    for fold in range(_FOLDS):
        held = folds == fold
        head = fit_head(features[~held], families[~held])
        named = (head_kernel(head, features[held]) @ head["votes"] + head["bias"]).argmax(axis=1)
        right += np.sum(named == families[held])
    return right / len(families)


def _fold(swatch: str) -> int:
    # Neighbouring numbers are variants of one asset, so they are held out together.
    group = re.sub(r"\d+(?=\.\w+$)", lambda number: str(int(number[0]) // 4), swatch)
    return zlib.crc32(group.encode()) % _FOLDS
