"""What the engine is asked, and what it answers."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

from editgauge.core.digests import require_digest
from editgauge.core.errors import InputError
from editgauge.core.types import Image
from editgauge.images.files import Encoded, read_image
from editgauge.metrics.base import Reading
from editgauge.metrics.protocols.model import MetricSet
from editgauge.metrics.scene import Scene
from editgauge.suites.model import Task

Tag = TypeVar("Tag")


@dataclass(frozen=True)
class Derived:
    """An output that is made from the task's own inputs. Equal names must make equal pictures."""

    name: str
    make: Callable[[Scene], Image]


@dataclass(frozen=True, eq=False)
class Job(Generic[Tag]):
    """One picture to measure. Jobs in a row that hold the same `task` share its decoded inputs.

    Attributes:
        tag: Whatever its caller will know it by.
        output: None for metrics that measure the task's inputs alone.
        saw_reference: Whether the output's maker was shown the reference, and so answers for it.
        is_judged: Whether it is worth a model judge's call.
    """

    tag: Tag
    task: Task[Any]
    metrics: MetricSet
    output: Path | Encoded | Image | Derived | None = None
    saw_reference: bool = True
    is_judged: bool = True

    @property
    def answers_for_reference(self) -> bool:
        """Whether there is a reference, and the output's maker saw it."""
        return self.saw_reference and self.task.has("reference")


@dataclass(frozen=True)
class Outcome(Generic[Tag]):
    """What became of a job.

    Attributes:
        key: Where the cache holds the reading; None if nothing was looked up.
        digest: That of the output's file or array.
        failure: Why the output could not be read. The reading is then empty.
    """

    job: Job[Tag]
    reading: Reading
    key: str | None = None
    digest: str | None = None
    failure: str | None = None

    def picture(self, scene: Scene) -> Image:
        """Return the job's output, or with none its task's frame.

        Raises:
            UnreadableOutput: The file is no picture.
        """
        given = self.job.output
        if given is None:
            frame: Image = getattr(scene, scene.task.frame_column)
            return frame
        if isinstance(given, Derived):
            return given.make(scene)
        if not isinstance(given, Path | Encoded):
            return given
        try:
            image = read_image(given)
        except InputError as error:
            raise UnreadableOutput(*error.problems) from error
        if self.digest and isinstance(given, Path):
            require_digest(given, self.digest)
        return image


class UnreadableOutput(InputError):
    """The output is at fault, which costs one row and does not stop the rest."""
