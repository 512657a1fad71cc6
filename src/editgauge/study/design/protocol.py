"""A study's protocol: what is asked, of whom, and how their answers count."""

from collections.abc import Iterator
from math import comb, sqrt
from pathlib import Path
from statistics import NormalDist
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, ValidationError

from editgauge.core.errors import InputError
from editgauge.core.toml import parse_toml

PROTOCOL_FORMAT = 1
MAX_ITEMS_EACH = 5000

Design = Literal["pairwise", "pass-fail", "graded"]
Shown = Literal["source", "reference", "mask", "instruction"]
Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]

ALPHA = 0.05
SAME_ITEM_CORRELATION = 0.5
"""Assumed between two raters' answers to one item: a second opinion is not a second item."""


class _Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)


class Example(_Section):
    """A case in words, and the answer that the rubric gives it."""

    description: Text
    answer: Text


class Rubric(_Section):
    """What raters are told."""

    text: Text
    examples: tuple[Example, ...] = Field(min_length=1)


class Raters(_Section):
    """Who rates, and how much.

    Attributes:
        internal: They belong to a team whose system is rated.
        items_each: Checks and repeats come on top.
        overlap: How many raters see each item.
    """

    who: Text
    internal: bool
    count: int = Field(ge=1, le=1000)
    items_each: int = Field(ge=1, le=MAX_ITEMS_EACH)
    overlap: int = Field(ge=1)


class Checks(_Section):
    """How many attention checks, and how many of their own items again, each rater gets."""

    attention: int = Field(ge=0, le=1000)
    repeats: int = Field(ge=0)


class Exclusion(_Section):
    """A rater counts who reaches this share of checks passed, and this median time an item.

    Attributes:
        slips_forgiven: So many failed checks exclude no one, whatever their share.
    """

    least_checks_passed: float = Field(ge=0, le=1)
    least_seconds: float = Field(ge=0, allow_inf_nan=False)
    slips_forgiven: int = Field(0, ge=0)

    def is_careless(self, passed: float, seen: float) -> bool:
        """Tell whether a rater has failed too many checks to count."""
        return seen - passed > self.slips_forgiven and passed / seen < self.least_checks_passed


class PowerPlan(_Section):
    """The smallest effect that matters. `votes` and `power` are computed: see `planned_power`."""

    effect: float = Field(gt=0, allow_inf_nan=False)
    votes: int = 0
    power: float = 0


class StudyProtocol(_Section):
    """The content of `protocol.toml`.

    Attributes:
        scale: What grades 1 to n mean, worst first. Empty unless the design is `graded`.
        faults: What a rater may name as the reason for a fail, under `pass-fail`.
        show: What raters see beside the outputs.
        disagreement: How an item's answers become one.
    """

    format_version: int = PROTOCOL_FORMAT
    question: Text
    design: Design
    scale: tuple[Text, ...] = Field((), max_length=9)
    faults: tuple[Text, ...] = Field((), max_length=9)
    show: tuple[Shown, ...]
    disagreement: Literal["majority", "unanimous", "mean"]
    rubric: Rubric
    raters: Raters
    checks: Checks
    exclusion: Exclusion
    plan: PowerPlan

    @property
    def answers(self) -> tuple[str, ...]:
        """What a rater may answer. Those of a rating run from worst to best."""
        if self.design == "graded":
            return tuple(str(grade) for grade in range(1, len(self.scale) + 1))
        return ("a", "tie", "b") if self.design == "pairwise" else ("fail", "pass")

    def allows(self, answer: str) -> bool:
        """Tell whether a rater may say this: one of `answers`, or `fail:<fault>`."""
        return answer in (*self.answers, *(f"fail:{fault}" for fault in self.faults))

    def value(self, answer: str) -> int:
        """Return a rating's number: 0 for a fail, 1 for a pass, or the grade."""
        return int(answer) if self.design == "graded" else self.answers.index(answer)

    def is_correct(self, answer: str, expected: str) -> bool:
        """Tell whether a check was passed. A grade need only be in the right half of the scale."""
        if self.design == "graded":
            return abs(int(answer) - int(expected)) < (len(self.scale) - 1) / 2
        return answer == expected


def split_answer(answer: str) -> tuple[str, str]:
    """Return a stored answer without its fault, and the fault, which may be ""."""
    plain, _, fault = answer.partition(":")
    return plain, fault


