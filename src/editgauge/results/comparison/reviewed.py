"""Deciding a comparison by the reviewer's standard, where both systems have been reviewed."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from editgauge.core.record import nan_to_none
from editgauge.core.wording import list_some, quantity
from editgauge.results.comparison.data import USABLE, ComparisonRow
from editgauge.results.comparison.findings import place_of, verdict_sentence
from editgauge.results.comparison.records import Comparison
from editgauge.results.comparison.rules import (
    DEFAULT_MARGIN,
    SMALL_SHARE_OF_SPREAD,
    decide,
    holds_up,
    judge_difference,
)
from editgauge.results.comparison.unlabelled import request_for_labels
from editgauge.results.model import Run
from editgauge.results.review.estimates import Labelled, PairedRates, labelled_systems, paired_rates
from editgauge.results.review.sample import MIN_TASKS
from editgauge.results.summary.records import Difference
from editgauge.results.summary.slicing import Tasks
from editgauge.stats.differences import holm
from editgauge.stats.moments import TAIL
from editgauge.stats.prediction_powered import shrinkage

MAX_TOLERANCE = 0.1
"""The most of the usable rate that a pass leaves in doubt by default.

The labels that two equal systems need grow with its inverse square, and are some hundreds here.
"""

_Part = tuple[str | None, str | None]


def decided_by_review(
    found: Comparison,
    baseline: tuple[Run, str],
    candidate: tuple[Run, str],
    axes: Mapping[str, Mapping[str, Tasks]],
    tolerance: float | None,
) -> Comparison:
    """Return a comparison on the primary score, with its total decided by review if it can be.

    Args:
        found: That comparison.
        baseline: Its run and its name.
        candidate: The same.
        axes: The tasks of each slice.
        tolerance: The loss that a pass must rule out; None to go by the baseline's spread.
    """
    pair = (baseline, candidate)
    if any(s.anchor and s.name == name for run, name in pair for s in run.info.systems):
        return found
    tasks = candidate[0].slices.index
    (before, left_out), (after, more_left_out) = (
        labelled_systems(replace(run, slices=run.slices.loc[tasks]), only=name)
        for run, name in pair
    )
    warnings = tuple(dict.fromkeys([*left_out, *more_left_out, *found.warnings]))
    sides = [*before.values(), *after.values()]
    request = request_for_labels(baseline, candidate)
    found = found.model_copy(update={"warnings": warnings})
    if len(sides) == 2 and (paired := paired_rates(sides[0], sides[1])):
        return _decided(found, sides, paired, axes, tolerance, request)
    if request and found.outcome == "pass":
        verdict = f"Inconclusive: the review is not finished. {request}"
        findings = (f"Without the review: {found.verdict}", *found.findings)
        update = {"outcome": "inconclusive", "verdict": verdict, "findings": findings}
        return found.model_copy(update=update)
    why = "The two reviews share too few tasks"
    if len(sides) == 1:
        why = f"Only {found.baseline if before else found.candidate} is reviewed"
    advice = f"{why}, so the score decides. Run `editgauge review` to have the reviewer decide."
    if sides or request:
        return found.model_copy(update={"warnings": (request or advice, *warnings)})
    return found


def _decided(
    found: Comparison,
    sides: Sequence[Labelled],
    paired: PairedRates,
    axes: Mapping[str, Mapping[str, Tasks]],
    tolerance: float | None,
    request: str | None,
) -> Comparison:
    column, strict, margin = found.columns[0], found.strict, found.margin
    if column.unit or column.high != 1:  # A margin in such a score's units is no share of outputs.
        margin, tolerance = DEFAULT_MARGIN, DEFAULT_MARGIN if strict else None
    if tolerance is None:
        spread = np.sqrt(paired.baseline * (1 - paired.baseline))
        tolerance = max(margin, min(float(f"{SMALL_SHARE_OF_SPREAD * spread:.2g}"), MAX_TOLERANCE))
    slices = _reviewed_slices(sides, axes, margin, tolerance)

    # A sample has too few labels to guard small slices, so there the score keeps its say.
    held = [row for row in found.rows[1:] if holds_up(row, strict)]
    cleared = [row for row in held if _is_cleared(row, slices, margin)]
    left = [row for row in held if row not in cleared]
    standing = [row for row in left if strict or _is_local(row, found)]
    to_total = [row for row in left if row not in standing]

    doubt = _evidence_of_loss(found, sides, to_total, margin)
    tolerance, tasks = margin if doubt else tolerance, len(sides[0].keys)
    total = _row(paired, (None, None), margin, tolerance, paired.difference.p <= 2 * TAIL)
    if (sides[0].keys == sides[1].keys).all() and not found.rows[0].difference:
        total = total.model_copy(update={"verdict": "no worse", "low": 0.0, "high": 0.0})
    elif request and total.verdict != "worse":
        total = total.model_copy(update={"verdict": "inconclusive"})
    elif total.verdict == "inconclusive" and not _is_too_small(total):
        more = _tasks_to_settle(paired, tasks, margin, tolerance)
        total = total.model_copy(update={"more_tasks": more})

    worse = [row for row in slices.values() if row.verdict == "worse"]
    outcome, deciding = decide([total, *worse, *standing], strict)
    verdict = verdict_sentence(
        outcome, deciding, [USABLE, column], baseline=found.baseline, candidate=found.candidate
    )
    verdict += f" The total is decided by the review of {quantity(total.n, 'task')}."
    if total.verdict == outcome == "inconclusive":
        if request:
            verdict = f"Inconclusive: the review is not finished. {request}"
        elif _is_too_small(total):
            verdict = f"Inconclusive: {_too_small(total, tasks)}"
        else:
            verdict += f" {doubt}, so a pass must rule out a loss of {margin:g}." if doubt else ""
            verdict += " " + _what_would_settle(total, tasks)
    findings = (f"Without the review: {found.verdict}", *_overruled(column.name, cleared, to_total))
    update = {"outcome": outcome, "verdict": verdict, "findings": findings, "reviewed": total}
    return found.model_copy(update=update | {"reviewed_slices": tuple(slices.values())})


def _reviewed_slices(
    sides: Sequence[Labelled],
    axes: Mapping[str, Mapping[str, Tasks]],
    margin: float,
    tolerance: float,
) -> dict[_Part, ComparisonRow]:
    """Judge each slice that has enough labels, as one family of tests.

    By chance it finds one worse with a probability of `TAIL`, and so does the total's own test.
    """
    found = {
        (axis, tag): paired
        for axis, slices in axes.items()
        for tag, tasks in slices.items()
        if (paired := paired_rates(sides[0], sides[1], tasks))
    }
    apart = holm(np.array([paired.difference.p for paired in found.values()]))
    return {
        part: _row(paired, part, margin, tolerance, is_apart)
        for (part, paired), is_apart in zip(found.items(), apart, strict=True)
    }


def _is_loss(row: ComparisonRow) -> bool:
    return row.verdict == "worse" or row.suspect


def _is_cleared(row: ComparisonRow, slices: Mapping[_Part, ComparisonRow], margin: float) -> bool:
    """Tell whether a slice's labels rule out the loss that the score finds or fears there."""
    there = slices.get((row.axis, row.slice))
    if there is None or there.low is None or there.verdict in ("worse", "inconclusive"):
        return False
    return there.low >= -margin or not _is_loss(row)


