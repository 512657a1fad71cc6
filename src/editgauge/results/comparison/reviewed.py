"""Deciding a comparison by the reviewer's standard, where both systems have been reviewed."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from editgauge.core.record import nan_to_none
from editgauge.core.wording import list_some, quantity
from editgauge.results.comparison.data import USABLE, ComparisonRow
from editgauge.results.comparison.findings import verdict_sentence
from editgauge.results.comparison.records import Comparison
from editgauge.results.comparison.rules import (
    DEFAULT_MARGIN,
    SMALL_SHARE_OF_SPREAD,
    decide,
    holds_up,
    judge_difference,
)
from editgauge.results.model import Run
from editgauge.results.review.estimates import PairedRates, labelled_systems, paired_rates
from editgauge.results.summary.records import Difference
from editgauge.results.summary.slicing import Tasks
from editgauge.stats.moments import TAIL
from editgauge.stats.prediction_powered import shrinkage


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
    if len(sides) < 2 or (paired := paired_rates(sides[0], sides[1])) is None:
        why = "The two reviews share too few tasks"
        if len(sides) == 1:
            why = f"Only {found.baseline if before else found.candidate} is reviewed"
        advice = f"{why}, so the score decides. Run `editgauge review` to have the reviewer decide."
        return found.model_copy(update={"warnings": (advice, *warnings) if sides else warnings})

    column, rows, strict, margin = found.columns[0], found.rows, found.strict, found.margin
    if column.unit or column.high != 1:  # A margin in such a score's units is no share of outputs.
        margin, tolerance = DEFAULT_MARGIN, DEFAULT_MARGIN if strict else None
    if tolerance is None:
        spread = np.sqrt(paired.baseline * (1 - paired.baseline))
        tolerance = max(margin, float(f"{SMALL_SHARE_OF_SPREAD * spread:.2g}"))
    total = _row(paired, margin, tolerance)
    if (sides[0].keys == sides[1].keys).all() and not rows[0].difference:
        total = total.model_copy(update={"verdict": "no worse", "low": 0.0, "high": 0.0})
    elif total.verdict == "inconclusive":
        more = _tasks_to_settle(paired, len(tasks), margin, tolerance)
        total = total.model_copy(update={"more_tasks": more})

    def stands(row: ComparisonRow) -> bool:
        """A sample has too few labels to guard small slices, so there the score keeps its say."""
        there = paired_rates(sides[0], sides[1], axes[row.axis or ""][row.slice or ""])
        cleared = there and not holds_up(_row(there, margin, tolerance), strict)
        return not cleared and (strict or _is_local(row, found))

    held = [row for row in rows[1:] if holds_up(row, strict)]
    standing = list(filter(stands, held))
    outcome, deciding = decide([total, *standing], strict)
    verdict = verdict_sentence(
        outcome, deciding, [USABLE, column], baseline=found.baseline, candidate=found.candidate
    )
    verdict += f" The total is decided by the review of {quantity(total.n, 'task')}."
    if total.verdict == outcome == "inconclusive":
        verdict += " " + _what_would_settle(total, len(tasks))
    findings = [f"Without the review: {found.verdict}"]
    if overruled := [f"{r.axis} is {r.slice or 'untagged'}" for r in held if r not in standing]:
        findings.append(
            f"The review overrules {column.name} where {list_some(overruled)}: the score is behind "
            "on the other tasks too, or the labels there rule out a loss."
        )
    update = {"outcome": outcome, "verdict": verdict, "reviewed": total, "warnings": warnings}
    return found.model_copy(update=update | {"findings": tuple(findings)})


def _row(paired: PairedRates, margin: float, tolerance: float) -> ComparisonRow:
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
        axis=None,
        slice=None,
        verdict=judge_difference(record, 1, margin, tolerance, found.p <= 2 * TAIL),
        more_tasks=None,
        tolerance=tolerance,
    )


def _is_local(row: ComparisonRow, found: Comparison) -> bool:
    """Tell whether the score holds up on most tasks. A loss throughout is the total's to judge."""
    rest = [r for r in found.rows if r.axis == row.axis and not holds_up(r, strict=False)]
    tasks, sign = sum(r.n for r in rest), 1 if found.columns[0].higher_is_better else -1
    gain = sign * sum((r.difference or 0) * r.n for r in rest)
    is_loss = row.verdict == "worse" or row.suspect
    return is_loss and 2 * tasks >= found.rows[0].n and gain >= -found.margin * tasks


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


def _what_would_settle(total: ComparisonRow, tasks: int) -> str:
    if more := total.more_tasks:
        return (
            f"About {2 * more:,} more labels would settle it: review a sample of "
            f"{total.n + more:,} tasks."
        )
    if left := tasks - total.n:
        return f"Even all {2 * left:,} more labels may not settle it: the suite needs more tasks."
    return "No more labels can settle it, since every task has them: the suite needs more tasks."
