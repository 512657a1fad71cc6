"""Outputs whose background is the source's own pixels, which makes preservation free."""

import io
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import takewhile
from typing import Any

import cv2
import numpy as np
import PIL.Image
from PIL.JpegImagePlugin import JpegImageFile, get_sampling

from editgauge.core.types import Image, Mask
from editgauge.images.files import File, open_image
from editgauge.images.regions import dilate
from editgauge.images.resize import mask_coverage, resize_image
from editgauge.metrics.scene import Scene

_CELL = 8
_MIN_CELLS = 16
# As shares of the longer side. Pasting is feathered, and an editor's mask is not one derived here.
_BAND, _DERIVED_BAND = 0.03, 0.1
_CODEC_SLACK = 1.1
# Of 255. Resizing filters differ, and which one was used is not known.
_SLACK, _RESIZED_SLACK = 0.01, 0.3
_MAX_CODEC_ERROR = 3
_SETTLED = 0.25
# A strip is a sample, so it rules out only what is well beyond the limits above.
_STRIP_CELLS, _STRIP_LEEWAY, _STRIP_SLACK = 4, 2, 0.05

_PASTED = "have the source pasted back outside the mask, so preservation says nothing of the model"


def pasted_back_flags(output: Image, file: File | None, scene: Scene) -> dict[str, str]:
    """Flag an output that differs from the source, outside the mask, only by how it was saved.

    No fixed tolerance would do: the light that a faithful re-render bounces off the edit can
    change less than JPEG does. So the source is saved the way that the file was, at its size and
    with its JPEG tables, and the two errors are compared as means over 8-pixel cells.

    Args:
        output: The result as decoded, at its own size.
        file: Where it came from, if from a file.
        scene: The task's inputs.
    """
    height, width = output.shape[:2]
    rows, columns = height // _CELL, width // _CELL
    if not scene.task.has("source", "mask") or rows * columns < _MIN_CELLS:
        return {}
    outside = scene.once(_outside_cells, rows, columns)
    if np.count_nonzero(outside) < _MIN_CELLS or not scene.mask.any():
        return {}
    whole = _Comparison(resize_image(scene.source, height, width), output, outside)
    slack = _SLACK if (height, width) == scene.size else _RESIZED_SLACK
    # One strip rules out most outputs, at a small share of the cost of saving whole frames.
    strip = whole.strip()
    near = partial(strip.is_near, slack=slack + _STRIP_SLACK, leeway=_STRIP_LEEWAY)
    # What is too far for one quality is too far for the finer ones.
    former = (c for c in takewhile(near, _USUAL_JPEGS) if strip.has_settled(c, _STRIP_LEEWAY))
    explained = any(
        near(codec) and whole.is_near(codec, slack) for codec in (_Codec(), *_own_codec(file))
    ) or any(whole.is_near(codec, slack) and whole.has_settled(codec) for codec in former)
    return {"flag:pasted": _PASTED} if explained else {}


@dataclass(frozen=True)
class _Codec:
    """A way in which the source may have been saved."""

    format: str | None = None
    options: Mapping[str, Any] = field(default_factory=dict)

    def apply(self, image: Image) -> Image:
        if self.format is None:
            return image
        saved = io.BytesIO()
        PIL.Image.fromarray(image).save(saved, self.format, **self.options)
        return np.asarray(PIL.Image.open(saved, formats=[self.format]))


_USUAL_JPEGS = [_Codec("JPEG", {"quality": quality}) for quality in (75, 85, 90, 95)]


@dataclass(frozen=True)
class _Comparison:
    """A source and an output of one size, and the cells in which to compare them."""

    source: Image
    output: Image
    outside: Mask

    def strip(self) -> "_Comparison":
        """Return whole rows of JPEG blocks, from the middle of those that lie most outside."""
        tops = np.arange(0, len(self.outside), _STRIP_CELLS)
        counts = np.add.reduceat(self.outside.sum(axis=1), tops)
        tops = tops[2 * counts >= counts.max()]
        top = tops[len(tops) // 2]
        pixels = slice(top * _CELL, (top + _STRIP_CELLS) * _CELL)
        cells = self.outside[top : top + _STRIP_CELLS]
        return _Comparison(self.source[pixels], self.output[pixels], cells)

    def is_near(self, codec: _Codec, slack: float, leeway: float = 1) -> bool:
        """Tell whether the codec alone would leave about the error that the output has."""
        if self._found > leeway**2 * _MAX_CODEC_ERROR:
            return False
        error = self._error(codec.apply(self.source)) if codec.format else 0
        return self._found <= leeway * (_CODEC_SLACK * error + slack)

    def has_settled(self, codec: _Codec, leeway: float = 1) -> bool:
        """Tell whether the output has been through the codec, which then changes it little."""
        again, fresh = (
            cv2.norm(codec.apply(image), image, cv2.NORM_L1) for image in (self.output, self.source)
        )
        return again <= leeway * _SETTLED * fresh

    @cached_property
    def _found(self) -> float:
        return self._error(self.output)

    def _error(self, image: Image) -> float:
        rows, columns = self.outside.shape
        change = cv2.subtract(image, self.source, dtype=cv2.CV_32F)
        change = change[: rows * _CELL, : columns * _CELL]
        cells = cv2.resize(change, (columns, rows), interpolation=cv2.INTER_AREA)
        return float(np.abs(cells[self.outside]).mean())


def _outside_cells(scene: Scene, rows: int, columns: int) -> Mask:
    band = (_DERIVED_BAND if scene.task.mask_is_derived else _BAND) * max(rows, columns)
    return ~dilate(mask_coverage(scene.mask, rows, columns) > 0, band + 0.5)


def _own_codec(file: File | None) -> Iterator[_Codec]:
    """Yield the file's codec, if it is lossy."""
    if file is None:
        return
    with open_image(file) as opened:
        codec, options = opened.format, {}
        if isinstance(opened, JpegImageFile):
            codec = "JPEG"
            options = {"qtables": opened.quantization, "subsampling": get_sampling(opened)}
    if codec in ("JPEG", "WEBP"):
        yield _Codec(codec, options)
