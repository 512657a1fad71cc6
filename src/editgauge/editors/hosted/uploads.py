"""A request's pictures within a service's limits."""

from dataclasses import dataclass

from editgauge.core.types import Image, Mask
from editgauge.editors.base import Request
from editgauge.images.files import encode_png
from editgauge.images.resize import resize_image, resize_mask


@dataclass(frozen=True, eq=False)
class Uploads:
    """What is sent. The files are PNG, without metadata.

    Attributes:
        size: That of the source and the mask as they are sent, as `WIDTHxHEIGHT`.
    """

    source: bytes
    mask: Mask | None
    reference: bytes | None
    size: str


def uploads_for(request: Request, *, most_bytes: int) -> Uploads:
    """Encode the pictures at their own sizes, shrinking only one whose file would be too large."""
    source, (height, width) = _png_within(request.source, most_bytes)
    mask, reference = request.mask, request.reference
    return Uploads(
        source=source,
        mask=None if mask is None else resize_mask(mask, height, width),
        reference=None if reference is None else _png_within(reference, most_bytes)[0],
        size=f"{width}x{height}",
    )


def _png_within(image: Image, most_bytes: int) -> tuple[bytes, tuple[int, int]]:
    scale = 1.0
    while True:
        height, width = (max(1, round(side * scale)) for side in image.shape[:2])
        content = encode_png(resize_image(image, height, width))
        if len(content) <= most_bytes:
            return content, (height, width)
        scale *= 0.95 * (most_bytes / len(content)) ** 0.5
