"""Finding where one picture of a scene lies in another.

Corners are tracked and a map is fitted to most of them, so whatever was edited is outvoted. A map
is a 3×3 matrix from the fixed picture's pixels (x, y) to the moved one's.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
import scipy
from numpy.typing import NDArray

from editgauge.core.types import Image, Mask
from editgauge.images.regions import blur, erode
from editgauge.images.resize import preview, resize_mask, size_for_area

Matrix = NDArray[np.float64]
Points = NDArray[np.float32]

# Lengths below are in pixels of a frame of this area.
_WORKING_AREA = 448 * 336
_WINDOW = 15
_TOLERANCE = 1.0
_CORNERS = 160
_SLIGHT = 4  # Per cent of zoom or of shift.
_FEWEST_CORNERS = 8
_LEAST_LIKENESS = 0.7  # The correlation of a corner's surroundings, for it to count as found.
_LEAST_SUPPORT, _FAIR_SUPPORT, _CLEAR_SUPPORT = 0.15, 0.3, 0.6


@dataclass(frozen=True)
class Fit:
    """A map, and the share of the corners that it explains."""

    matrix: Matrix
    support: float


class Landmarks:
    """The corners of a picture, in the part of it that should not change."""

    def __init__(self, image: Image, where: Mask | None) -> None:
        height, width = self._size = image.shape[0], image.shape[1]
        self._small = size_for_area(height, width, min(_WORKING_AREA, height * width))
        self._shrink = scaling(self._size, self._small)
        self._grey = self._reduce(image)
        self._detail = _detail(self._grey)
        usable = np.ones(self._small, bool) if where is None else resize_mask(where, *self._small)
        framed = erode(np.pad(usable, 1), _WINDOW / 2)[1:-1, 1:-1]
        self._usable = framed.astype(np.uint8)
        # On the blurred picture, so that grain, which an editor draws anew, gives no corners.
        smooth = cv2.GaussianBlur(self._detail, (0, 0), 1)
        found = cv2.goodFeaturesToTrack(smooth, _CORNERS, 0.02, 8, mask=self._usable, blockSize=5)
        self._corners = np.asarray([] if found is None else found, np.float32).reshape(-1, 2)

    def __bool__(self) -> bool:
        """Tell whether there are enough to align anything by."""
        return len(self._corners) >= _FEWEST_CORNERS

    def find_in(self, moved: Image, guesses: Sequence[Matrix] = ()) -> Fit | None:
        """Return the map to a picture of the same size, or None if it shows something else."""
        grey, fits = self._reduce(moved), [Fit(np.eye(3), 0)]
        for guess in (np.eye(3), *guesses):
            fits.append(self._track(grey, self._shrink @ guess @ np.linalg.inv(self._shrink)))
            if fits[-1].support >= _CLEAR_SUPPORT:
                break
        if all(fit.support < _FAIR_SUPPORT for fit in fits):
            fits += [self._track(grey, guess) for guess in self._matched(grey)]
        best = max(fits, key=lambda fit: fit.support)
        if best.support < _LEAST_SUPPORT:
            return None
        if _is_near(best.matrix, np.eye(3), self._small, 0.35):
            return Fit(np.eye(3), best.support)
        return Fit(np.linalg.inv(self._shrink) @ best.matrix @ self._shrink, best.support)

    def nearest_fit(self, moved: Image) -> Matrix:
        """Return the slight zoom and shift under which the edges agree best.

        It needs no corners, of which a person before a bare backdrop may have too few.
        """
        half = max(1, self._small[0] // 2), max(1, self._small[1] // 2)
        fixed, seen = (
            np.asarray(cv2.resize(detail, half[::-1], interpolation=cv2.INTER_AREA), np.float32)
            for detail in (self._detail, _detail(self._reduce(moved)))
        )
        weights = np.abs(fixed - 128) * resize_mask(self._usable > 0, *half)

        def mapped(percents: Matrix, size: tuple[int, int]) -> Matrix:
            zoom, across, down = np.clip(percents, -_SLIGHT, _SLIGHT) / 100
            return about_centre(size, (1 + zoom, 1 + zoom), (across, down))

        def mismatch(percents: Matrix) -> float:
            flags, border = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, cv2.BORDER_REPLICATE
            back = cv2.warpAffine(seen, mapped(percents, half)[:2], half[::-1], None, flags, border)
            return float(np.sum(weights * np.minimum(np.abs(back - fixed), 12)))

        still = np.zeros(3)
        best = scipy.optimize.fmin(
            mismatch, still, xtol=0.02, ftol=np.inf, disp=False, initial_simplex=np.eye(4, 3, -1)
        )
        return mapped(best, self._size) if mismatch(best) < 0.85 * mismatch(still) else np.eye(3)

    def _reduce(self, image: Image) -> Image:
        return np.asarray(cv2.cvtColor(preview(image, *self._small), cv2.COLOR_RGB2GRAY), np.uint8)

    def _matched(self, grey: Image) -> Iterator[Matrix]:
        """Tracking reaches a tenth of the frame. Matching reaches anywhere, but is slow."""
        sift = cv2.SIFT.create(800, contrastThreshold=0.015)
        here, described_here = sift.detectAndCompute(self._grey, self._usable)
        there, described_there = sift.detectAndCompute(grey, None)
        if min(len(here), len(there)) >= _FEWEST_CORNERS:
            matches = cv2.BFMatcher(crossCheck=True).match(described_here, described_there)
            pairs = np.array([(here[m.queryIdx].pt, there[m.trainIdx].pt) for m in matches])
            ends = np.ascontiguousarray(pairs.swapaxes(0, 1), np.float32)
            if fitted := _fit(ends[0], ends[1], tolerance=3):
                yield fitted[0]

    def _track(self, grey: Image, guess: Matrix) -> Fit:
        fit = self._refine(grey, guess)
        return (
            fit if _is_near(fit.matrix, guess, self._small, 1.5) else self._refine(grey, fit.matrix)
        )

    def _refine(self, grey: Image, guess: Matrix) -> Fit:
        detail = _detail(pull_back(grey, guess, self._small, cv2.INTER_LINEAR))
        landed = apply(guess, self._corners)
        corners = self._corners[((landed >= 0) & (landed < self._small[::-1])).all(axis=1)]
        if len(corners) < _FEWEST_CORNERS:
            return Fit(guess, 0)
        tracked, found, _ = cv2.calcOpticalFlowPyrLK(
            self._detail, detail, corners, corners.copy(), winSize=(_WINDOW, _WINDOW), maxLevel=3
        )
        likeness = _correlations(_windows(self._detail, corners), _windows(detail, tracked))
        alike = (found.ravel() > 0) & (likeness >= _LEAST_LIKENESS)
        fitted = _fit(corners[alike], np.asarray(tracked, np.float32)[alike], tolerance=_TOLERANCE)
        return Fit(guess @ fitted[0], fitted[1] / len(corners)) if fitted else Fit(guess, 0)


def scaling(size: tuple[int, int], new: tuple[int, int]) -> Matrix:
    """Return the map from a picture to its copy at another height and width."""
    across, down = new[1] / size[1], new[0] / size[0]
    return np.array([[across, 0, (across - 1) / 2], [0, down, (down - 1) / 2], [0, 0, 1]])


def about_centre(
    size: tuple[int, int], zoom: tuple[float, float], shift: tuple[float, float] = (0, 0)
) -> Matrix:
    """Return a zoom across and down, and then a shift in shares of the width and the height."""
    extent, matrix = np.array(size[::-1]), np.diag([*zoom, 1.0])
    matrix[:2, 2] = (extent - 1) / 2 * (1 - np.array(zoom)) + extent * shift
    return matrix


def apply(matrix: Matrix, points: NDArray[np.floating]) -> Matrix:
    """Map N×2 points."""
    return np.asarray(points @ matrix[:2, :2].T + matrix[:2, 2], np.float64)


def pull_back(
    moved: Image, matrix: Matrix, size: tuple[int, int], filter: int = cv2.INTER_LANCZOS4
) -> Image:
    """Return the moved picture in the fixed one's frame. It is mirrored where it ends."""
    flags, border = filter | cv2.WARP_INVERSE_MAP, cv2.BORDER_REFLECT
    return np.asarray(cv2.warpAffine(moved, matrix[:2], size[::-1], None, flags, border), np.uint8)


