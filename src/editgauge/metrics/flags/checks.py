"""Flags from one look at an output: its shape, and whether it is blank or misplaced."""

import math

import cv2
import numpy as np

from editgauge.core.types import Image
from editgauge.metrics.alignment.drift import misalignment_flags
from editgauge.metrics.base import Case
from editgauge.metrics.flags.copy_detection import repaints_reference, returns_source
from editgauge.metrics.scene import BAND, Scene
from editgauge.suites.model import Task

FLAGS_VERSION = 6
"""Raised by any change to a flag in this package, since flags are cached."""

_ASPECT_TOLERANCE = 0.02
_ROWS_COMPARED = 128


def output_flags(case: Case) -> dict[str, str]:
    """Return what is odd about an output, under `flag:<kind>`."""
    scene = case.scene
    notes = shape_flags(scene.task, case.native_size, scene.size)
    if _is_flat(case.output[::64, ::64]) and _is_flat(case.output[::4, ::4]):
        notes["flag:blank"] = "are one flat colour, as a safety filter's frames are"
    elif scene.task.source and returns_source(case):
        notes["flag:unchanged"] = "are the source, unchanged but for resizing or compression"
    elif scene.task.source and scene.task.reference and repaints_reference(case):
        notes["flag:reference"] = "show the reference, not the scene (are the inputs swapped?)"
    else:
        notes |= misalignment_flags(case)
        if scene.task.source and scene.task.mask:
            notes |= _misplaced_change(scene, case)
    return notes


def same_shape(size: tuple[int, int], frame: tuple[int, int]) -> bool:
    """Tell whether two heights and widths have about one aspect ratio."""
    return abs(math.log((size[1] / size[0]) / (frame[1] / frame[0]))) <= _ASPECT_TOLERANCE


def shape_flags(task: Task, size: tuple[int, int], frame: tuple[int, int]) -> dict[str, str]:
    """Flag what an output's height and width alone give away."""
    if same_shape(size, frame):
        return {}
    text = f"have another aspect ratio than the {task.frame_column}, and had to be stretched to fit"
    return {"flag:aspect": text}


def _is_flat(image: Image) -> bool:
    return bool(np.ptp(image.reshape(-1, 3), axis=0).max() <= 2)


def _misplaced_change(scene: Scene, case: Case) -> dict[str, str]:
    inside, outside = scene.mask, scene.outside(BAND)
    if not (inside.any() and outside.any()):
        return {}
    step = max(1, len(inside) // _ROWS_COMPARED)
    if not (inside[::step].any() and outside[::step].any()):
        step = 1
    change = cv2.absdiff(scene.source[::step], case.output[::step])
    within, beyond = (
        np.mean(cv2.mean(change, region[::step].view(np.uint8))[:3]) for region in (inside, outside)
    )
    if beyond > max(3 * within, 6):
        return {"flag:outside": "change mostly what lies outside the mask (is the mask inverted?)"}
    return {}