def _evidence_of_loss(
    found: Comparison, sides: Sequence[Labelled], to_total: Sequence[ComparisonRow], margin: float
) -> str | None:
    """Name what all the tasks hold against the candidate. A sample must refute it, not miss it."""
    column, total = found.columns[0], found.rows[0]
    sign = 1 if column.higher_is_better else -1
    best = max(sign * (total.low or 0), sign * (total.high or 0))
    if _is_loss(total) or (best < 0 and sign * (total.difference or 0) < -found.margin):
        return "The score is behind overall"
    if any(map(_is_loss, to_total)):
        return "The score is behind in several slices"
    if (sides[1].keys == "").mean() - (sides[0].keys == "").mean() > margin:
        return "The candidate lacks more outputs"
    return None


def _overruled(
    score: str, cleared: Sequence[ComparisonRow], to_total: Sequence[ComparisonRow]
) -> Iterator[str]:
    if cleared:
        places = list_some(map(place_of, cleared))
        yield f"The review overrules {score} where {places}: the labels there rule out a loss."
    for rows, cause in (
        ([row for row in to_total if _is_loss(row)], "is behind on other tasks too"),
        ([row for row in to_total if not _is_loss(row)], "is missing for some outputs there"),
    ):
        if rows:
            places = list_some(map(place_of, rows))
            yield f"The reviewed total also decides where {places}, since {score} {cause}."


def _row(
    paired: PairedRates, part: _Part, margin: float, tolerance: float, apart: bool
) -> ComparisonRow:
    found = paired.difference
    record = Difference(
        baseline=paired.baseline,
        candidate=paired.candidate,
        difference=found.mean,
        low=nan_to_none(found.low),
        high=nan_to_none(found.high),
        n=found.n,
    )
    return ComparisonRow(
        **dict(record),
        metric=USABLE.name,
        axis=part[0],
        slice=part[1],
        verdict=judge_difference(record, 1, margin, tolerance, apart),
        more_tasks=None,
        tolerance=tolerance,
    )


def _is_local(row: ComparisonRow, found: Comparison) -> bool:
    """Tell whether the score holds up on most tasks. A loss throughout is the total's to judge."""
    rest = [r for r in found.rows if r.axis == row.axis and not holds_up(r, strict=False)]
    tasks, sign = sum(r.n for r in rest), 1 if found.columns[0].higher_is_better else -1
    gain = sign * sum((r.difference or 0) * r.n for r in rest)
    return _is_loss(row) and 2 * tasks >= found.rows[0].n and gain >= -found.margin * tasks


def _tasks_to_settle(
    paired: PairedRates, tasks: int, margin: float, tolerance: float
) -> int | None:
    """Return how many more of the run's tasks would decide it, if their labels were like these."""
    found = paired.difference
    sizes = np.arange(found.n + 1, tasks + 1)
    low, high = (
        found.mean + (end - found.mean) * shrinkage(found, sizes) for end in (found.low, found.high)
    )
    settled = (low >= -tolerance) | ((high < 0) & (found.mean < -margin))
    return int(sizes[settled.argmax()] - found.n) if settled.any() else None


def _is_too_small(total: ComparisonRow) -> bool:
    """Tell whether the labels are too few to say how many more it would take."""
    return total.n < MIN_TASKS or total.low is None


def _too_small(total: ComparisonRow, tasks: int) -> str:
    source = " from one source" if total.low is None and total.n > 1 else ""
    fix = "Review a larger sample" if total.n < tasks else "The suite needs more tasks"
    return f"a review of {quantity(total.n, 'task')}{source} is too small to tell. {fix}."


def _what_would_settle(total: ComparisonRow, tasks: int) -> str:
    if more := total.more_tasks:
        return (
            f"About {2 * more:,} more labels would settle it: review a sample of "
            f"{total.n + more:,} tasks."
        )
    if left := tasks - total.n:
        return f"Label more, though at this difference even all {2 * left:,} may not settle it."
    return "No more labels can settle it, since every task has them: the suite needs more tasks."
