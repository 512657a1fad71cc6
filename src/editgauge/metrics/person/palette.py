"""The colours that something has, in light and in shade."""

import numpy as np
import scipy

from editgauge.core.types import Floats

LIGHT_FORGIVEN = np.array([0.5, 1, 1], np.float32)
"""Weights of CIELAB. Folds and exposure move lightness far more than they move hue."""

_STEP = 2.0
_RARE = 0.003
_SAMPLES = 3000
_SHADES = (0.6, 0.7, 0.8, 0.9, 1, 1.06)


class Palette:
    """The colours that are not rare among some CIELAB pixels."""

    def __init__(self, pixels: Floats) -> None:
        pixels = pixels[:: 1 + len(pixels) // _SAMPLES] * LIGHT_FORGIVEN
        cells, counts = np.unique(np.rint(pixels / _STEP), axis=0, return_counts=True)
        common = cells[counts >= _RARE * len(pixels)] * _STEP
        shaded = np.concatenate([common * shade for shade in _SHADES])
        # With no pixels, every colour is far from it.
        self._colours = np.vstack([shaded, np.full(3, 1e3)])
        self._tree = scipy.spatial.KDTree(self._colours)

    def beyond(self, pixels: Floats) -> Floats:
        """Return the way from the nearest colour to each pixel, weighted by `LIGHT_FORGIVEN`."""
        weighted = pixels * LIGHT_FORGIVEN
        return np.asarray(weighted - self._colours[self._tree.query(weighted)[1]])
