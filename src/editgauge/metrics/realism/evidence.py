"""The two signs that a picture is no photograph: flawed patches, and its look as a whole."""

import numpy as np

from editgauge.core.types import Floats
from editgauge.metrics.base import TextNeed
from editgauge.metrics.realism.head import FLAWS

_REAL = (
    "a natural photo.",
    "a real photograph.",
    "a clean, realistic photo.",
    "an unedited photo.",
    "a photo.",
    "a sharp, detailed photo.",
)
_FAKE = (
    "a distorted, deformed, glitchy image.",
    "a badly photoshopped picture.",
    "an ai generated image.",
    "an image with visual artifacts.",
    "a fake, pasted-on cutout.",
)
LOOKS = TextNeed("siglip", _REAL + _FAKE)


def fake_look(embedding: Floats, looks: Floats) -> float:
    """Return how much nearer SigLIP puts a picture to fakes than to photos, given `LOOKS`."""
    cosines = looks.astype(np.float64) @ embedding
    return float(cosines[len(_REAL) :].mean() - cosines[: len(_REAL)].mean())


def flaw_shares(flaws: Floats, weights: Floats) -> Floats:
    """Return the share of a region that has each of `FLAWS`. A doubtful patch counts for little."""
    sure = flaws * flaws.sum(axis=-1, keepdims=True)
    return np.asarray(np.tensordot(weights, sure, 2) / (weights.sum() + 1e-9))


def fault_in_words(shares: Floats, by_look: float) -> str:
    """Name the commonest flaw, or with the look as the stronger sign, say that."""
    return FLAWS[shares.argmax()] if shares.sum() > by_look else "artificial"
