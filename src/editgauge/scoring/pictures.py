"""Thumbnails of a task's inputs and of its outputs, drawn once and cached."""

from base64 import b64decode, b64encode
from collections.abc import Callable, Mapping

from editgauge.cache.store import Cache
from editgauge.core.digests import digest_data
from editgauge.core.errors import InputError
from editgauge.core.types import Image
from editgauge.images.thumbnails import (
    THUMBNAIL_SIDE,
    THUMBNAIL_VERSION,
    encode_image,
    encode_mask,
    fitted,
)
from editgauge.metrics.scene import Scene
from editgauge.scoring.jobs import digest_task

MAX_CASES = 1_500
"""The most outputs that a run's gallery shows."""

Files = Mapping[str, bytes]
"""By kind."""


def input_pictures(scene: Scene, cache: Cache) -> Files:
    """Return pictures of the inputs that a task has."""
    return _cached(digest_task(scene.suite, scene.task), lambda: _draw_inputs(scene), cache)


def output_picture(key: str, scene: Scene, output: Callable[[], Image], cache: Cache) -> Files:
    """Return a picture of what was scored under `key`, in the frame's shape."""
    return _cached(key, lambda: {"output": encode_image(output(), fitted(*scene.size))}, cache)


def _cached(content: str, draw: Callable[[], Files], cache: Cache) -> Files:
    key = digest_data("thumbnails", THUMBNAIL_VERSION, content)
    if (texts := cache.get_json(key)) is not None:
        return {kind: b64decode(text) for kind, text in texts.items()}
    try:
        files = draw()
    except InputError:
        # The file went away after it was scored. The scores stand, and the page notes the gap.
        return {}
    cache.put_json(key, {kind: b64encode(file).decode() for kind, file in files.items()})
    return files


def _draw_inputs(scene: Scene) -> Files:
    task, size = scene.task, fitted(*scene.size)
    files = {
        column: encode_image(getattr(scene, column), size)
        for column in ("source", "truth")
        if task.has(column)
    }
    if task.has("source", "reference"):
        height, width = scene.reference.shape[:2]
        size = fitted(height, width, THUMBNAIL_SIDE * 2 // 3)
        files["reference"] = encode_image(scene.reference, size)
    if task.mask:
        files["mask"] = encode_mask(scene.mask)
    return files