def largest_move(matrix: Matrix, size: tuple[int, int]) -> float:
    """Return how many pixels a map moves the point of a frame that it moves furthest."""
    corners = np.array([(0, 0), (0, 1), (1, 0), (1, 1)], float) * size[::-1]
    return float(np.linalg.norm(apply(matrix, corners) - corners, axis=1).max())


def _is_near(matrix: Matrix, other: Matrix, size: tuple[int, int], pixels: float) -> bool:
    return largest_move(matrix - other + np.eye(3), size) <= pixels


def _detail(grey: Image) -> Image:
    """Keep edges and drop the light, since tracking takes brightness to be constant."""
    values = np.sqrt(grey.astype(np.float32) + 8)
    return np.asarray((128 + 40 * (blur(values, 0.8) - blur(values, 6))).clip(0, 255), np.uint8)


def _windows(detail: Image, centres: cv2.typing.MatLike) -> Points:
    offsets = np.indices((_WINDOW, _WINDOW), np.float32)[::-1].reshape(2, -1).T - _WINDOW // 2
    places = np.asarray(centres[:, None] + offsets, np.float32)
    found = cv2.remap(detail, places[..., 0], places[..., 1], cv2.INTER_LINEAR).astype(np.float32)
    return np.asarray(found - found.mean(axis=1, keepdims=True))


def _correlations(a: Points, b: Points) -> Points:
    spread = np.linalg.norm(a, axis=1) * np.linalg.norm(b, axis=1)
    return np.asarray((a * b).sum(axis=1) / (spread + 1e-6))


def _fit(here: Points, there: Points, *, tolerance: float) -> tuple[Matrix, int] | None:
    """Return a map and how many pairs it explains. It stretches only if that explains more."""
    if len(here) < _FEWEST_CORNERS:
        return None
    best = None
    for estimate, margin in (cv2.estimateAffinePartial2D, 1.0), (cv2.estimateAffine2D, 1.1):
        rows, kept = estimate(here, there, ransacReprojThreshold=tolerance)
        count = 0 if rows is None else int(kept.sum())
        needed = max(_FEWEST_CORNERS, margin * best[1] + 1 if best else 0)
        if count >= needed and 0.1 < np.linalg.det(rows[:, :2]) < 10:
            best = np.vstack([rows, (0, 0, 1)]), count
    return best
