"""What choosing the best of several tries gives."""

from editgauge.core.record import Record


class Choice(Record):
    """A task's best try.

    Attributes:
        quality: None if no try could be scored.
        file: None if it is not there, or the run's outputs have moved.
        reasons: Why it is not accepted.
    """

    task: str
    seed: int
    quality: float | None
    file: str | None
    reasons: tuple[str, ...]


class Yield(Record):
    """The share of tasks with an accepted output among so many tries, and its 95% interval."""

    tries: int
    share: float
    low: float | None
    high: float | None


class Selection(Record):
    """One system's best outputs.

    Attributes:
        chosen: For each task that has an accepted output, the one of the highest `quality`.
        unsolved: For each other task, its best try.
        yields: For each number of tries, averaged over every choice of that many seeds.
    """

    system: str
    chosen: tuple[Choice, ...]
    unsolved: tuple[Choice, ...]
    yields: tuple[Yield, ...]
