"""Keeping the work on recent tasks, for a caller who comes back with another output."""

import math
from collections import OrderedDict
from typing import Any

from editgauge.metrics.scene import Scene
from editgauge.suites.model import InMemory, Task

_MAX_PIXELS = 64_000_000
_FIXED_PIXELS = 1_000_000  # What a scene keeps at fixed sizes weighs about as much.


class RecentScenes:
    """The scenes of one protocol's latest tasks, within a few hundred megabytes."""

    def __init__(self) -> None:
        self._scenes: OrderedDict[str, Scene] = OrderedDict()

    def get(self, task: Task[Any]) -> Scene:
        """Return the scene of a task with the same content, or a new one."""
        scene = self._scenes.setdefault(task.content_key, Scene(task))
        self._scenes.move_to_end(task.content_key)
        while sum(_FIXED_PIXELS + pixels_held(s.task) for s in self._scenes.values()) > _MAX_PIXELS:
            self._scenes.popitem(last=False)
        return scene


def pixels_held(task: Task[Any]) -> int:
    """Return how many pixels the task's pictures have in memory."""
    pictures = task.source, task.reference, task.truth
    return sum(math.prod(p.pixels.shape[:2]) for p in pictures if isinstance(p, InMemory))
