"""The random order in which a suite's tasks are reviewed.

It follows from the tasks' content, so every run of a suite draws the same ones, and a larger sample
extends a smaller. Slices are interleaved, so each has its share of any first part of the order.
"""

from collections import Counter, defaultdict

from editgauge.core.digests import digest_data
from editgauge.results.data import OUTPUT_DIGEST_LENGTH
from editgauge.suites.model import Suite

_MAX_STRATA = 30


def drawing_order(suite: Suite) -> dict[str, str]:
    """Return each task's id with the digest of its content, in order."""
    axes: list[str] = []
    for axis in dict.fromkeys([*suite.balance, *suite.axes]):
        cells = {tuple(task.tags.get(a, "") for a in (*axes, axis)) for task in suite.tasks}
        axes += [axis] if len(cells) <= _MAX_STRATA else []

    contents, strata = {}, defaultdict(list)
    copies: Counter[str] = Counter()
    for task in suite.tasks:
        # Copies of one task are tasks of their own in every mean, so they are here too.
        digest = digest_data(task.content_key, copies[task.content_key])
        copies[task.content_key] += 1
        contents[task.id] = digest[:OUTPUT_DIGEST_LENGTH]
        strata[tuple(task.tags.get(axis, "") for axis in axes)].append(task.id)

    places: dict[str, float] = {}
    for tasks in strata.values():
        tasks.sort(key=contents.__getitem__)
        # With a random start, a task is as likely to be drawn in a small slice as in a large one.
        start = int(digest_data("start", contents[tasks[0]]), 16) / 2**256
        places |= {task: (rank + start) / len(tasks) for rank, task in enumerate(tasks)}
    return {task: contents[task] for task in sorted(places, key=places.__getitem__)}
