"""Reading an image along short lines that cross a mask's edge at right angles."""

from dataclasses import dataclass

import cv2
import numpy as np

from editgauge.core.types import Floats, Image, Mask
from editgauge.images.regions import blur, distance_to

_SPACING = 2
_MAX_CROSSINGS = 4000


@dataclass(frozen=True)
class Crossings:
    """Lines across the edge, in order along it. Each array is lines × offsets.

    Attributes:
        offsets: Each sample's distance from the edge in pixels; negative inside the mask.
        valid: False where a line has left the frame or run into another stretch of the edge.
    """

    offsets: Floats
    x: Floats
    y: Floats
    valid: Mask

    def sample(self, image: Image) -> Image:
        """Return the lines × offsets × 3 colours of an image of the mask's size."""
        maps = self.x.astype(np.float32), self.y.astype(np.float32)
        colours = cv2.remap(image, *maps, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        return np.asarray(colours, np.uint8)

    def mean(self, values: Floats, span: tuple[float, float]) -> Floats:
        """Average each line's valid samples between two offsets; 0 where it has none."""
        part = self._between(span)
        valid = self.valid[:, part]
        weights = valid.astype(np.float32) / np.maximum(valid.sum(axis=1, keepdims=True), 1)
        return np.asarray(np.einsum("no,no...->n...", weights, values[:, part]), np.float32)

    def reach(self, span: tuple[float, float]) -> Mask:
        """Tell which lines have a valid sample between two offsets."""
        return np.asarray(self.valid[:, self._between(span)].any(axis=1))

    def _between(self, span: tuple[float, float]) -> slice:
        return slice(
            self.offsets.searchsorted(span[0]), self.offsets.searchsorted(span[1], "right")
        )


def cross_edge(mask: Mask, length: int) -> Crossings:
    """Lay lines that run `length` pixels to each side. The frame's own edge is not crossed."""
    height, width = mask.shape
    # Half a pixel puts the edge between the last pixel inside and the first outside.
    signed = np.where(mask, 0.5 - distance_to(~mask), distance_to(mask) - 0.5).astype(np.float32)
    outlines, _ = cv2.findContours(mask.astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
    points = np.concatenate([np.empty((0, 1, 2), np.intp), *outlines])[:, 0]
    points = points[signed[points[:, 1], points[:, 0]] > -1]
    columns, rows = points[:: max(_SPACING, -(-len(points) // _MAX_CROSSINGS))].T
    smooth = blur(np.clip(signed, -length, length), 2)
    along_x, along_y = (
        cv2.Sobel(smooth, -1, *axis, borderType=cv2.BORDER_REPLICATE)[rows, columns, None]
        for axis in ((1, 0), (0, 1))
    )
    norm = np.maximum(np.hypot(along_x, along_y), 1e-6)
    offsets = np.arange(0.5 - length, length, dtype=np.float32)
    x = columns[:, None] + (offsets + 0.5) * along_x / norm
    y = rows[:, None] + (offsets + 0.5) * along_y / norm
    at_x, at_y = np.rint(x).astype(np.intp), np.rint(y).astype(np.intp)
    in_frame = (at_x >= 0) & (at_x < width) & (at_y >= 0) & (at_y < height)
    found = signed[at_y.clip(0, height - 1), at_x.clip(0, width - 1)]
    return Crossings(offsets, x, y, in_frame & (found / offsets > 0.5))
