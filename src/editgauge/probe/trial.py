"""Scoring a probe's edits, with the loop and the cache that `score` uses."""

import io
import tempfile
from collections import Counter, defaultdict
from collections.abc import Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

import PIL.Image

from editgauge.core.atomic import write_atomically
from editgauge.core.errors import ResourceError
from editgauge.core.types import Image
from editgauge.engine.loop import Scorer
from editgauge.images.resize import resize_image
from editgauge.images.thumbnails import fitted
from editgauge.metrics.base import Reading
from editgauge.probe.edits import Change, Recipe
from editgauge.probe.own_metrics import Function
from editgauge.probe.subject import Basis, Subject
from editgauge.protocols.columns import add_totals
from editgauge.scoring.jobs import Job

_PICTURE_SIDE = 220


@dataclass
class Trial:
    """All that was measured.

    Attributes:
        readings: By change, then by task.
        left_out: By change, how many tasks could not have it, for each reason.
        bases: Where each task's good edit came from.
        examples: By a change's name: one task's id, its good edit, and its picture by strength.
    """

    readings: dict[Change, dict[str, Reading]] = field(default_factory=lambda: defaultdict(dict))
    left_out: dict[Change, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    bases: dict[str, Basis] = field(default_factory=dict)
    examples: dict[str, tuple[str, Image, dict[str, Image]]] = field(default_factory=dict)

    def run(
        self,
        subjects: Iterable[Subject],
        recipe: Recipe,
        scorer: Scorer,
        overall: tuple[str, ...],
        functions: Sequence[Function],
    ) -> Generator[int]:
        """Make and score the edits, yielding once for each change of each task.

        An edit is on disk only until it is scored, so neither disk nor memory grows with the
        number of tasks.
        """
        waiting: dict[Path | None, Reading] = {}
        numbers = count()

        def jobs(folder: Path) -> Iterator[Job]:
            for subject in subjects:
                task = subject.scene.task
                for change, image in self._edits(subject, recipe):
                    reading = self.readings[change][task.id] = Reading()
                    for function in functions:
                        reading.update(function(subject.scene, image))
                    file = folder / f"{next(numbers)}.png"
                    write_atomically(file, _png(image))
                    waiting[file] = reading
                    yield Job(task, change.name, file=file)

        scored = shown = 0
        with tempfile.TemporaryDirectory(prefix="editgauge-") as folder:
            for outcome in scorer.score(jobs(Path(folder))):
                assert outcome.job.file, "every job was given a file"
                if outcome.status != "ok":
                    raise ResourceError(outcome.reading.notes["status"])
                outcome.job.file.unlink()
                add_totals(outcome.reading, overall)
                waiting.pop(outcome.job.file).update(outcome.reading)
                scored += 1
                settled = scored + self._count_left_out()
                yield from range(shown, settled)
                shown = settled
        yield from range(shown, scored + self._count_left_out())

    def _count_left_out(self) -> int:
        return sum(reasons.total() for reasons in self.left_out.values())

    def _edits(self, subject: Subject, recipe: Recipe) -> Iterator[tuple[Change, Image]]:
        task = subject.scene.task.id
        self.bases[task] = subject.basis
        for edit in recipe.edits(subject):
            change = edit.change
            if edit.image is None:
                self.left_out[change][edit.reason] += 1
                continue
            if change.name not in self.examples:
                self.examples[change.name] = task, _small(subject.good), {}
            shown, _, pictures = self.examples[change.name]
            if shown == task:
                pictures[change.strength] = _small(edit.image)
            yield change, edit.image


def _png(image: Image) -> bytes:
    encoded = io.BytesIO()
    PIL.Image.fromarray(image).save(encoded, "PNG", compress_level=1)
    return encoded.getvalue()


def _small(image: Image) -> Image:
    return resize_image(image, *fitted(image.shape[0], image.shape[1], _PICTURE_SIDE))
