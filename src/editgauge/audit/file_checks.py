"""Sorting a suite's faults into those of one task's files and those of the manifest."""

import re
from collections import defaultdict
from collections.abc import Sequence

from editgauge.core.errors import InputError
from editgauge.core.images import image_size
from editgauge.suites.model import FILE_COLUMNS, Suite, Task

UNREADABLE, MISMATCHED = "file-unreadable", "file-size-mismatched"

_OF_A_FILE = re.compile(rf"(.+?): ((?:{'|'.join(FILE_COLUMNS)}|names no image\.) .*)", re.DOTALL)
_MISFIT = re.compile(r"\w+ is \d+x\d+ but ")
_ASPECT_SLACK = 0.03  # Editors round their sizes to multiples of 8 or 16.


def file_faults(suite: Suite, faults: Sequence[str]) -> dict[str, dict[str, str]]:
    """Return the reasons of each task that `score` would refuse, by its id.

    Raises:
        InputError: The manifest itself is at fault, as when an id is used twice.
    """
    ids = {task.place: task.id for task in suite.tasks}
    reasons: defaultdict[str, dict[str, str]] = defaultdict(dict)
    others = []
    for fault in faults:
        if (found := _OF_A_FILE.match(fault)) and found[1] in ids:
            known = reasons[ids[found[1]]]
            code = MISMATCHED if _MISFIT.match(found[2]) else UNREADABLE
            known[code] = f"{known.get(code, '')} {found[2]}".strip()
        else:
            others.append(fault)
    if others:
        raise InputError(*others)
    return dict(reasons)


def truth_misfit(task: Task) -> str | None:
    """Say so if a readable task's truth has another shape than its source."""
    if not (task.source and task.truth):
        return None
    (height, width), (rows, columns) = image_size(task.truth), image_size(task.source)
    if abs(width * rows / (height * columns) - 1) <= _ASPECT_SLACK:
        return None
    return f"truth is {width}x{height} but source is {columns}x{rows}, another aspect ratio"
