"""A task's files."""

from pathlib import Path

from editgauge.suites.model import Task


def files_of(task: Task) -> dict[Path, str]:
    """Return the SHA-256 that each had when the suite was read."""
    # A derived mask has a digest, but no file of its own.
    columns = (c for c in task.digests if not (c == "mask" and task.mask_is_derived))
    return {getattr(task, column): task.digests[column] for column in columns}
