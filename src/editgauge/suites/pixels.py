"""A task's pictures and masks as arrays, read the way its suite asks."""

from functools import partial
from pathlib import Path
from typing import Any

from editgauge.core.digests import require_digest
from editgauge.core.types import Image, Mask
from editgauge.images.files import read_image
from editgauge.images.masks import read_mask
from editgauge.images.resize import resize_mask
from editgauge.images.transparency import read_reference, read_source
from editgauge.suites.model import InMemory, Task
from editgauge.suites.parsing import derive_mask


def task_image(task: Task[Any], column: str) -> Image:
    """Return the task's `source`, `reference` or `truth`, at its own size."""
    given = getattr(task, column)
    if isinstance(given, InMemory):
        return given.pixels
    if column == "source":
        image = read_source(given, partial(task_mask, task))
    else:  # A reference that stands for the truth is no product photo.
        image = (
            read_reference(given) if column == "reference" and task.source else read_image(given)
        )
    require_unchanged(task, column)
    return image


def require_unchanged(task: Task[Any], *columns: str) -> None:
    """Call this after reading files: what is worked out from them is cached under their digests."""
    for column in columns:
        if isinstance(file := getattr(task, column), Path) and task.digests.get(column):
            require_digest(file, task.digests[column])


def task_mask(task: Task[Any], height: int, width: int) -> Mask | None:
    """Return the task's mask at the given size, its source's; None if it has no mask."""
    if task.mask is None:
        return None
    if isinstance(task.mask, InMemory):
        return resize_mask(task.mask.pixels, height, width)
    if task.mask_is_derived:
        return resize_mask(derive_mask(task), height, width)
    mask = read_mask(task.mask, invert=task.invert_mask, labels=task.mask_labels)
    require_unchanged(task, "mask")
    return resize_mask(mask, height, width)


def task_occluders(task: Task, height: int, width: int) -> Mask | None:
    """Return what must stay in front, at the given size; None if the task does not say."""
    if task.occluders is None:
        return None
    return resize_mask(read_mask(task.occluders), height, width)
