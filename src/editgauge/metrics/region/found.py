"""A region that was found in the source, as the cache keeps it."""

import io
from base64 import b64decode, b64encode
from dataclasses import dataclass

import numpy as np
import PIL.Image

from editgauge.core.types import Mask
from editgauge.images.resize import resize_mask


@dataclass(frozen=True)
class FoundRegion:
    """Where the edit belongs, and beyond that where it may.

    Attributes:
        levels: The two, by `pack`.
        unsure: The region itself may be the wrong one.
        failure: Why nothing was found.
    """

    levels: str = ""
    unsure: bool = False
    failure: str | None = None

    def mask(self, size: tuple[int, int], *, generous: bool = False) -> Mask:
        """Return the region at a height and width; if `generous`, with all that it may include."""
        return unpack(self.levels, size, outer=generous)

    def gone(self, size: tuple[int, int]) -> Mask | None:
        """Return what has to be replaced, whatever a mask says, if that is known."""
        return None


def pack(inner: Mask, outer: Mask) -> str:
    """Return two masks of one size as a PNG in base 64. The outer one is made to hold the inner."""
    file = io.BytesIO()
    PIL.Image.fromarray(np.add(inner, inner | outer, dtype=np.uint8)).save(file, "PNG")
    return b64encode(file.getvalue()).decode()


def unpack(packed: str, size: tuple[int, int], *, outer: bool = False) -> Mask:
    """Return one of the two masks, at a height and width."""
    levels = np.asarray(PIL.Image.open(io.BytesIO(b64decode(packed))))
    return resize_mask(levels > (0 if outer else 1), *size)
