"""Slice axes that are derived from a task's inputs."""

from dataclasses import replace

from editgauge.suites.model import Suite, Task

_SMALL, _LARGE = 0.05, 0.25


def mask_size(task: Task) -> str:
    """Return small (under 5% of the frame), large (over 25%) or medium; "" without a mask."""
    if task.mask_share is None:
        return ""
    return (
        "small" if task.mask_share < _SMALL else "large" if task.mask_share > _LARGE else "medium"
    )


def with_mask_size(suite: Suite) -> Suite:
    """Add the `mask_size` axis, unless the suite has no masks or declares its own."""
    if "mask_size" in suite.axes or not any(task.mask for task in suite.tasks):
        return suite
    tasks = [replace(t, tags={**t.tags, "mask_size": mask_size(t)}) for t in suite.tasks]
    return replace(suite, tasks=tuple(tasks), axes=(*suite.axes, "mask_size"))
