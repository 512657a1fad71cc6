"""The view of a region's material: four tiles from inside the mask, joined in one image.

Shown a mask's bounding box, a network names the object ("sofa", so fabric). Shown tiles, it can
only name the surface. The tiles are spread over the mask, and share one pass.
"""

from dataclasses import dataclass

import cv2
import numpy as np
import scipy
from numpy.typing import NDArray

from editgauge.core.types import Floats, Image, Mask
from editgauge.images.colour import from_linear, luminance, to_linear
from editgauge.images.regions import erode
from editgauge.images.resize import mask_coverage, resize_image, size_for_area

MOSAIC_SIDE = 224
_TILE_SIDE = 120  # The overlap is cross-faded: a hard seam would read as a tile joint.
_SEARCH_AREA = 256 * 192
_LARGEST_TILE, _SMALLEST_TILE = 0.33, 0.07  # Of the frame's mean side.
_MIN_COVERAGE = 0.9
_MID_GREY = 0.2


@dataclass(frozen=True)
class Tile:
    """A square of the frame. `fill` re-indexes its pixels so that none comes from off the mask."""

    rows: slice
    columns: slice
    fill: NDArray[np.intp]


def place_tiles(mask: Mask) -> tuple[Tile, ...]:
    """Choose four squares that lie in a non-empty mask and cover as much of it as they can."""
    height, width = mask.shape
    rows, columns = size_for_area(height, width, min(_SEARCH_AREA, mask.size))
    coverage = mask_coverage(mask, rows, columns)
    side = _tile_side(coverage)
    off_mask = _window_means(1 - coverage, side)
    unseen = coverage.copy()
    full_side = min(round(side * height / rows), height, width)
    tiles = []
    for _ in range(4):
        merit = _window_means(unseen, side) - 3 * off_mask
        top, left = np.unravel_index(merit.argmax(), merit.shape)
        unseen[top : top + side, left : left + side] *= 0.25
        y = min(round(int(top) * height / rows), height - full_side)
        x = min(round(int(left) * width / columns), width - full_side)
        box = slice(y, y + full_side), slice(x, x + full_side)
        tiles.append(Tile(*box, _mirror_fill(mask[box])))
    return tuple(tiles)


def build_mosaic(image: Image, tiles: tuple[Tile, ...]) -> Image:
    """Join the tiles at one exposure, lifted towards mid-grey so that dark surfaces can be read."""
    squares = (resize_image(image[t.rows, t.columns], _TILE_SIDE, _TILE_SIDE) for t in tiles)
    patches = [
        to_linear(square.reshape(-1, 3).take(tile.fill, axis=0))
        for square, tile in zip(squares, tiles, strict=True)
    ]
    levels = np.array([luminance(patch).mean() for patch in patches]) + 1e-4
    gains = np.minimum(np.sqrt(_MID_GREY * levels.mean()) / levels, 6)
    start = MOSAIC_SIDE - _TILE_SIDE
    ramp = np.clip((np.arange(_TILE_SIDE, 0, -1) - 0.5) / (_TILE_SIDE - start), 0, 1)
    mosaic = np.zeros((MOSAIC_SIDE, MOSAIC_SIDE, 3), np.float32)
    for (row, column), patch, gain in zip(np.ndindex(2, 2), patches, gains, strict=True):
        fade = np.outer(ramp[::-1] if row else ramp, ramp[::-1] if column else ramp)
        y, x = row * start, column * start
        mosaic[y : y + _TILE_SIDE, x : x + _TILE_SIDE] += patch * (gain * fade)[..., None]
    return from_linear(mosaic)


def _window_means(values: Floats, side: int) -> Floats:
    """Return the mean of every `side`×`side` window, indexed by its top left corner."""
    total = np.asarray(cv2.integral(values, sdepth=cv2.CV_64F), np.float64)
    sums = total[side:, side:] - total[:-side, side:] - total[side:, :-side] + total[:-side, :-side]
    return sums / side**2


def _tile_side(coverage: Floats) -> int:
    mean_side = coverage.size**0.5
    # A tile takes at most half the region, so that four of them show different parts.
    largest = min(_LARGEST_TILE * mean_side, (coverage.sum() / 2) ** 0.5, *coverage.shape)
    smallest = max(1, int(min(_SMALLEST_TILE * mean_side, *coverage.shape)))
    for side in range(int(largest), smallest, -2):
        if _window_means(coverage, side).max() >= _MIN_COVERAGE:
            return side
    return smallest


def _mirror_fill(mask: Mask) -> NDArray[np.intp]:
    """Map each pixel off the mask to its mirror image across the nearest edge."""
    coverage = mask_coverage(mask, _TILE_SIDE, _TILE_SIDE)
    inside = coverage >= coverage.max()
    # Edge pixels mix in the neighbour's colour, the more so in an enlarged tile.
    core = erode(inside, max(2, 1.5 * _TILE_SIDE / mask.shape[0]))
    inside = core if core.any() else inside
    nearest = np.asarray(
        scipy.ndimage.distance_transform_edt(~inside, return_distances=False, return_indices=True)
    )
    mirrored = np.clip(2 * nearest - np.indices(inside.shape), 0, _TILE_SIDE - 1)
    rows, columns = np.where(inside[mirrored[0], mirrored[1]], mirrored, nearest)
    return np.asarray(rows * _TILE_SIDE + columns)
