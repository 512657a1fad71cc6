"""Outputs that lost their source's orientation or colour profile, or that had another source."""

from pathlib import Path

import cv2
import numpy as np

from editgauge.core.types import Floats, Image
from editgauge.images.files import File, has_own_colours
from editgauge.images.regions import blur
from editgauge.images.resize import preview
from editgauge.metrics.base import Case, Reading
from editgauge.metrics.scene import Scene

STRANGER = "stranger"
"""Among a reading's vectors, the `outline` of an output that is unlike its own source."""
OTHER_SOURCE = "show another task's source (are the files numbered differently from the ids?)"

_SIDE = 24
_EDGE = 1.0  # In grey levels, what counts as structure.
_FEWEST_CELLS = 40
_UNLIKE, _LEAD = 0.5, 0.3  # Shares of a source's structure.

_TURNED = "are turned or mirrored against the {} (did the editor ignore its EXIF orientation?)"
_UNTAGGED = (
    "have no wide-gamut colour profile though the {} has one. If the editor only dropped it, the "
    "colours are read as too dull: convert the inputs to sRGB before editing"
)


def origin_flags(case: Case, file: File | None) -> Reading:
    """Flag what the editor lost of its input, and keep what would tell another task's source."""
    scene, reading = case.scene, Reading()
    frame = scene.task.frame_column
    if file and scene.once(_has_own_colours) and not has_own_colours(file):
        reading.notes["flag:profile"] = _UNTAGGED.format(frame)
    own, seen = scene.once(frame_outline), outline(case.output)
    if (kept := float(shared(seen, own))) < _UNLIKE:
        turns = [np.rot90(side, k) for side in (seen, seen.T) for k in range(4)]
        if is_better_match(float(shared(np.stack(turns), own).max()), kept):
            reading.notes["flag:turned"] = _TURNED.format(frame)
        else:
            reading.vectors[STRANGER] = [kept, *seen.ravel().round(1).tolist()]
    return reading


def shows_one_of(stranger: list[float], outlines: Floats) -> bool:
    """Tell whether an output with that vector shows one of these frames better than its own."""
    kept, seen = stranger[0], np.reshape(stranger[1:], (_SIDE, _SIDE))
    return is_better_match(float(shared(seen, outlines).max()), kept)


def is_better_match(other: float, own: float) -> bool:
    """Tell whether one share of structure is plainly the greater."""
    return other >= own + _LEAD


def outline(image: Image) -> Floats:
    """Return a picture's coarse structure, whatever its size and its overall brightness."""
    grey = cv2.cvtColor(preview(image, _SIDE, _SIDE), cv2.COLOR_RGB2GRAY).astype(np.float32)
    return np.asarray(grey - blur(grey, 1.5))


def frame_outline(scene: Scene) -> Floats:
    """Return the `outline` of a task's source, or with none its truth."""
    return outline(getattr(scene, scene.task.frame_column))


def shared(seen: Floats, source: Floats) -> Floats:
    """Return the share of a source's structure that is seen. A plain backdrop proves nothing."""
    marked = np.abs(source) > _EDGE
    kept = marked & (np.abs(seen - source) < 0.3 * np.abs(source))
    return np.asarray(
        kept.sum(axis=(-2, -1)) / np.maximum(marked.sum(axis=(-2, -1)), _FEWEST_CELLS)
    )


def _has_own_colours(scene: Scene) -> bool:
    return isinstance(frame := scene.task.frame, Path) and has_own_colours(frame)
