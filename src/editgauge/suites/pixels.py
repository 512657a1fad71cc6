"""A task's masks as arrays, read the way its suite asks."""

from editgauge.core.types import Mask
from editgauge.images.masks import read_mask
from editgauge.images.resize import resize_mask
from editgauge.suites.model import Suite, Task
from editgauge.suites.parsing import derive_mask


def task_mask(suite: Suite, task: Task, height: int, width: int) -> Mask | None:
    """Return the task's mask at the given size, its source's; None if it has no mask."""
    if task.mask is None:
        return None
    if task.mask_is_derived:
        return resize_mask(derive_mask(task), height, width)
    mask = read_mask(task.mask, invert=suite.invert_masks, labels=suite.mask_labels)
    return resize_mask(mask, height, width)


def task_occluders(task: Task, height: int, width: int) -> Mask | None:
    """Return what must stay in front, at the given size; None if the task does not say."""
    if task.occluders is None:
        return None
    return resize_mask(read_mask(task.occluders), height, width)
