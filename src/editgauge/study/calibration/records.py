"""What a calibration found."""

from typing import Literal

from pydantic import Field

from editgauge.core.record import Record
from editgauge.results.grader import Grade


class Agreement(Record):
    """The share of people's answers that a score agrees with, on photos that it was not fitted on.

    Attributes:
        gain_low: With `gain_high`, the 95% interval of `after` less `before`.
        raters: The same share for the other raters of the same outputs, if there were any.
        adopted: The fit beats both the default and guessing, beyond that interval. It is kept
            whole if it does so for either `quality` or `accepted`.
    """

    before: float
    after: float
    gain_low: float
    gain_high: float
    raters: float | None
    adopted: bool


class Flips(Record):
    """How the fit changes the verdicts on a run's outputs.

    Attributes:
        passed: The outputs that most of their raters passed. The last two counts are of those.
    """

    outputs: int
    now_accepted: int
    now_rejected: int
    passed: int
    passed_rejected_before: int
    passed_rejected_after: int


class Calibration(Record):
    """The outcome of `calibrate`.

    Attributes:
        outcome: Unless it is `calibrated`, the protocol that was written keeps the default. It is
            `unsafe` if the fit would reject most passes, or the truth while it accepts a fake.
        flips: What the fit changes, or would have changed. None if there was no gain.
        out: The protocol's file, if one was written.
        order: For `quality`, over clear preferences. None with too few.
        verdicts: For `accepted`. None without enough of both passes and fails.
        weights: By dimension, the power to which its score is raised.
        grader: By dimension, how its measures make it. Empty if the protocol has no grader.
    """

    outcome: Literal["calibrated", "no gain", "too few votes", "unsafe"]
    answers: int
    photos: int
    order: Agreement | None = None
    verdicts: Agreement | None = None
    weights: dict[str, float]
    grader: dict[str, Grade] = Field(default_factory=dict)
    threshold: float
    flips: Flips | None = None
    out: str | None = None
    warnings: tuple[str, ...] = ()
