"""Outputs whose background is the source's own pixels, which makes preservation free."""

import io
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import PIL.Image
from PIL.JpegImagePlugin import JpegImageFile, get_sampling

from editgauge.core.images import open_image
from editgauge.core.resize import mask_coverage, resize_image
from editgauge.core.types import Image
from editgauge.metrics.scene import Scene

_CELL = 8
_LEAST_CELLS = 16
# As shares of the longer side. Pasting is feathered, and an editor's mask is not one derived here.
_BAND, _DERIVED_BAND = 0.03, 0.1
_CODEC_SLACK = 1.1
# Of 255. Resizing filters differ, and which one was used is not known.
_SLACK, _RESIZED_SLACK = 0.01, 0.3
_MOST_CODEC_ERROR = 3
_USUAL_QUALITIES = (75, 85, 90, 95)
_SETTLED = 0.25

_PASTED = "have the source pasted back outside the mask, so preservation says nothing of the model"


def pasted_back_flags(output: Image, file: Path, scene: Scene) -> dict[str, str]:
    """Flag an output that differs from the source, outside the mask, only by how it was saved.

    No fixed tolerance would do: the light that a faithful re-render bounces off the edit can
    change less than JPEG does. So the source is saved the way that the file was, at its size and
    with its JPEG tables, and the two errors are compared as means over 8-pixel cells.

    Args:
        output: The result as decoded, at its own size.
        file: Where it came from.
        scene: The task's inputs.
    """
    height, width = output.shape[:2]
    rows, columns = height // _CELL, width // _CELL
    if not scene.task.has("source", "mask") or rows * columns < _LEAST_CELLS:
        return {}
    band = (_DERIVED_BAND if scene.task.mask_is_derived else _BAND) * max(scene.size)
    outside = mask_coverage(scene.outside(round(band)), rows, columns) > 0.999
    if outside.sum() < _LEAST_CELLS or not scene.mask.any():
        return {}
    source = scene.once(_source_at, height, width)

    def error(image: Image) -> float:
        change = cv2.subtract(image, source, dtype=cv2.CV_32F)
        cells = cv2.resize(change, (columns, rows), interpolation=cv2.INTER_AREA)
        return float(np.abs(cells[outside]).mean())

    slack = _SLACK if (height, width) == scene.size else _RESIZED_SLACK
    found = error(output)
    explained = found <= _MOST_CODEC_ERROR and any(
        found <= _CODEC_SLACK * error(saved) + slack for saved in _resaved(source, output, file)
    )
    return {"flag:pasted": _PASTED} if explained else {}


def _source_at(scene: Scene, height: int, width: int) -> Image:
    return resize_image(scene.source, height, width)


def _resaved(source: Image, output: Image, file: Path) -> Iterator[Image]:
    """Yield the source as each codec that the output has been through would leave it."""
    yield source
    with open_image(file) as opened:
        codec, options = opened.format, {}
        if isinstance(opened, JpegImageFile):
            codec = "JPEG"
            options = {"qtables": opened.quantization, "subsampling": get_sampling(opened)}
    if codec in ("JPEG", "WEBP"):
        yield _through(source, codec, options)
    # A file may have been a JPEG before. Saving it at that quality again changes next to nothing.
    for quality in _USUAL_QUALITIES:
        fresh, again = (_through(image, "JPEG", {"quality": quality}) for image in (source, output))
        if cv2.norm(again, output, cv2.NORM_L1) < _SETTLED * cv2.norm(fresh, source, cv2.NORM_L1):
            yield fresh


def _through(image: Image, codec: str, options: Mapping[str, Any]) -> Image:
    saved = io.BytesIO()
    PIL.Image.fromarray(image).save(saved, codec, **options)
    return np.asarray(PIL.Image.open(saved))
