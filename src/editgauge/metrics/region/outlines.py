"""From odds per patch to an outline, and from all of a room's walls to the one that was meant."""

from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np

from editgauge.core.types import Floats, Image, Mask
from editgauge.images.regions import blur_within, erode, large_parts, softened

_RIM = 3  # Pixels, at the finder's working size.
_SMALLEST_PART = 0.08  # Of the whole surface.


def outline(image: Image, odds: Floats) -> Mask:
    """Return where log-odds per pixel are positive, with the edge moved to the picture's own."""
    sure, sure_not = erode(odds > 0.4, _RIM), erode(odds < -1.5, _RIM)
    if min(sure.sum(), sure_not.sum()) < 25:
        return np.asarray(odds > 0)
    labels = np.select(
        [sure, sure_not, odds > -0.2], [cv2.GC_FGD, cv2.GC_BGD, cv2.GC_PR_FGD], cv2.GC_PR_BGD
    ).astype(np.uint8)
    smooth, models = softened(image), np.zeros((2, 1, 65))
    # GrabCut draws on its thread's random numbers, and a new thread's always begin alike.
    with ThreadPoolExecutor(1) as thread:
        thread.submit(
            cv2.grabCut,
            smooth,
            labels,
            (0, 0, 0, 0),
            models[0],
            models[1],
            2,
            cv2.GC_INIT_WITH_MASK,
        ).result()
    return large_parts(np.isin(labels, (cv2.GC_FGD, cv2.GC_PR_FGD)), 0.01)


def walls(surface: Mask, normals: Floats) -> list[Mask]:
    """Split walls by which way they face. Those of a room are taken to meet at right angles."""
    across, _, away = np.moveaxis(blur_within(normals, surface, 4), -1, 0)
    bearing = np.arctan2(across, -away)
    yaw = np.angle(np.exp(4j * bearing[surface]).mean()) / 4
    turns = np.rint((bearing - yaw) / (np.pi / 2))
    return _large([surface & (turns == turn) for turn in (0, -1, 1)], surface)


def pieces(surface: Mask) -> list[Mask]:
    """Split furniture into its separate pieces."""
    count, labels = cv2.connectedComponents(surface.astype(np.uint8))
    return _large([labels == label for label in range(1, count)], surface)


def on_side(parts: list[Mask], side: str) -> Mask:
    """Return the `left` or `right` part, the `back` one of `walls`, or else the largest."""
    if side in ("left", "right"):
        return (min if side == "left" else max)(parts, key=lambda part: np.nonzero(part)[1].mean())
    return parts[0] if side == "back" else max(parts, key=np.count_nonzero)


def _large(parts: list[Mask], surface: Mask) -> list[Mask]:
    return [part for part in parts if part.sum() >= _SMALLEST_PART * surface.sum()] or [surface]
