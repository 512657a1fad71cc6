"""A region that was found from words, as the cache keeps it."""

import io
from base64 import b64decode, b64encode
from dataclasses import dataclass
from typing import Self

import numpy as np
import PIL.Image

from editgauge.core.types import Mask
from editgauge.images.resize import resize_mask


@dataclass(frozen=True)
class FoundRegion:
    """Where the surface is, and beyond that where it may be.

    Attributes:
        levels: A PNG in base 64: 2 on the surface, 1 where that is unsure, and 0 elsewhere.
        unsure: The surface itself may be the wrong one.
        failure: Why nothing was found.
    """

    levels: str = ""
    unsure: bool = False
    failure: str | None = None

    @classmethod
    def of(cls, surface: Mask, possible: Mask, *, unsure: bool) -> Self:
        """Pack two masks of one size."""
        file = io.BytesIO()
        PIL.Image.fromarray(np.add(surface, surface | possible, dtype=np.uint8)).save(file, "PNG")
        return cls(b64encode(file.getvalue()).decode(), unsure)

    def mask(self, size: tuple[int, int], *, generous: bool = False) -> Mask:
        """Return the surface at a height and width; if `generous`, with all that it may include."""
        levels = np.asarray(PIL.Image.open(io.BytesIO(b64decode(self.levels))))
        return resize_mask(levels > (0 if generous else 1), *size)
