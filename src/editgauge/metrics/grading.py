"""The one scale of the dimensions that make `quality`: ½ is where people would reject."""

from typing import TypeVar

import scipy

from editgauge.core.column import REASON
from editgauge.core.types import Floats
from editgauge.metrics.base import Reading, error_map

Amount = TypeVar("Amount", float, Floats)

_SHARES = {
    0.1: "a tenth",
    0.2: "a fifth",
    0.25: "a quarter",
    0.33: "a third",
    0.5: "half",
    0.67: "two thirds",
    0.75: "three quarters",
}


def grade(fault: Amount, steepness: float = 4) -> Amount:
    """Return 1 / (1 + fault^steepness), for a fault in units of the most that is tolerated."""
    score: Amount = 1 / (1 + ((fault + abs(fault)) / 2) ** steepness)
    return score


def ease(fault: float) -> float:
    """Return ½ at a fault of 1, as `grade` does, but go on telling fair edits from fine ones."""
    return float(scipy.special.expit(3.5 * (1 - fault)))


def graded(column: str, score: float, reason: str, loss: Floats) -> Reading:
    """Return one dimension's score, with what to say and to show if it is too low."""
    return Reading(
        {column: float(score)}, {REASON + column: reason}, maps={column: error_map(loss)}
    )


def share_in_words(share: float) -> str:
    """Write a share as people say it, such as `about a third`."""
    if share > 0.85:
        return "all" if share > 0.97 else "nearly all"
    if share < 0.08:
        return f"about {max(share, 0.01):.0%}"
    return f"about {_SHARES[min(_SHARES, key=lambda known: abs(known - share))]}"
