"""`quality`, `accepted` and the reasons for a rejection, from a reading's dimensions."""

import math
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Annotated, Self

import pandas as pd
from pydantic import AfterValidator, FiniteFloat
from scipy.special import expit, logit

from editgauge.core.column import DOUBTFUL_REGION, FLAG, NOTHING_OUTSIDE, REASON, Column
from editgauge.core.record import Frozen
from editgauge.results.data import RunInfo
from editgauge.results.grader import Grade, Grader
from editgauge.suites.model import sees_reference

QUALITY = Column(
    name="quality",
    description="How likely a reviewer is to accept the edit; its weakest dimension rules",
    all_or_nothing=True,
)
ACCEPTED = Column(name="accepted", description="1 where the edit is usable", all_or_nothing=True)
NEEDS_REVIEW = Column(
    name="needs_review",
    description="1 where the verdict is too close to trust",
    higher_is_better=False,
)

MAX_LOSS = math.log(1000)
"""So that edits which fail outright on one dimension still differ by the others."""

_OUTRIGHT = 0.1  # Failures under this are told in the order of the dimensions.
_WORTH_SAYING = 0.7
_OBVIOUS = {
    "flag:blank": "the output is one flat colour",
    "flag:reference": "the output shows the reference, not the scene",
}


def _not_zero(step: float) -> float:
    if not step:
        raise ValueError("it must not be 0")
    return step


class Scale(Frozen):
    """Puts a column of any range between 0 and 1.

    Attributes:
        middle: The value that becomes ½.
        step: What multiplies the odds by e. It is negative where lower is better.
    """

    middle: FiniteFloat
    step: Annotated[FiniteFloat, AfterValidator(_not_zero)]

    def __call__(self, value: float) -> float:
        return (1 + math.tanh((value - self.middle) / self.step / 2)) / 2


@dataclass(frozen=True)
class Verdict:
    """How a protocol decides.

    Attributes:
        dimensions: Columns from 0 to 1. Of `a or b`, the first that has a value counts.
        threshold: The least `quality` that is accepted.
        of_reference: The columns that are unfair to an editor that never saw the reference.
        weights: By dimension, the power to which its score is raised, where that is not 1.
        scales: By column, for those that do not rise from 0 to 1.
        grader: The dimensions that are made from measures. Any other is a column as it stands.
        doubt: How near the threshold, in log-odds, a `quality` needs review. None never says.
    """

    dimensions: tuple[str, ...]
    threshold: float
    of_reference: Collection[str] = ()
    weights: Mapping[str, float] = field(default_factory=dict)
    scales: Mapping[str, Scale] = field(default_factory=dict)
    grader: Grader = field(default_factory=dict)
    doubt: float | None = None

    @classmethod
    def of_run(cls, info: RunInfo) -> Self | None:
        """Return the one that a run records, if its protocol has one."""
        if not (dimensions := info.protocol.get("quality")):
            return None
        protocol = info.protocol
        return cls(
            tuple(dimensions),
            protocol["threshold"],
            info.of_reference,
            protocol.get("quality_weights", {}),
            {name: Scale(**scale) for name, scale in protocol.get("scales", {}).items()},
            {name: Grade(**grade) for name, grade in protocol.get("grader", {}).items()},
            protocol.get("doubt"),
        )

    def counted(self, scores: Mapping[str, float], saw_reference: bool) -> dict[str, str]:
        """Return the column that stands for each dimension. One may have no value."""
        chosen = {}
        for dimension in self.dimensions:
            names = alternatives([dimension])
            if fair := [name for name in names if saw_reference or name not in self.of_reference]:
                chosen[dimension] = next((name for name in fair if name in scores), fair[-1])
        return chosen

    def losses(self, scores: Mapping[str, float], counted: Mapping[str, str]) -> dict[str, float]:
        """Return the weighted `loss` of each column that is `counted`."""
        return {
            name: self.weights.get(dimension, 1) * loss(self.scales.get(name, float)(scores[name]))
            for dimension, name in counted.items()
        }

    def counted_in_run(self, scores: Mapping[str, float], saw_reference: bool) -> dict[str, str]:
        """Do as `counted` for a run's row, whose scores alone tell if there was a reference."""
        had_reference = not set(scores).isdisjoint(self.of_reference)
        counted = self.counted(scores, saw_reference and had_reference)
        # A row has a verdict without it only where the mask leaves nothing to preserve.
        excused = QUALITY.name in scores and "preservation" not in scores
        return {d: name for d, name in counted.items() if not (excused and name == "preservation")}

    def add_to(self, scores: dict[str, float], notes: dict[str, str], saw_reference: bool) -> None:
        """Decide, and of the reasons that metrics offered keep those that explain a rejection."""
        offered = take_reasons(notes)
        self._grade(scores, notes, offered)
        counted = {
            dimension: name
            for dimension, name in self.counted(scores, saw_reference).items()
            if notes.get(name) != NOTHING_OUTSIDE
        }
        if empty := [name for name in counted.values() if name not in scores]:
            cause = notes.get(empty[0], f"{empty[0]} is empty")
            notes |= dict.fromkeys((QUALITY.name, ACCEPTED.name, NEEDS_REVIEW.name), cause)
            return
        losses = self.losses(scores, counted)
        scores[QUALITY.name] = quality = combine(losses.values())
        scores[ACCEPTED.name] = float(quality >= self.threshold)
        if self.doubt is not None:
            distance = abs(logit(quality) - logit(self.threshold))
            scores[NEEDS_REVIEW.name] = float(distance < self.doubt or DOUBTFUL_REGION in notes)
        obvious = next((text for flag, text in _OBVIOUS.items() if flag in notes), None)
        if quality < self.threshold and obvious:  # All else that is wrong follows from it.
            notes[REASON + max(losses, key=losses.__getitem__)] = obvious
        elif quality < self.threshold:
            parts = weakest_first(losses)
            weakest, *others = parts
            # If one dimension fails, omit borderline ones: they usually share its cause.
            limit = self.threshold if parts[weakest] < self.threshold else _WORTH_SAYING
            for name in (weakest, *(name for name in others if parts[name] < limit)):
                notes[REASON + name] = offered.get(REASON + name, f"{name} is {scores[name]:.2f}")

    def _grade(self, scores: dict[str, float], notes: dict[str, str], said: dict[str, str]) -> None:
        """Add the grader's dimensions. Each takes the reason of the measure that cost most."""
        for name, grade in self.grader.items():
            if (score := grade.score(scores)) is None:
                notes[name] = notes.get(next(iter(grade.measures)), "it was not measured")
                continue
            scores[name], costs = score, grade.costs(scores)
            if reason := said.get(REASON + max(costs, key=costs.__getitem__)):
                said[REASON + name] = reason


