"""Sources and references whose transparency means something else than a white page."""

from collections.abc import Callable

import numpy as np

from editgauge.core.types import Image, Mask
from editgauge.images.files import File, on_page, read_layers
from editgauge.images.regions import dilate, erode

_NEARLY_WHITE = 238
_GREY_PAGE = 216


def read_source(path: File, mask: Callable[[int, int], Mask | None]) -> Image:
    """Read a source, whole if a mask editor only made it transparent where the edit belongs.

    Args:
        mask: Gives the task's mask at a height and a width, if there is one.
    """
    colour, alpha = read_layers(path)
    if alpha is None or not (hole := np.asarray(alpha) < 255).any():
        return on_page(colour, None)
    region, whole = mask(*hole.shape), on_page(colour, None)
    marks_region = region is not None and dilate(region, 0.02 * max(hole.shape))[hole].mean() > 0.9
    # A file that kept no picture under its hole has only a filler colour there.
    hidden = whole[hole & (np.asarray(alpha) == alpha.getextrema()[0])]
    return whole if marks_region and np.ptp(hidden, axis=0).any() else on_page(colour, alpha)


def read_reference(path: File) -> Image:
    """Read a reference, on grey if it is a cut-out whose outline a white page would swallow."""
    colour, alpha = read_layers(path)
    if alpha is None or (solid := np.asarray(alpha) > 127).mean() > 0.98:
        return on_page(colour, alpha)
    rim = np.asarray(colour)[solid & ~erode(solid, max(2, 0.01 * max(solid.shape)))]
    is_white = len(rim) > 0 and np.mean(rim.min(axis=1) >= _NEARLY_WHITE) > 0.25
    return on_page(colour, alpha, _GREY_PAGE if is_white else 255)
