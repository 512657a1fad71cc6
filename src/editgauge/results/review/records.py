"""The records of a run's `review.json`."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Annotated, Self

from pydantic import AwareDatetime, Field, StringConstraints

from editgauge.core.record import Record

REVIEW_FORMAT = 1


class Label(Record):
    """What a person said of one picture.

    Attributes:
        usable: None once undone or withdrawn, so that an older copy of the answer cannot come back.
        time: Of two labels of one picture, the later stands.
        inherited: It was given in another run's review, and came through the cache.
    """

    usable: bool | None
    fault: str | None = None
    time: AwareDatetime = Field(default_factory=lambda: datetime.now(UTC))
    inherited: bool = False


class Exported(Record):
    """A row of an exported table, with the `label_key` of the picture that it then stood for."""

    task: str
    system: str
    key: str


class Review(Record):
    """A run's random order of tasks, and the labels that are known.

    Attributes:
        tasks: Every task's id and the digest of its content, in the order in which they are drawn.
        sample: How many of them have been drawn.
        first_seed: Each system's first seed is reviewed, as in a study, and not a random one.
        labels: By `label_key`.
        exported: By the path in the table, which several systems or tasks may share.
        sheets: The digests of tables that have been read, and so may be written over.
    """

    format_version: int = REVIEW_FORMAT
    tasks: dict[str, Annotated[str, StringConstraints(pattern="^[0-9a-f]+$")]]
    sample: int = Field(default=0, ge=0)
    first_seed: bool = False
    labels: dict[str, Label] = Field(default_factory=dict)
    exported: dict[str, tuple[Exported, ...]] = Field(default_factory=dict)
    sheets: tuple[str, ...] = ()

    @property
    def drawn(self) -> list[str]:
        """The sample's tasks, in order."""
        return list(self.tasks)[: self.sample]

    @property
    def answers(self) -> dict[str, Label]:
        """The labels that have not been undone or withdrawn."""
        return {key: label for key, label in self.labels.items() if label.usable is not None}

    def with_labels(self, labels: Mapping[str, Label]) -> Self:
        """Return the review with more labels."""
        return self.model_copy(update={"labels": latest(self.labels, labels)})

    def with_sheets(self, digests: Sequence[str]) -> Self:
        """Return the review with more tables noted as read."""
        return self.model_copy(update={"sheets": tuple(sorted({*self.sheets, *digests}))})

    def with_sample(self, tasks: int) -> Self:
        """Return the review with a sample of at least so many tasks, if there are that many."""
        return self.model_copy(update={"sample": min(max(self.sample, tasks), len(self.tasks))})

    def following(self, drawn: Sequence[str], first_seed: bool) -> Self:
        """Return the review with another random sample of its tasks in front of its own."""
        first = dict.fromkeys([*drawn, *self.drawn])
        tasks = {task: self.tasks[task] for task in (*first, *self.tasks)}
        update = {"tasks": tasks, "sample": len(first), "first_seed": first_seed}
        return self.model_copy(update=update)


def label_key(task: str, picture: str) -> str:
    """Return what a label is kept under, given the digests of a task and of an output's file."""
    return f"{task}:{picture}"


def latest(labels: Mapping[str, Label], more: Mapping[str, Label]) -> dict[str, Label]:
    """Return both sets of labels, with the later one where they share a picture."""
    newer = {k: new for k, new in more.items() if k not in labels or labels[k].time <= new.time}
    return {**labels, **newer}
