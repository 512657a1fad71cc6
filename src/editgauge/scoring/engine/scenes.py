"""Keeping the work on recent tasks, for a caller who comes back with another output."""

import math
from collections import OrderedDict
from typing import Any

from editgauge.metrics.scene import Scene
from editgauge.suites.model import InMemory, Task

_MAX_PIXELS = 56_000_000
_FIXED_PIXELS = 1_000_000  # What a scene keeps at fixed sizes weighs about as much.
_MAX_USES = 200  # Outputs of ever new sizes would each leave a little in it.


class RecentScenes:
    """The scenes of one protocol's latest tasks, within a few hundred megabytes."""

    def __init__(self) -> None:
        self._scenes: OrderedDict[str, tuple[Scene, int]] = OrderedDict()

    def get(self, task: Task[Any]) -> Scene:
        """Return the scene of a task with the same content, or a new one."""
        scene, uses = self._scenes.pop(task.content_key, (Scene(task), 0))
        if uses < _MAX_USES:
            self._scenes[task.content_key] = scene, uses + 1
        while sum(_pixels(kept.task) for kept, _ in self._scenes.values()) > _MAX_PIXELS:
            self._scenes.popitem(last=False)
        return scene


def _pixels(task: Task[Any]) -> int:
    pictures = task.source, task.mask, task.reference, task.truth
    held = (math.prod(each.pixels.shape[:2]) for each in pictures if isinstance(each, InMemory))
    return _FIXED_PIXELS + sum(held)
