"""Outputs that are strips of panels, such as person, garment and result side by side."""

import cv2
import numpy as np

from editgauge.core.types import Floats, Image
from editgauge.images.resize import mask_coverage
from editgauge.metrics.flags.checks import same_shape
from editgauge.metrics.scene import Scene

_PANEL_COUNTS = range(2, 7)
_THUMBNAIL = 32
# Of 255, between thumbnails. Resizing and JPEG stay under both, and an edit passes the second.
_MEAN_ERROR, _WORST_ERROR = 1.5, 12
_NOT_A_STRIP_BELOW = 2.5  # Times the frame's aspect ratio, unless a panel shows an input.

_CROPPED = "repeat the task's inputs in a strip of panels, so only the result panel is scored"
_UNCLEAR = (
    "look like a strip of panels, but it is not clear which is the result, so the whole strip is "
    "scored and its scores mean little; save the result alone"
)
_PIE_BENCH = "have PIE-Bench's strip of four panels, so only the last is scored"


def result_panel(output: Image, scene: Scene) -> tuple[Image, dict[str, str]]:
    """Return the part of an output to score, and a flag if it is a strip.

    A panel is taken for the result only where every other panel is one of the task's inputs: the
    source, the reference, the mask, or the source with the mask's region blanked. PIE-Bench's
    strips are known by their card of text, and end with the result.
    """
    height, width = output.shape[:2]
    frame = scene.size
    if same_shape((height, width), frame):
        return output, {}
    if width >= 4 and same_shape((height, width // 4), frame):
        card, source, _, result = np.array_split(output, 4, axis=1)
        if (
            _is_text(card)
            and not _is_input(_thumbnail(card), scene)
            and _is_input(_thumbnail(source), scene)
        ):
            return np.ascontiguousarray(result), {"flag:strip": _PIE_BENCH}
    stretch = (width / height) / (frame[1] / frame[0])
    axis = 1 if stretch > 1 else 0
    is_strip = max(stretch, 1 / stretch) >= _NOT_A_STRIP_BELOW
    for count in _PANEL_COUNTS:
        if output.shape[axis] < count:
            break
        panels = np.array_split(output, count, axis)
        unknown = [panel for panel in panels if not _is_input(_thumbnail(panel), scene)]
        if len(unknown) == 1:
            return np.ascontiguousarray(unknown[0]), {"flag:strip": _CROPPED}
        is_strip |= len(unknown) < count
    return output, {"flag:strip": _UNCLEAR} if is_strip else {}


def _is_text(panel: Image) -> bool:
    """Tell whether a panel is mostly white, and has no colour."""
    return bool(
        np.median(panel) >= 250 and np.ptp(_thumbnail(panel), axis=-1).max() <= _WORST_ERROR
    )


def _thumbnail(image: Image) -> Floats:
    small = cv2.resize(image, (_THUMBNAIL, _THUMBNAIL), interpolation=cv2.INTER_AREA)
    return np.asarray(small, np.float32)


def _inputs(scene: Scene) -> dict[str, Floats]:
    # Never the truth: a perfect result would pass for it.
    columns = ["source", "reference"] if scene.task.source else []
    inputs = {name: _thumbnail(getattr(scene, name)) for name in columns if scene.task.has(name)}
    if scene.task.has("source", "mask"):
        inputs["mask"] = 255 * mask_coverage(scene.mask, _THUMBNAIL, _THUMBNAIL)[..., None]
        for fill in (0, 128):
            blanked = np.full_like(scene.source, fill)
            cv2.copyTo(scene.source, (~scene.mask).view(np.uint8), blanked)
            inputs[f"blanked {fill}"] = _thumbnail(blanked)
    return inputs


def _is_input(panel: Floats, scene: Scene) -> bool:
    errors = (np.abs(panel - known) for known in scene.once(_inputs).values())
    return any(error.mean() <= _MEAN_ERROR and error.max() <= _WORST_ERROR for error in errors)
