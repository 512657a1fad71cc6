"""Telling skin by its colour."""

import numpy as np

from editgauge.core.types import Floats, Mask

_HUE = np.radians((15, 78))
_CHROMA = (6, 48)


def skin_like(lab: Floats) -> Mask:
    """Return the CIELAB pixels that could be skin: every shade of it has nearly one hue."""
    hue, chroma = np.arctan2(lab[..., 2], lab[..., 1]), np.hypot(lab[..., 1], lab[..., 2])
    return np.asarray(
        (hue > _HUE[0]) & (hue < _HUE[1]) & (chroma > _CHROMA[0]) & (chroma < _CHROMA[1])
    )
