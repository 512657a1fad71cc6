"""A task's masks as arrays, read the way its suite asks."""

from typing import Any

from editgauge.core.types import Mask
from editgauge.images.masks import read_mask
from editgauge.images.resize import resize_mask
from editgauge.suites.model import InMemory, Task
from editgauge.suites.parsing import derive_mask


def task_mask(task: Task[Any], height: int, width: int) -> Mask | None:
    """Return the task's mask at the given size, its source's; None if it has no mask."""
    if task.mask is None:
        return None
    if isinstance(task.mask, InMemory):
        return resize_mask(task.mask.pixels, height, width)
    if task.mask_is_derived:
        return resize_mask(derive_mask(task), height, width)
    mask = read_mask(task.mask, invert=task.invert_mask, labels=task.mask_labels)
    return resize_mask(mask, height, width)


def task_occluders(task: Task, height: int, width: int) -> Mask | None:
    """Return what must stay in front, at the given size; None if the task does not say."""
    if task.occluders is None:
        return None
    return resize_mask(read_mask(task.occluders), height, width)