def protocol_data(text: str, path: Path) -> dict[str, Any]:
    """Return a protocol's data, if it is in a format that this release reads."""
    data = parse_toml(text, path)
    if data.get("format_version") != PROTOCOL_FORMAT:
        raise InputError(
            f"{path}: format_version: must be {PROTOCOL_FORMAT} for this editgauge. Put that line "
            "back, or upgrade if a later release wrote the file."
        )
    return data


def build_protocol(data: dict[str, Any], path: Path, *, systems: int) -> StudyProtocol:
    """Check a protocol's data, and compute its plan for that many systems.

    Raises:
        InputError: With every field that is empty, unknown or at odds with another.
    """
    try:
        protocol = StudyProtocol.model_validate(data)
    except ValidationError as error:
        raise InputError(*(f"{path}: {problem}" for problem in _field_problems(error))) from None
    if problems := [f"{path}: {problem}" for problem in _conflicts(protocol, systems)]:
        raise InputError(*problems)
    raters, effect = protocol.raters, protocol.plan.effect
    votes = raters.count * raters.items_each
    power = planned_power(protocol.design, votes, effect, systems=systems, overlap=raters.overlap)
    return protocol.model_copy(update={"plan": PowerPlan(effect=effect, votes=votes, power=power)})


def _field_problems(error: ValidationError) -> Iterator[str]:
    for problem in error.errors():
        key = ".".join(map(str, problem["loc"]))
        if problem["type"] == "extra_forbidden":
            yield f"{key}: is an unknown key. Correct its spelling or remove it."
        elif problem["type"] in ("missing", "string_too_short") or problem["input"] in ("", []):
            yield f"{key}: is not filled in. Fill it in: no vote is taken without it."
        elif problem["type"] != "too_short":  # That one only echoes its members' problems.
            yield f"{key}: got {problem['input']!r}. {problem['msg']}."


def _conflicts(protocol: StudyProtocol, systems: int) -> Iterator[str]:
    raters, graded = protocol.raters, protocol.design == "graded"
    for key in sorted(protocol.plan.model_fields_set - {"effect"}):
        yield f"plan.{key}: is computed, not typed. Remove the line."
    if graded and len(protocol.scale) < 2:
        yield "scale: is not filled in. Describe 2 to 9 grades, worst first."
    if protocol.scale and not graded:
        yield f'scale: a {protocol.design} design has none. Empty it, or set design = "graded".'
    if protocol.faults and protocol.design != "pass-fail":
        yield f"faults: a {protocol.design} design has none. Remove the line."
    if protocol.design == "pairwise" and systems < 2:
        yield "design: pairwise needs two systems, but the study has one. Use pass-fail or graded."
    if raters.overlap > raters.count:
        yield f"raters.overlap: is {raters.overlap}, above the {raters.count} raters. Lower it."
    if protocol.checks.repeats > raters.items_each:
        yield f"checks.repeats: is above the {raters.items_each} items of a rater. Lower it."
    if protocol.exclusion.least_checks_passed and not protocol.checks.attention:
        yield "exclusion.least_checks_passed: there are no checks. Set it to 0, or add some."
    limit = 0.5 if protocol.design == "pairwise" else 1
    if not graded and protocol.plan.effect >= limit:
        yield f"plan.effect: is a share in this design. Give a number under {limit}."


def planned_power(
    design: Design, votes: int, effect: float, *, systems: int, overlap: int
) -> float:
    """Return the power of a two-sided test on one comparison, by the normal approximation.

    Args:
        design: The study's design.
        votes: All planned votes. They are shared equally among the pairs, or the systems.
        effect: For `pairwise`, how far one system's share of wins over another lies above a half.
            For `pass-fail`, the gap between two pass rates, taken around a half, where it is
            hardest to see. For `graded`, the gap between two means in standard deviations. A
            lone system is compared with a fixed bar.
        systems: How many are rated.
        overlap: How many raters see each item.
    """
    pairwise = design == "pairwise"
    independent = votes / (1 + (overlap - 1) * SAME_ITEM_CORRELATION)
    each = independent / (comb(systems, 2) if pairwise else systems)
    samples = 1 if pairwise or systems == 1 else 2
    spread = 1.0 if design == "graded" else 0.5
    shift = effect / (spread * sqrt(samples / each))
    normal = NormalDist()
    critical = normal.inv_cdf(1 - ALPHA / 2)
    return normal.cdf(shift - critical) + normal.cdf(-shift - critical)
