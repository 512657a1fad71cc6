"""Views that several metrics share."""

import numpy as np

from editgauge.backbones.frames import EMBEDDING_SIDE, frame_pixels
from editgauge.core.types import Image, Mask
from editgauge.images.regions import bounding_box
from editgauge.images.resize import mask_coverage, resize_image
from editgauge.metrics.mosaic import Tile, build_mosaic, place_tiles
from editgauge.metrics.scene import Scene


def frame(scene: Scene, image: Image) -> Image:
    """The whole image, in its own shape, at DINOv2's budget."""
    return frame_pixels(image)


def unchanged(scene: Scene, image: Image) -> Image:
    """The image as it is, for a network whose own resizing is part of its definition."""
    return image


def region_tiles(scene: Scene, image: Image) -> Image:
    """A mosaic of tiles from inside the mask."""
    return build_mosaic(image, scene.once(_tiles))


def whole_tiles(scene: Scene, image: Image) -> Image:
    """The same mosaic of a whole image, such as a swatch."""
    return build_mosaic(image, place_tiles(np.ones(image.shape[:2], bool)))


def region_in_context(scene: Scene, image: Image) -> Image:
    """The box around the mask, with the mask as alpha."""
    return cutout(image, scene.mask)


def cutout(image: Image, mask: Mask) -> Image:
    """Return the box around a non-empty mask as an RGBA square whose alpha is the mask."""
    box = bounding_box(mask)
    alpha = np.rint(255 * mask_coverage(mask[box], EMBEDDING_SIDE, EMBEDDING_SIDE)).astype(np.uint8)
    return np.dstack([resize_image(image[box], EMBEDDING_SIDE, EMBEDDING_SIDE), alpha])


def square(scene: Scene, image: Image) -> Image:
    """The whole image squashed to a square. A centre crop would hide edits at the edge."""
    return resize_image(image, EMBEDDING_SIDE, EMBEDDING_SIDE)


def _tiles(scene: Scene) -> tuple[Tile, ...]:
    return place_tiles(scene.mask)
