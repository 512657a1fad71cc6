"""Multinomial regression from texture features to material labels."""

import re
import zlib

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax

from editgauge.metrics.naming import DEFAULT_FAMILIES, DEFAULT_LABELS

FAMILY_OF = np.array([n for n, labels in enumerate(DEFAULT_FAMILIES.values()) for _ in labels])
_RIDGE = 0.5
# The gate asks for the family; the label only helps to carve it into simpler parts.
_LABEL_WEIGHT = 0.3
_FOLDS = 4


def fit_head(features: np.ndarray, labels: np.ndarray) -> dict[str, np.ndarray]:
    """Return `weight` and `bias` for flattened features, given N×rows×channels and N indices."""
    mean = features.mean(axis=0)
    # Each layer's row gets the same say, however much it varies.
    spread = np.sqrt(features.var(axis=0).sum(axis=-1, keepdims=True))
    inputs = ((features - mean) / spread).reshape(len(features), -1)
    inputs = np.c_[inputs, np.ones(len(inputs))].astype(np.float32)
    is_label = np.eye(len(DEFAULT_LABELS), dtype=np.float32)[labels]
    is_family = FAMILY_OF[labels][:, None] == FAMILY_OF

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        weights = flat.reshape(-1, len(DEFAULT_LABELS)).astype(np.float32)
        chances = softmax(inputs @ weights, axis=1) + 1e-20
        of_family = (chances * is_family).sum(axis=1, keepdims=True)
        value = -np.log(of_family).sum() - _LABEL_WEIGHT * np.log(chances[is_label > 0]).sum()
        errors = chances - chances * is_family / of_family + _LABEL_WEIGHT * (chances - is_label)
        gradient = inputs.T @ errors
        gradient[:-1] += _RIDGE * weights[:-1]
        return float(value + _RIDGE / 2 * np.sum(weights[:-1] ** 2)), gradient.ravel().astype(float)

    start = np.zeros(inputs.shape[1] * len(DEFAULT_LABELS))
    fitted = minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 150}).x
    fitted = fitted.reshape(-1, len(DEFAULT_LABELS))
    weight = fitted[:-1].T / np.broadcast_to(spread, mean.shape).ravel()
    bias = fitted[-1] - weight @ mean.ravel()
    return {"weight": weight.astype(np.float32, order="C"), "bias": bias.astype(np.float32)}


def held_out_accuracy(features: np.ndarray, labels: np.ndarray, swatches: list[str]) -> float:
    """Return the share of families named right by heads that never saw the sample's swatch."""
    folds = np.array([_fold(swatch or f"drawn {n}") for n, swatch in enumerate(swatches)])
    right = 0
    for fold in range(_FOLDS):
        held = folds == fold
        head = fit_head(features[~held], labels[~held])
        chances = softmax(
            features[held].reshape(held.sum(), -1) @ head["weight"].T + head["bias"], 1
        )
        named = (chances @ np.eye(len(DEFAULT_FAMILIES))[FAMILY_OF]).argmax(axis=1)
        right += np.sum(named == FAMILY_OF[labels[held]])
    return right / len(labels)


def _fold(swatch: str) -> int:
    # Neighbouring numbers are variants of one asset, so they are held out together.
    group = re.sub(r"\d+(?=\.\w+$)", lambda number: str(int(number[0]) // 4), swatch)
    return zlib.crc32(group.encode()) % _FOLDS
