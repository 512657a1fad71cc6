"""The lines of text in the feature `characters`."""

from dataclasses import dataclass

import cv2
import numpy as np

from editgauge.core.types import Floats, Mask


@dataclass(frozen=True, eq=False)
class TextLine:
    """A line as it was read, the confidence in each character, and its corners in shares."""

    text: str
    confidences: Floats
    corners: Floats

    def filled(self, size: tuple[int, ...]) -> Mask:
        """Return where it lies in a picture of that height and width."""
        corners = (self.corners * size[::-1]).astype(np.int32)
        return np.asarray(cv2.fillConvexPoly(np.zeros(size, np.uint8), corners, (1,)) > 0)


def text_lines(characters: Floats) -> list[TextLine]:
    """Return the lines in reading order."""
    found = characters[characters[:, 0] > 0]
    lines = []
    for number in np.unique(found[:, 2]):
        rows = found[found[:, 2] == number]
        text = "".join(chr(int(code)) for code in rows[:, 0])
        lines.append(TextLine(text, rows[:, 1], rows[0, 3:].reshape(4, 2)))
    return lines
