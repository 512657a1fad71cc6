"""How far an output has moved from its source."""

import math

import numpy as np

from editgauge.core.types import Mask
from editgauge.images.regions import dilate
from editgauge.images.registration import Landmarks, Matrix, about_centre, largest_move
from editgauge.metrics.base import Case
from editgauge.metrics.scene import BAND, Scene

_LINES_COMPARED = 24
_NOTICED = 0.75  # Pixels. A smaller move hardly lowers a pixel metric.


def find_drift(case: Case) -> Matrix | None:
    """Return the map from the frame's pixels to the output's, or None if none was found.

    A frame with nothing to hold on to, such as a bare wall, is taken not to have moved. A try-on
    may rightly keep little but hands and feet, so it always gets the best map that there is.
    """
    if _plainly_in_place(case):
        return np.eye(3)
    scene, landmarks = case.scene, case.scene.once(_landmarks)
    if landmarks and (fit := landmarks.find_in(case.output, _refits(case))):
        return fit.matrix
    if scene.found and scene.found.gone(scene.size) is not None:
        return landmarks.nearest_fit(case.output)
    return None if landmarks else np.eye(3)


def misalignment_flags(case: Case) -> dict[str, str]:
    """Flag an output that shows its source's scene, but not in its place."""
    drift = case.once(find_drift)
    if drift is None or largest_move(drift, case.scene.size) < _NOTICED:
        return {}
    frame = case.scene.task.frame_column
    text = f"are shifted, zoomed or cropped against the {frame}, which lowers pixel scores"
    return {"flag:misaligned": text}


def _landmarks(scene: Scene) -> Landmarks:
    return Landmarks(getattr(scene, scene.task.frame_column), scene.once(_steady))


def _steady(scene: Scene) -> Mask | None:
    """Return the part of the frame to align by, where that is not all of it."""
    if scene.task.mask:
        return scene.spared(BAND)
    gone = scene.found.gone(scene.size) if scene.found else None
    return None if gone is None else ~dilate(gone, BAND)


def _refits(case: Case) -> list[Matrix]:
    """Return the maps of a frame that was cropped, or padded, to the output's aspect ratio."""
    (height, width), (rows, columns) = case.scene.size, case.native_size
    wider = (columns / rows) / (width / height)
    if abs(math.log(wider)) < 0.02:
        return []
    return [about_centre((height, width), zoom) for zoom in ((1, wider), (1 / wider, 1))]


def _plainly_in_place(case: Case) -> bool:
    """Tell from a few rows and columns that a move of one pixel would fit far worse than none."""
    scene = case.scene
    frame = getattr(scene, scene.task.frame_column)
    if (where := scene.once(_steady)) is None:
        where = np.ones(scene.size, bool)
    for axis in (0, 1):
        lines = np.s_[:: max(1, scene.size[axis] // _LINES_COMPARED)]
        before, after = (
            image[..., 1].swapaxes(0, axis)[lines].astype(np.float32)
            for image in (frame, case.output)
        )
        slope = np.diff(before) * where.swapaxes(0, axis)[lines, 1:]
        # Weighted by the slope, since noise on flat parts says nothing of a move.
        if np.abs((np.diff(after) - slope) * slope).sum() > 0.25 * (slope**2).sum():
            return False
    return True
