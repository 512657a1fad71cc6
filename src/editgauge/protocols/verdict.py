"""`quality`, `accepted` and the reasons for a rejection, from a reading's dimensions."""

import math
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

from editgauge.core.column import REASON, Column
from editgauge.metrics.base import Reading

QUALITY = Column(
    name="quality",
    description="How usable the edit is; its weakest dimension rules",
    all_or_nothing=True,
)
ACCEPTED = Column(name="accepted", description="1 where the edit is usable", all_or_nothing=True)

_LEAST = 1e-3  # So that edits which fail outright on one dimension still differ by the others.
_OUTRIGHT = 0.1  # Failures under this are told in the order of the dimensions.
_WORTH_SAYING = 0.7


@dataclass(frozen=True)
class Verdict:
    """How a protocol decides.

    Attributes:
        dimensions: Columns from 0 to 1. Of `a or b`, the first that has a value counts.
        threshold: The least `quality` that is accepted.
        of_reference: The columns that are unfair to an editor that never saw the reference.
    """

    dimensions: tuple[str, ...]
    threshold: float
    of_reference: Collection[str] = ()

    def counted(self, scores: Mapping[str, float], saw_reference: bool) -> list[str]:
        """Return the column that stands for each dimension. One may have no value."""
        chosen = []
        for dimension in self.dimensions:
            names = alternatives([dimension])
            if fair := [name for name in names if saw_reference or name not in self.of_reference]:
                chosen.append(next((name for name in fair if name in scores), fair[-1]))
        return chosen

    def add_to(self, reading: Reading, saw_reference: bool) -> None:
        """Decide, and of the reasons that metrics offered keep those that explain a rejection."""
        scores, notes = reading.scores, reading.notes
        offered = take_reasons(reading)
        names = self.counted(scores, saw_reference)
        if empty := [name for name in names if name not in scores]:
            notes[QUALITY.name] = notes[ACCEPTED.name] = notes[empty[0]]
            return
        scores[QUALITY.name] = quality = combine(scores[name] for name in names)
        scores[ACCEPTED.name] = float(quality >= self.threshold)
        if quality < self.threshold:
            weakest, *others = sorted(names, key=lambda name: max(scores[name], _OUTRIGHT))
            # Beside a plain failure, a mild weakness is more often its echo than a second fault.
            limit = self.threshold if scores[weakest] < self.threshold else _WORTH_SAYING
            for name in (weakest, *(name for name in others if scores[name] < limit)):
                notes[REASON + name] = offered.get(REASON + name, f"{name} is {scores[name]:.2f}")


def alternatives(dimensions: Iterable[str]) -> list[str]:
    """Return every column that the dimensions name."""
    return [name for dimension in dimensions for name in dimension.split(" or ")]


def combine(scores: Iterable[float]) -> float:
    """Return exp(−√Σ ln² s): never above the weakest score, and hardly moved by slight flaws."""
    return math.exp(-math.hypot(*(math.log(max(score, _LEAST)) for score in scores)))


def take_reasons(reading: Reading) -> dict[str, str]:
    """Remove what metrics would say of a rejection, and return it by subject."""
    return {key: reading.notes.pop(key) for key in list(reading.notes) if key.startswith(REASON)}


def reasons(reading: Reading) -> list[str]:
    """Return why an edit was rejected, the gravest first."""
    return [text for subject, text in reading.notes.items() if subject.startswith(REASON)]
