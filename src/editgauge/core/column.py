"""What a score is called, and what values it can take."""

from typing import Any

from pydantic import model_validator

from editgauge.core.errors import suggest
from editgauge.core.record import Frozen

REASON = "reason:"
"""Starts the subject of a note on what is wrong with a column, as in `reason:harmony`."""
REMARK = "remark:"
"""Starts the subject of what a model judge said, whatever the verdict."""
FLAG = "flag:"
"""Starts the subject of what is odd about an output. Its text follows a count of outputs."""
NOTHING_OUTSIDE = "the mask leaves nothing outside it"
"""Why a score does not apply to a task, whatever the output. A verdict is made without it."""
NOT_NEEDED = "the verdict goes by the reference, so the words were not checked"
"""Why a score was spared. Nothing is amiss."""
DOUBTFUL_REGION = "flag:region"
"""The subject of a note that makes any verdict need review."""
JUDGE = "judge"
"""The column of a model judge."""
JUDGED_BY = REMARK + "judged_by"
"""The subject of the note that names the model which answered."""


class Column(Frozen):
    """One per-output score.

    Attributes:
        name: Its header in `scores.csv`.
        description: What it measures, in a line.
        low: The least value it can take, if there is one.
        high: The greatest value it can take, if there is one.
        unit: Such as "dB"; empty for a plain number.
        higher_is_better: Its direction.
        all_or_nothing: It drops to 0 when a task fails, so a small sample may hold no failure
            and look steadier than it is. Intervals allow for that.
        experimental: It has not been shown to see its fault, and is marked wherever it appears.
    """

    name: str
    description: str = ""
    low: float | None = 0.0
    high: float | None = 1.0
    unit: str = ""
    higher_is_better: bool = True
    all_or_nothing: bool = False
    experimental: bool = False

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown(cls, given: Any) -> Any:
        if isinstance(given, dict) and (unknown := sorted(given.keys() - cls.model_fields)):
            hint = suggest(unknown[0], cls.model_fields)
            raise ValueError(f"a Column has no setting '{unknown[0]}'. {hint}")
        return given


def unbounded(*names: str) -> tuple[Column, ...]:
    """Return columns that can take any value."""
    return tuple(Column(name=name, low=None, high=None) for name in names)
