"""Which part of a photo the model sees, and at what size."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from editgauge.core.types import Image, Mask
from editgauge.images.resize import resize_image, resize_mask
from editgauge.suites.pose import Pose

TOKEN = 16
"""The side, in pixels, of what one of Flux's tokens covers."""

Box = tuple[slice, slice]


@dataclass(frozen=True)
class Window:
    """A box in a photo, and the panel that shows it to the model.

    Attributes:
        box: The photo's rows and columns.
        shown: The height and width to which the box is scaled: its own, if the budget allows.
    """

    box: Box
    shown: tuple[int, int]

    @property
    def size(self) -> tuple[int, int]:
        """Its height and width in the photo."""
        rows, columns = self.box
        return rows.stop - rows.start, columns.stop - columns.start

    @property
    def panel(self) -> tuple[int, int]:
        """`shown`, padded below and to the right to whole tokens."""
        return _whole_tokens(self.shown[0]), _whole_tokens(self.shown[1])

    @property
    def scale(self) -> float:
        """The panel's pixels per pixel of the photo, along a side; 1 at native density."""
        return math.sqrt(math.prod(self.shown) / math.prod(self.size))

    def show(self, photo: Image) -> Image:
        """Cut the panel out of a whole photo."""
        return self._pad(resize_image(photo[self.box], *self.shown))

    def show_mask(self, cropped: Mask) -> Mask:
        """Bring a mask of the box to the panel."""
        return self._pad(resize_mask(cropped, *self.shown))

    def show_pose(self, pose: Pose) -> Pose:
        """Bring points of the photo to the panel."""
        corner = np.array([self.box[1].start, self.box[0].start])
        scale = np.divide(self.shown, self.size)[::-1]
        return Pose(
            {name: tuple((point - corner) * scale) for name, point in pose.joints.items()},
            {side: (points - corner) * scale for side, points in pose.hands.items()},
        )

    def restore(self, panel: Image) -> Image:
        """Return a panel at the size of the box."""
        return resize_image(panel[: self.shown[0], : self.shown[1]], *self.size)

    def _pad(self, pixels: NDArray[Any]) -> NDArray[Any]:
        extra = [(0, full - shown) for full, shown in zip(self.panel, self.shown, strict=True)]
        return np.pad(pixels, extra + [(0, 0)] * (pixels.ndim - 2), mode="edge")


def fit_window(box: Box, max_pixels: int) -> Window:
    """Show a box at its own density, or else as large as the budget allows."""
    native = Window(box, (box[0].stop - box[0].start, box[1].stop - box[1].start))
    if math.prod(native.panel) <= max_pixels:
        return native
    short, long = sorted(native.size)
    tokens = max_pixels // TOKEN**2
    across = max(1, min(short // TOKEN, int(math.sqrt(tokens * short / long))))
    along = max(1, min(long // TOKEN, tokens // across, round(across * long / short)))
    rows, columns = (across, along) if native.size[0] == short else (along, across)
    return Window(box, (rows * TOKEN, columns * TOKEN))


def widen(box: Box, reach: float, shape: tuple[int, ...]) -> Box:
    """Add `reach` on each side, and then enough for whole tokens, as far as the photo goes."""

    def span(inner: slice, limit: int) -> slice:
        start = max(0, inner.start - math.ceil(reach))
        length = min(limit, inner.stop + math.ceil(reach)) - start
        whole = min(limit, _whole_tokens(length))
        start = min(max(0, start - (whole - length) // 2), limit - whole)
        return slice(start, start + whole)

    return span(box[0], shape[0]), span(box[1], shape[1])


def _whole_tokens(length: int) -> int:
    return -(-length // TOKEN) * TOKEN
