"""Images, masks and error maps as small files."""

import io

import cv2
import numpy as np
import PIL.Image

from editgauge.core.types import Floats, Image, Mask
from editgauge.images.resize import preview

THUMBNAIL_VERSION = 3
THUMBNAIL_SIDE = 384
THUMBNAIL_BYTES = 32_000

_QUALITIES = (70, 45, 20)
_MAP_SIDE = 48
_MAP_LEVELS = 15  # More than the eye tells apart in an overlay, and few enough to compress.


def fitted(height: int, width: int, side: int = THUMBNAIL_SIDE) -> tuple[int, int]:
    """Return the size of that shape whose longer side is at most `side`."""
    scale = min(1.0, side / max(height, width))
    return max(1, round(height * scale)), max(1, round(width * scale))


def encode_image(image: Image, size: tuple[int, int]) -> bytes:
    """Return JPEG of at most `THUMBNAIL_BYTES`, giving up quality and then size to get there.

    WebP would be about a quarter smaller, but takes longer to encode than SSIM takes to compute.
    """
    small = cv2.cvtColor(preview(image, *size), cv2.COLOR_RGB2BGR)
    for quality in _QUALITIES:
        # Pillow's encoder would hold the interpreter's lock.
        options = (cv2.IMWRITE_JPEG_QUALITY, quality, cv2.IMWRITE_JPEG_OPTIMIZE, 1)
        encoded = cv2.imencode(".jpg", small, options)[1].tobytes()
        if len(encoded) <= THUMBNAIL_BYTES:
            return encoded
    return encode_image(image, fitted(*size, side=max(size) * 2 // 3))


def encode_jpeg(image: Image) -> bytes:
    """Return a JPEG that is fit to judge a picture by, made from the pixels alone."""
    stream = io.BytesIO()
    # Full colour resolution: subsampling would hide the fringes that raters look for.
    PIL.Image.fromarray(image).save(stream, "JPEG", quality=92, subsampling=0)
    return stream.getvalue()


def encode_mask(mask: Mask) -> bytes:
    """Return a one-bit PNG, at a thumbnail's size."""
    small = preview(mask * np.uint8(255), *fitted(mask.shape[0], mask.shape[1]))
    return _png(PIL.Image.fromarray(small > 127))


def encode_map(error: Floats) -> bytes:
    """Return a coarse grey PNG of an error that runs from 0 to 1."""
    height, width = fitted(error.shape[0], error.shape[1], _MAP_SIDE)
    full = PIL.Image.fromarray(np.nan_to_num(error).clip(0, 1).astype(np.float32))
    levels = np.rint(
        np.asarray(full.resize((width, height), PIL.Image.Resampling.BOX)) * _MAP_LEVELS
    )
    return _png(PIL.Image.fromarray((levels * (255 // _MAP_LEVELS)).astype(np.uint8)))


def _png(image: PIL.Image.Image) -> bytes:
    encoded = io.BytesIO()
    image.save(encoded, "PNG")
    return encoded.getvalue()
