"""The rules that turn paired differences into a verdict for each row, and those into an outcome."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from editgauge.core.column import Column
from editgauge.results.comparison.data import ComparisonRow, Outcome, RowVerdict
from editgauge.results.summary.pairing import Pair, difference_record
from editgauge.results.summary.records import Difference
from editgauge.results.summary.slicing import Tasks
from editgauge.stats.differences import (
    Differences,
    guarded_p,
    holm,
    semivariances,
    task_differences,
    tasks_to_settle,
)
from editgauge.stats.moments import TAIL, seed_means
from editgauge.stats.outlying import chance_of_loss

DEFAULT_MARGIN = 0.02

# Non-inferiority trials take a fifth to a half of a standard deviation as too small to matter.
SMALL_SHARE_OF_SPREAD = 1 / 3


def small_losses(pair: Pair, margin: float) -> list[float]:
    """Return, per column, the loss that is small beside the baseline's spread between tasks.

    The candidate plays no part, so it cannot earn leniency by being erratic.
    """
    values = (column[~np.isnan(column)] for column in seed_means(pair.baseline).T)
    spreads = (column.std() if len(column) else 0 for column in values)
    return [max(margin, float(f"{SMALL_SHARE_OF_SPREAD * spread:.2g}")) for spread in spreads]


def judge_rows(
    pair: Pair,
    columns: Sequence[Column],
    axes: Mapping[str, Mapping[str, Tasks]],
    *,
    margin: float,
    tolerances: Sequence[float],
    unscored: NDArray[np.bool_],
) -> list[ComparisonRow]:
    """Judge every metric on the whole and on each slice, as one family of tests.

    `unscored` marks, by task and metric, where a system lacks a score. Those are only counted here.
    """
    parts: dict[tuple[str | None, str | None], Tasks] = {(None, None): np.arange(len(pair.groups))}
    parts |= {(axis, tag): tasks for axis, slices in axes.items() for tag, tasks in slices.items()}
    found = {part: pair.differences(tasks) for part, tasks in parts.items()}
    # A slice to which a metric does not apply is no test, and must not hold up --strict.
    tests = [
        (index, part)
        for index in range(len(columns))
        for part, tasks in parts.items()
        if part[0] is None or found[part].n[index] or unscored[tasks, index].any()
    ]
    by_task, total = task_differences(pair.baseline, pair.candidate), found[None, None]
    tails = {axis: semivariances(by_task, slices.values(), total) for axis, slices in axes.items()}
    guarded = {
        (axis, tag): guarded_p(each, total, None if axis is None else tails[axis])
        for (axis, tag), each in found.items()
    }
    apart = holm(np.array([guarded[part][index] for index, part in tests]))
    apart_as_seen = holm(np.array([found[part].p[index] for index, part in tests]))

    rows = []
    for (index, part), is_apart, seems_apart in zip(tests, apart, apart_as_seen, strict=True):
        column, tolerance, more, suspect = columns[index], tolerances[index], None, False
        sign = 1 if column.higher_is_better else -1
        record = difference_record(found[part], index, column)
        verdict = judge_difference(record, sign, margin, tolerance, is_apart)
        loss = -sign * (record.difference or 0)
        if verdict != "worse" and seems_apart and loss > margin:
            # Only failures that these tasks lack could excuse the loss: no proof, and no pass.
            verdict, suspect = "inconclusive", part[0] is not None
        elif verdict != "worse" and part[0] is not None and loss > margin:
            chance = _outlier_p_value(loss, record.n, by_task[:, index], total, index)
            if suspect := chance * len(tests) <= 2 * TAIL:
                verdict = "inconclusive"
        if pair.identical[index]:
            verdict = "no worse"
        if verdict == "inconclusive" and not (suspect and seems_apart):
            # A loss past the margin is settled by being significant, a lesser one by its interval.
            limit = margin if loss > margin else tolerance
            room = total.unseen_rate[index] * found[part].at_stake[index]
            more = tasks_to_settle(
                found[part], index, sign=sign, margin=limit, tests=len(tests), room=room
            )
        if verdict in ("worse", "better"):
            record = _clear_of_zero(record, found[part].tested_reach(index))
        rows.append(
            ComparisonRow(
                **dict(record),
                metric=column.name,
                axis=part[0],
                slice=part[1],
                verdict=verdict,
                more_tasks=more,
                tolerance=tolerance,
                suspect=suspect,
                unscored=int(unscored[parts[part], index].sum()),
            )
        )
    return rows


def decide(rows: Sequence[ComparisonRow], strict: bool) -> tuple[Outcome, list[ComparisonRow]]:
    """Return the outcome, and the rows that bring it about, the largest difference first."""
    by_size = sorted(rows, key=lambda row: -abs(row.difference or 0))
    if worse := [row for row in by_size if row.verdict == "worse"]:
        return "regression", worse
    if unsure := [row for row in by_size if holds_up(row, strict)]:
        return "inconclusive", unsure
    return "pass", [row for row in rows if row.axis is None]


def holds_up(row: ComparisonRow, strict: bool) -> bool:
    """Tell whether a row stands in the way of a pass."""
    needed = strict or row.axis is None or row.suspect or row.hinges_on_unscored
    return row.verdict == "worse" or (needed and row.verdict == "inconclusive")


def judge_difference(
    record: Difference, sign: int, margin: float, tolerance: float, apart: bool
) -> RowVerdict:
    """Return one row's verdict. `apart` is whether the difference is significant."""
    if record.difference is None or record.low is None or record.high is None:
        return "inconclusive"
    gain = sign * record.difference
    worst, best = sorted((sign * record.low, sign * record.high))
    if apart and gain < -margin:
        return "worse"
    if worst < -tolerance or (gain < -margin and best < 0):
        return "inconclusive"
    return "better" if apart and gain > margin else "no worse"


def _outlier_p_value(
    loss: float, n: int, by_task: NDArray[np.float64], total: Differences, index: int
) -> float:
    """Return `chance_of_loss`, with tasks counting for less where sources or seeds tie them."""
    differences = by_task[~np.isnan(by_task)]
    independent = differences.var() / max(len(differences) - 1, 1)
    of_tasks = total.over_tasks.variance[index]
    of_seeds = total.over_both.variance[index] - of_tasks
    if not (independent > 0 and np.isfinite(of_tasks)):
        return 1.0
    variance = max(of_tasks, independent) * len(differences) / n + of_seeds
    return chance_of_loss(loss, independent * len(differences) / variance, differences)


def _clear_of_zero(record: Difference, half_width: float) -> Difference:
    """Let a significant difference's interval agree with its test.

    The interval makes room for skew and for failures that these tasks lack, while the test learns
    from the whole run how rare they are. Where that room reaches past zero, the end on that side
    becomes the test's own bound.
    """
    mean, low, high = record.difference, record.low, record.high
    if mean is None or low is None or high is None or not low <= 0 <= high:
        return record
    return record.model_copy(
        update={"high": mean + half_width} if mean < 0 else {"low": mean - half_width}
    )
