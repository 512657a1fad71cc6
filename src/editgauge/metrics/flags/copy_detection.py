"""Outputs that give back an input: the source as it was, or the reference in the scene's place."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from editgauge.core.types import Floats, Image
from editgauge.images.regions import blur
from editgauge.images.resize import preview, resize_image
from editgauge.metrics.base import Case
from editgauge.metrics.scene import Scene

# What resizing and compression may do at each blur, in pixels: an error in grey levels, and a
# share of the contrast nearby. The wide blur sees faint edits and the narrow one small edits.
_ALLOWED_ERRORS = ((6.0, 2.5, 0.03), (1.5, 6.0, 0.1))
_ALLOWED_GRAIN = (3.0, 0.75)
_CHROMA_SLACK = np.array([1, 2, 2], np.float32)  # JPEG keeps colour at half the resolution.
_THUMBNAIL_SIDE = 64  # The side of the thumbnails that settle most outputs.

_SAME_LAYOUT, _OTHER_LAYOUT = 0.6, 0.3  # Correlations.
_SAME_COLOURS = 0.6  # A share of the pixels.
_LEAD = 0.3  # By which the output must be more like the reference than like the source.


def returns_source(case: Case) -> bool:
    """Tell whether no part of the output differs from the source by more than saving explains."""
    source, output = case.scene.source, case.output
    glance = cv2.absdiff(_thumbnail(output), case.scene.once(_source_look).thumbnail)
    if np.quantile(glance, 0.99) > 16:
        return False
    # Detail that a smaller output could not hold is no change.
    height, width = np.minimum(case.native_size, source.shape[:2]).tolist()
    before, after = (
        np.asarray(
            cv2.cvtColor(resize_image(image, height, width), cv2.COLOR_RGB2YCrCb), np.float32
        )
        for image in (source, output)
    )
    error = after - before
    # Compression rings as far as a block reaches.
    contrast = cv2.morphologyEx(before, cv2.MORPH_GRADIENT, np.ones((15, 15), np.uint8))
    for sigma, levels, share in _ALLOWED_ERRORS:
        if (np.abs(blur(error, sigma)) > _CHROMA_SLACK * (levels + share * contrast)).any():
            return False
    # A fine weave of the same colour vanishes under any blur.
    luma, levels, share = before[..., 0], *_ALLOWED_GRAIN
    spread = np.sqrt(np.maximum(blur(luma**2, 6) - blur(luma, 6) ** 2, 0))
    return bool((np.sqrt(blur(error[..., 0] ** 2, 4)) <= levels + share * spread).all())


def repaints_reference(case: Case) -> bool:
    """Tell whether the output has lost the source's layout, for the reference's or its colours."""
    scene = case.scene
    if scene.task.mask and np.count_nonzero(scene.mask) > 0.9 * scene.mask.size:
        return False  # Such a task asks for a frame full of the reference.
    output, source = _look(case.output), scene.once(_source_look)
    kept = float(output.layout @ source.layout)
    if kept >= _SAME_LAYOUT:
        return False
    references = scene.once(_reference_looks)
    taken = max(float(output.layout @ reference.layout) for reference in references)
    if taken >= max(_SAME_LAYOUT, kept + _LEAD):
        return True
    # A swatch that was drawn again keeps its colours, but not where they were.
    shared = max(_shared_colours(output, reference) for reference in references)
    least = max(_SAME_COLOURS, _shared_colours(output, source) + _LEAD)
    return kept < _OTHER_LAYOUT and shared >= least and not _keeps_outside(case, output, source)


@dataclass(frozen=True)
class _Look:
    thumbnail: Image
    layout: Floats  # Band-passed brightness, of unit length.
    colours: Floats  # A histogram that sums to 1.


def _look(image: Image) -> _Look:
    thumbnail = _thumbnail(image)
    grey = cv2.cvtColor(thumbnail, cv2.COLOR_RGB2GRAY).astype(np.float32)
    band = (blur(grey, 0.7) - blur(grey, 4)).ravel()
    counts = np.asarray(cv2.calcHist([thumbnail], [0, 1, 2], None, [8] * 3, [0, 256] * 3))
    # The floor keeps the noise of a flat colour from counting as a layout.
    layout = band / max(float(np.linalg.norm(band)), 0.5 * _THUMBNAIL_SIDE)
    return _Look(thumbnail, layout, np.asarray(counts / counts.sum(), np.float32))


def _thumbnail(image: Image) -> Image:
    return preview(image, _THUMBNAIL_SIDE, _THUMBNAIL_SIDE)


def _shared_colours(one: _Look, other: _Look) -> float:
    return float(np.minimum(one.colours, other.colours).sum())


def _keeps_outside(case: Case, output: _Look, source: _Look) -> bool:
    """Tell whether the scene survives around a mask, as it does in a valid edit of a large one."""
    if not case.scene.task.mask:
        return False
    outside = _thumbnail(case.scene.mask * np.uint8(255)) == 0
    errors = cv2.absdiff(output.thumbnail, source.thumbnail)[outside]
    return bool(errors.size and errors.mean() < 10)


def _source_look(scene: Scene) -> _Look:
    return _look(scene.source)


def _reference_looks(scene: Scene) -> tuple[_Look, _Look]:
    """Describe the reference stretched to the frame, and cropped to it."""
    height, width = scene.reference.shape[:2]
    scale = min(height / scene.size[0], width / scene.size[1])
    rows, columns = (
        min(math.ceil(scale * a), b) for a, b in zip(scene.size, (height, width), strict=True)
    )
    top, left = (height - rows) // 2, (width - columns) // 2
    return _look(scene.reference), _look(scene.reference[top : top + rows, left : left + columns])
