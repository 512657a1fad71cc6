"""Finding what an edit replaced nearly everywhere, but left behind at the mask's edge."""

import numpy as np
import scipy

from editgauge.core.types import Floats, Mask
from editgauge.images.colour import ColourBins
from editgauge.images.regions import blur, distance_to

_COLOURS = ColourBins(start=(0, -96, -96), width=(10, 8, 8), shape=(10, 24, 24))
_REPLACED = 15.0  # CIELAB units.
_BAND = 0.03  # Of the frame's mean side, to each side of the edge.
# Skin is replaced by a new sleeve and rightly kept on the hand; the face tells it from cloth.
_WEIGHT_OF_OUTSIDE = 6


def remnant_share(source: Floats, output: Floats, mask: Mask) -> float:
    """Return the share of a band along the edge that still shows the old content.

    A colour is old content if the edit replaced it wherever it lay deep in the mask, and it is
    rare away from the mask. Both images are in CIELAB.
    """
    band = np.maximum(distance_to(mask), distance_to(~mask)) <= _BAND * mask.size**0.5
    if not band.any():
        return 0.0
    change = np.linalg.norm(blur(output - source, 1), axis=-1)
    replaced = 1 - 1 / (1 + (change / _REPLACED) ** 4)
    bins = _COLOURS.index(source)

    def count(weights: Floats) -> Floats:
        return np.asarray(scipy.ndimage.gaussian_filter(_COLOURS.count(bins, weights), 0.5))

    gone = count(replaced * mask)
    stayed = count(~band * np.where(mask, 1 - replaced, _WEIGHT_OF_OUTSIDE))
    odds = gone / (gone + stayed + 1e-3 * mask.sum())
    old = np.clip((odds - 0.6) / 0.25, 0, 1).ravel()[bins]
    return float((old * (1 - replaced))[band].mean())
