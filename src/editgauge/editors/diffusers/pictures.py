"""A request's pictures and size, as a preset's pipeline takes them."""

from typing import Any

import numpy as np
import PIL.Image

from editgauge.editors.base import Request
from editgauge.editors.diffusers.presets import Picture, Preset
from editgauge.images.resize import resize_image, resize_mask, size_for_area

Budget = tuple[int, int]
"""The least and the most pixels that a picture may have."""

CANNY_THRESHOLDS = (100, 200)


def working_size(shape: tuple[int, ...], preset: Preset, budget: Budget) -> tuple[int, int]:
    """Return the height and width nearest to a picture's own that the pipeline can work at."""
    height, width = shape[:2]
    area = preset.fixed_pixels or min(max(height * width, budget[0]), budget[1])
    return size_for_area(height, width, area, preset.multiple)


def size_arguments(request: Request, preset: Preset, budget: Budget) -> dict[str, Any]:
    """Return what keeps the pipeline from making a square, or from following another picture."""
    height, width = working_size(request.source.shape, preset, budget)
    if preset.sizing == "input":
        return {}
    if preset.sizing == "area":
        return {"height": height, "width": width, "max_area": height * width, "_auto_resize": False}
    return {"height": height, "width": width}


def picture_arguments(request: Request, preset: Preset, budget: Budget) -> dict[str, Any]:
    """Return the track's pictures under the names that the pipeline knows them by."""

    def draw(picture: Picture) -> PIL.Image.Image:
        return _draw(picture, request, preset, budget)

    return {
        argument: [draw(picture) for picture in fed] if isinstance(fed, tuple) else draw(fed)
        for argument, fed in preset.feeds[request.track].items()
    }


def _draw(picture: Picture, request: Request, preset: Preset, budget: Budget) -> PIL.Image.Image:
    image = request.reference if picture == "reference" else request.source
    assert image is not None
    # A pipeline with a fixed area does its own resizing, and a second would shift the shape.
    size = image.shape[:2] if preset.fixed_pixels else working_size(image.shape, preset, budget)
    if picture == "mask":
        assert request.mask is not None
        pixels = resize_mask(request.mask, *size).astype(np.uint8) * 255
    else:
        pixels = resize_image(image, *size)
    if picture == "edges":
        import cv2

        return PIL.Image.fromarray(cv2.Canny(pixels, *CANNY_THRESHOLDS)).convert("RGB")
    return PIL.Image.fromarray(pixels).convert("RGB")
