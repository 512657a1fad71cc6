"""A task's inputs in memory, shared by every output of that task."""

from typing import Any

from editgauge.core.memo import Memoized
from editgauge.core.types import Image, Mask
from editgauge.images.files import image_size
from editgauge.images.regions import dilate
from editgauge.images.resize import resize_image
from editgauge.metrics.region.found import FoundRegion
from editgauge.suites.model import InMemory, Task
from editgauge.suites.pixels import task_image, task_mask

BAND = 7
"""Pixels around a mask in which an editor may blend."""


class NotMeasurable(Exception):
    """Raised with the reason why a metric's columns stay empty for this output."""


class Scene(Memoized):
    """Decodes each input when it is first used, and remembers source-side work.

    A metric may use only the inputs that it lists as required, or that it finds in `task`.

    Attributes:
        found: What the protocol's finder made of the task, if it has one.
    """

    def __init__(self, task: Task[Any]) -> None:
        super().__init__()
        self.task = task
        self.found: FoundRegion | None = None

    @property
    def source(self) -> Image:
        """The image to edit."""
        return self.once(_read, "source")

    @property
    def reference(self) -> Image:
        """The swatch or garment, at its own size."""
        return self.once(_read, "reference")

    @property
    def truth(self) -> Image:
        """The known-good output, at the frame's size."""
        return self.once(_truth)

    @property
    def mask(self) -> Mask:
        """Where the edit belongs, at the frame's size."""
        return self.once(_mask)

    @property
    def size(self) -> tuple[int, int]:
        """The frame's height and width: the source's, or with no source the truth's."""
        return self.once(_size)

    def outside(self, band: int) -> Mask:
        """Return the pixels further than `band` from the mask, and from all that it may be."""
        return self.once(_outside, band)

    def spared(self, band: int) -> Mask:
        """Return what lies `outside`, less anything that has to go though the mask missed it."""
        return self.once(_spared, band)

    @property
    def has_region(self) -> bool:
        """Whether it has a `mask`, given or found."""
        return bool(self.task.mask or (self.found and not self.found.failure))


def _read(scene: Scene, column: str) -> Image:
    return task_image(scene.task, column)


def _size(scene: Scene) -> tuple[int, int]:
    frame = scene.task.frame
    return frame.pixels.shape[:2] if isinstance(frame, InMemory) else image_size(frame)


def _truth(scene: Scene) -> Image:
    return resize_image(scene.once(_read, "truth"), *scene.size)


def _mask(scene: Scene, generous: bool = False) -> Mask:
    if (mask := task_mask(scene.task, *scene.size)) is not None:
        return mask
    if scene.found is None or scene.found.failure:
        raise NotMeasurable(scene.found.failure if scene.found else "the task has no mask")
    return scene.found.mask(scene.size, generous=generous)


def _outside(scene: Scene, band: int) -> Mask:
    return ~dilate(scene.mask if scene.task.mask else _mask(scene, generous=True), band)


def _spared(scene: Scene, band: int) -> Mask:
    gone = scene.found.gone(scene.size) if scene.found else None
    return scene.outside(band) if gone is None else scene.outside(band) & ~dilate(gone, 2 * band)
