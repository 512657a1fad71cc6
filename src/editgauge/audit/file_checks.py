"""Sorting a suite's faults into those of one task's files and those of the manifest."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from editgauge.core.errors import InputError
from editgauge.core.images import image_size
from editgauge.suites.content import Memo, check_content
from editgauge.suites.model import Suite, Task

UNREADABLE, MISMATCHED = "file-unreadable", "file-size-mismatched"

_ASPECT_SLACK = 0.03  # Editors round their sizes to multiples of 8 or 16.


def file_faults(suite: Suite, faults: Sequence[str], memo: Memo) -> dict[str, dict[str, str]]:
    """Return the reasons of each task that `score` would refuse, by its id.

    Raises:
        InputError: The manifest itself is at fault, as when an id is used twice.
    """
    by_place = defaultdict(list)
    for fault in faults:
        by_place[fault.partition(": ")[0]].append(fault)
    reasons, explained = {}, set()
    for task in suite.tasks:
        if not (own := by_place.get(task.place.partition(": ")[0])):
            continue
        # Checking the task alone tells its files' faults from its row's, whatever their words.
        found = check_content(replace(suite, tasks=(task,)), memo=memo)[1]
        imageless = not (task.source or task.truth)
        if imageless and len(rest := [fault for fault in own if fault not in found]) == 1:
            found += rest
        if found:
            code = UNREADABLE if imageless or not all(task.digests.values()) else MISMATCHED
            reasons[task.id] = {code: " ".join(f.removeprefix(f"{task.place}: ") for f in found)}
            explained.update(found)
    if others := [fault for fault in faults if fault not in explained]:
        raise InputError(*others)
    return reasons


def truth_misfit(task: Task) -> str | None:
    """Say so if a readable task's truth has another shape than its source."""
    if not (task.source and task.truth):
        return None
    (height, width), (rows, columns) = image_size(task.truth), image_size(task.source)
    if abs(width * rows / (height * columns) - 1) <= _ASPECT_SLACK:
        return None
    return f"truth is {width}x{height} but source is {columns}x{rows}, another aspect ratio"
