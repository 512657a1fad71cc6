"""The records of `summary.json`."""

from pydantic import BaseModel, ConfigDict

from editgauge.core.run import Column, SetColumn, Status

SUMMARY_FORMAT = 1


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class Estimate(_Record):
    """A mean over tasks, each task being the mean of its seeds.

    Attributes:
        mean: None where no task has a value.
        low: The 95% interval's lower end; None with fewer than two independent tasks.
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


class Slice(_Record):
    """A slice's number of tasks, and its share of them: its weight in the plain mean."""

    n: int
    weight: float


class SetScore(_Record):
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


class SystemSummary(_Record):
    """One system's results.

    Attributes:
        rank: By the primary score's mean, from 1; equal means share one. An anchor has none.
        worse_than_nothing: Its mean `gated` is under the summary's `floor`. Never an anchor.
        statuses: The number of outputs with each status.
        scores: The plain mean of each column.
        slice_weighted: The same, with every slice of the summary's `weighted_by` weighing equally.
        slices: The plain means by axis, slice and column.
    """

    name: str
    anchor: bool
    rank: int | None
    worse_than_nothing: bool
    statuses: dict[Status, int]
    scores: dict[str, Estimate]
    slice_weighted: dict[str, Estimate]
    slices: dict[str, dict[str, dict[str, Estimate]]]
    set_scores: tuple[SetScore, ...]


class ProtocolId(_Record):
    """Which protocol made the numbers. Only numbers with the same digest may be compared."""

    name: str
    version: int | str
    digest: str


class Summary(_Record):
    """Everything that a report shows.

    Attributes:
        suite: The suite's name.
        n: Its number of tasks.
        primary: The column that ranks the systems.
        axes: The slices of each axis. Tasks without a tag form the slice "".
        by: The axes that reports show, in order.
        balance: The axis whose slices are meant to be of equal size.
        weighted_by: The axis behind the slice-weighted means.
        floor: The mean `gated` of the `identity` anchor: what doing nothing scores.
        systems: Systems and anchors, best first.
    """

    format_version: int = SUMMARY_FORMAT
    suite: str
    protocol: ProtocolId
    n: int
    primary: str
    columns: tuple[Column, ...]
    set_columns: tuple[SetColumn, ...]
    axes: dict[str, dict[str, Slice]]
    by: tuple[str, ...]
    balance: str | None
    weighted_by: str | None
    floor: float | None
    warnings: tuple[str, ...]
    systems: tuple[SystemSummary, ...]
