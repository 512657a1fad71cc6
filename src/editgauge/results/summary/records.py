"""The records of `summary.json`."""

from typing import Literal

from editgauge.core.column import Column
from editgauge.core.record import Record
from editgauge.results.data import RunInfo, SetColumn, Status

SUMMARY_FORMAT = 1


def decimals(column: Column) -> int:
    """Return how many decimals a score is written with."""
    return 2 if column.unit else 3


class Estimate(Record):
    """A mean over tasks, each task being the mean of its seeds.

    Attributes:
        mean: None where no task has a value.
        low: The 95% interval's lower end; None for a constant or under two independent tasks.
        high: Its upper end.
        n: The tasks in the mean, including those whose missing output counts as 0.
        coverage: The share of the expected outputs that were present and got this score; None
            where none was expected.
    """

    mean: float | None
    low: float | None
    high: float | None
    n: int
    coverage: float | None


class Difference(Record):
    """One system's score less another's, over the tasks that have a score for both.

    Attributes:
        baseline: The baseline's mean over those tasks; None where there are none.
        candidate: The candidate's.
        difference: Candidate − baseline, in the score's own units and whatever its direction.
        low: The lower end of its 95% interval; None with fewer than two independent tasks.
        high: The upper end.
        n: The number of those tasks.
    """

    baseline: float | None
    candidate: float | None
    difference: float | None
    low: float | None
    high: float | None
    n: int


class TrackEffect(Record):
    """What one more input does for a family: the mask (B − A) or the reference (C − B).

    Attributes:
        baseline: The family's entry on the track without that input.
        candidate: Its entry on the track with it.
        scores: The effect on each column.
    """

    family: str
    input: Literal["mask", "reference"]
    baseline: str
    candidate: str
    scores: dict[str, Difference]


class Slice(Record):
    """A slice's number of tasks, and its share of them: its weight in the plain mean."""

    n: int
    weight: float


class SetScore(Record):
    """A comparison of a set of outputs with a set of real images.

    Attributes:
        axis: With `slice`, the part of the suite that it covers; both None for the whole.
        n: The size of each set: the different sources with an output.
        floor: What n other real images would score, where n is enough to tell.
    """

    metric: str
    axis: str | None
    slice: str | None
    n: int
    value: float | None
    floor: float | None


class Rejection(Record):
    """One dimension on which a system's outputs were rejected.

    Attributes:
        count: For how many outputs it is a reason.
        task: Where it is worst, with the `reason` given there.
    """

    dimension: str
    count: int
    task: str
    reason: str


class ReviewedRate(Record):
    """The share of a system's outputs that the reviewer would call usable, with its 95% interval.

    Attributes:
        n: The sampled tasks that it rests on, including those whose output is missing.
        skipped: The sampled outputs without a label. The interval allows for any answer to them.
        agreement: The share of labels that `accepted` matches; None without that column.
        auc: How often the primary score puts a usable output above an unusable one.
        faults: How often the reviewer named each, the commonest first.
    """

    mean: float
    low: float | None
    high: float | None
    n: int
    skipped: int
    agreement: float | None
    auc: float | None
    faults: dict[str, int]


class SystemSummary(Record):
    """One system's results.

    Attributes:
        rank: By the primary score's mean, from 1, with each score that it lacks at its worst.
            Equal means share one. An anchor has none. Once every system is `reviewed`, it is by
            that rate.
        rank_range: The best and the worst rank that the tasks leave possible.
        tied_with: The ranked systems that it cannot be told apart from, best first.
        worse_than_nothing: Its mean `gated` is under the summary's `floor`. Never an anchor.
        statuses: The number of outputs with each status.
        scores: The plain mean of each column.
        slice_weighted: The same, with every slice of the summary's `weighted_by` weighing equally.
        slices: The plain means by axis, slice and column.
        reviewed: Its usable rate by the reviewer's standard, if it has been reviewed.
    """

    name: str
    anchor: bool
    rank: int | None
    rank_range: tuple[int, int] | None
    tied_with: tuple[str, ...]
    worse_than_nothing: bool
    statuses: dict[Status, int]
    scores: dict[str, Estimate]
    slice_weighted: dict[str, Estimate]
    slices: dict[str, dict[str, dict[str, Estimate]]]
    set_scores: tuple[SetScore, ...]
    rejections: tuple[Rejection, ...] = ()
    reviewed: ReviewedRate | None = None


class ProtocolId(Record):
    """Which protocol made the numbers. Only numbers with the same digest may be compared."""

    name: str
    version: int | str
    digest: str

    @classmethod
    def of(cls, info: RunInfo) -> "ProtocolId":
        """Return that of a run."""
        name, version = info.protocol["name"], info.protocol["version"]
        return cls(name=name, version=version, digest=info.protocol_digest)


class Summary(Record):
    """Everything that a report shows.

    Attributes:
        suite: The suite's name.
        n: Its number of tasks.
        verdict: What the leaderboard shows, in a sentence. A review comes before the score.
        score_verdict: If the verdict is a review's, what the score alone would say.
        primary: The column that ranks the systems.
        calibrated_on_suite: It was fitted on this suite, so a review uses it as it was before.
        axes: The slices of each axis. Tasks without a tag form the slice "".
        by: The axes that reports show, in order.
        balance: The axis whose slices are meant to be of equal size.
        weighted_by: The axis behind the slice-weighted means.
        floor: The mean `gated` of the `identity` anchor: what doing nothing scores.
        systems: Systems and anchors, best first.
        track_effects: The effects of the mask and of the reference, for each family.
    """

    format_version: int = SUMMARY_FORMAT
    suite: str
    protocol: ProtocolId
    n: int
    verdict: str
    score_verdict: str | None = None
    primary: str
    calibrated_on_suite: bool = False
    columns: tuple[Column, ...]
    set_columns: tuple[SetColumn, ...]
    axes: dict[str, dict[str, Slice]]
    by: tuple[str, ...]
    balance: str | None
    weighted_by: str | None
    floor: float | None
    warnings: tuple[str, ...]
    systems: tuple[SystemSummary, ...]
    track_effects: tuple[TrackEffect, ...]

    @property
    def reviewed(self) -> dict[str, ReviewedRate]:
        """The corrected rate of each system that has one."""
        return {system.name: system.reviewed for system in self.systems if system.reviewed}

    @property
    def primary_column(self) -> Column:
        """The column that `primary` names."""
        return next(column for column in self.columns if column.name == self.primary)
