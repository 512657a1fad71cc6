"""Votes and ratings in one form, whether from a study's folder or from a plain table."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import pandas as pd

if TYPE_CHECKING:
    from editgauge.study.design.protocol import StudyProtocol

Design = Literal["pairwise", "pass-fail", "graded"]

PAIR_COLUMNS = ("rater", "task", "a", "b", "winner")
RATING_COLUMNS = ("rater", "task", "system", "value")
RECORD_COLUMNS = ("kind", "correct", "position", "seconds")

A_SHARE = {"a": 1.0, "tie": 0.5, "b": 0.0}
"""How much of a win each `winner` gives to side a."""
OTHER_SIDE = {"a": "b", "b": "a"}


@dataclass(frozen=True, eq=False)
class Votes:
    """The standing answers of people, or of one model. The two are never in one table.

    Attributes:
        table: A row per answer. A pairwise design has `PAIR_COLUMNS`: `a` was shown first or on
            the left, and `winner` is `a`, `b` or `tie`. The others have `RATING_COLUMNS`: `value`
            is 1 for a pass and 0 for a fail, or the grade. All have `RECORD_COLUMNS`: `kind` is
            `item`, `check` (an attention check) or `repeat` (an item shown to that rater again);
            `correct` is 1 or 0 for a check; `position` is the place in the rater's sequence;
            `seconds` is the time taken. Those three are NaN where unknown.
        slices: Indexed by task, a text column per axis.
        model: The model that answered; None for people.
        failures: For a model, how many requests gave no usable answer.
        protocol: None for a plain table.
        protocol_digest: What froze the protocol; None for a plain table.
        raters: Everyone who was given items, whether or not they answered.
    """

    design: Design
    table: pd.DataFrame
    slices: pd.DataFrame
    model: str | None = None
    failures: int = 0
    protocol: "StudyProtocol | None" = None
    protocol_digest: str | None = None
    warnings: tuple[str, ...] = ()
    raters: tuple[str, ...] = ()