def settle(
    scores: dict[str, float], notes: dict[str, str], accepted: bool, reasons: Mapping[str, str]
) -> None:
    """Put a second opinion in a doubtful verdict's place. Its reasons come before the others."""
    earlier = take_reasons(notes)
    scores[ACCEPTED.name], scores[NEEDS_REVIEW.name] = float(accepted), 0.0
    if not accepted:
        notes |= {**reasons, **earlier}


def quality_again(info: RunInfo, scores: pd.DataFrame, *, by_words: bool) -> "pd.Series[float]":
    """Return a run's `quality` from its columns, or as if no system had seen the reference."""
    verdict = Verdict.of_run(info)
    assert verdict, "the run has quality"
    saw = {system.name: sees_reference(system.track) and not by_words for system in info.systems}
    values = []
    for row in scores.to_dict("records"):
        known = {str(name): value for name, value in row.items() if pd.notna(value)}
        graded = {name: grade.score(known) for name, grade in verdict.grader.items()}
        known |= {name: score for name, score in graded.items() if score is not None}
        counted = verdict.counted_in_run(known, saw[row["system"]])
        whole = known.keys() >= {*counted.values()}
        values.append(combine(verdict.losses(known, counted).values()) if whole else math.nan)
    return pd.Series(values, scores.index).where(scores["status"] == "ok", scores[QUALITY.name])


def doubtful_range(info: RunInfo) -> tuple[float, float]:
    """Return the two values between which a run's `quality` needs review."""
    middle, doubt = logit(info.protocol["threshold"]), info.protocol["doubt"]
    return float(expit(middle - doubt)), float(expit(middle + doubt))


def alternatives(dimensions: Iterable[str]) -> list[str]:
    """Return every column that the dimensions name."""
    return [name for dimension in dimensions for name in dimension.split(" or ")]


def loss(score: float) -> float:
    """Return −ln s."""
    return min(-math.log(score), MAX_LOSS) if score > 0 else MAX_LOSS


def combine(losses: Iterable[float]) -> float:
    """Return exp(−√Σ loss²): never above the weakest score, and hardly moved by slight flaws."""
    return math.exp(-math.hypot(*losses))


def weakest_first(losses: Mapping[str, float]) -> dict[str, float]:
    """Return each dimension's weighted score, in the order in which reasons are told."""
    parts = {name: max(math.exp(-lost), _OUTRIGHT) for name, lost in losses.items()}
    return dict(sorted(parts.items(), key=lambda part: part[1]))


def take_reasons(notes: dict[str, str]) -> dict[str, str]:
    """Remove what metrics would say of a rejection, and return it by subject."""
    return {key: notes.pop(key) for key in list(notes) if key.startswith(REASON)}


def coded_reasons(notes: dict[str, str]) -> Iterator[tuple[str, str]]:
    """Yield why an edit was rejected, the gravest first, each after a code.

    That is its dimension's name, or the kind of flag that explains it all.
    """
    kinds = {text: flag.removeprefix(FLAG) for flag, text in _OBVIOUS.items()}
    for subject, text in notes.items():
        if subject.startswith(REASON):
            yield kinds.get(text, subject.removeprefix(REASON)), text
