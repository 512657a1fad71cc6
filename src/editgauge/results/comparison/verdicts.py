"""A candidate against a baseline, paired by task, for each metric and slice."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import compress

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from editgauge.core.column import JUDGE, Column
from editgauge.core.errors import InputError, suggest
from editgauge.core.wording import list_some, option, quantity
from editgauge.results.comparison.comparable import require_comparable
from editgauge.results.comparison.context import (
    against_leaderboard,
    changes_of_verdict,
    power_notes,
)
from editgauge.results.comparison.findings import findings, verdict_sentence
from editgauge.results.comparison.records import Comparison, ComparisonRow
from editgauge.results.comparison.reviewed import decided_by_review
from editgauge.results.comparison.rules import DEFAULT_MARGIN, decide, judge_rows, small_losses
from editgauge.results.comparison.tipping import allow_for_unscored
from editgauge.results.model import Run
from editgauge.results.summary.grid import task_grid, unscorable
from editgauge.results.summary.pairing import pair_up
from editgauge.results.summary.records import ProtocolId
from editgauge.results.summary.slicing import slice_tasks
from editgauge.stats.differences import paired_shift
from editgauge.suites.tables.reading import column_key

__all__ = ["DEFAULT_MARGIN", "Comparison", "compare_systems"]

_Flags = NDArray[np.bool_]

# With fewer, simulated intervals cover under 93% where a seed shifts every task.
_ENOUGH_SEEDS = 5


@dataclass(frozen=True, eq=False)
class _Side:
    """One system, on the tasks of the candidate's run and in their order.

    Attributes:
        label: What sentences call it.
        scores: Tasks × metrics × seeds.
        delivered: The same, without the zeros that stand for failures.
        unscored: The same shape: where it owes a score and has none.
        has_score: Tasks × metrics.
        failed: Per task, whether an output is missing, unreadable or refused.
        seeds: How many it has; None for an anchor, which draws nothing.
    """

    label: str
    scores: NDArray[np.float64]
    delivered: NDArray[np.float64]
    unscored: _Flags
    has_score: _Flags
    failed: _Flags
    seeds: int | None


def compare_systems(
    run: Run,
    baseline: str,
    candidate: str,
    *,
    metrics: Sequence[str] = (),
    by: Sequence[str] = (),
    margin: float = DEFAULT_MARGIN,
    tolerance: float | None = None,
    strict: bool = False,
    baseline_run: Run | None = None,
    is_whole_run: bool = True,
) -> Comparison:
    """Decide whether `candidate` may replace `baseline`. `editgauge.compare` has the details.

    Without `is_whole_run`, the run's leaderboard is not worked out to set beside the verdict.

    Raises:
        InputError: A name is unknown, the margin is negative, or the runs are not comparable.
    """
    source = baseline_run or run
    require_comparable(source, run)
    names = list(dict.fromkeys(metrics)) or [run.info.primary]
    by = [axis if axis in run.slices else column_key(axis) for axis in by]
    problems = [*_unknown_system(source, baseline), *_unknown_system(run, candidate)]
    problems += _bad_options(run, source, names, by, margin)
    if tolerance is not None and not margin <= tolerance < math.inf:
        problems.append(f"{option('tolerance')}: is {tolerance:g}. Give the margin or more.")
    if problems:
        raise InputError(*dict.fromkeys(problems))

    columns = [next(c for c in run.info.columns if c.name == name) for name in names]
    tasks = run.slices.index
    clash = baseline == candidate and source is not run
    rows_of_both = (
        run.scores if source is run else pd.concat([source.scores, run.scores], ignore_index=True)
    )
    # Where a judge gave no answer, the task is not at fault.
    counted = JUDGE in run.info.protocol.get("quality", ())
    judged = [JUDGE, "quality", "accepted"] if counted else [JUDGE]
    excused = unscorable(rows_of_both, tasks, names) & ~np.isin(names, judged)
    label = f"{baseline} (baseline run)" if clash else baseline
    before = _side(source, baseline, columns, tasks, excused, label)
    after = _side(run, candidate, columns, tasks, excused, candidate)
    groups = pd.factorize(run.groups[tasks])[0]
    both_random = None not in (before.seeds, after.seeds)
    shift = paired_shift(before.delivered, after.delivered, both_random=both_random)
    pair = pair_up(before.scores, after.scores, columns, groups, shift)
    axes, skipped = slice_tasks(run, by)
    no_output = before.has_score & ~after.has_score & after.failed[:, None]
    # An anchor has no output for some tasks, and then there is nothing to compare with.
    owed = [side.has_score | side.unscored.any(axis=-1) for side in (before, after)]
    gaps = tuple(side.unscored & (owed[0] & owed[1])[..., None] for side in (before, after))
    unscored = np.asarray(gaps[0].any(axis=-1) | gaps[1].any(axis=-1))
    if tolerance is None and (margin != DEFAULT_MARGIN or strict):
        tolerance = margin  # Whoever chose a margin, or asked to be strict, means it.
    tolerances = small_losses(pair, margin) if tolerance is None else [tolerance] * len(columns)
    judge = partial(
        judge_rows,
        columns=columns,
        axes=axes,
        margin=margin,
        tolerances=tolerances,
        unscored=unscored,
    )
    rows = allow_for_unscored(
        judge, pair, columns, (gaps[0], gaps[1]), no_output=no_output, strict=strict
    )
    outcome, deciding = decide(rows, strict)
    lost, gained = changes_of_verdict(source, baseline, run, candidate)
    ranked = is_whole_run and source is run and run.review is None
    verdict = verdict_sentence(
        outcome, deciding, columns, baseline=before.label, candidate=after.label
    )
    found = Comparison(
        suite=run.info.suite.name,
        protocol=ProtocolId.of(run.info),
        baseline=before.label,
        candidate=after.label,
        margin=margin,
        strict=strict,
        columns=tuple(columns),
        outcome=outcome,
        verdict=verdict if pair.identical.all() else verdict + _seed_caveat(before, after),
        findings=(
            *_identical_score_notes(
                list(compress((r for r in rows if r.axis is None), pair.identical)), len(tasks)
            ),
            *findings(rows, columns, margin),
            *power_notes(pair, columns, rows),
            *(against_leaderboard(run, baseline, candidate, rows, margin) if ranked else ()),
        ),
        warnings=(
            *_gaps(before, after, names, tasks, no_output),
            *_retagged(source, run, list(axes)),
            *skipped,
            *(f"{column.name} is experimental." for column in columns if column.experimental),
        ),
        rows=tuple(rows),
        lost=lost,
        gained=gained,
    )
    if metrics:
        return found
    return decided_by_review(found, (source, baseline), (run, candidate), axes, tolerance)


def _unknown_system(run: Run, name: str) -> Iterator[str]:
    known = [system.name for system in run.info.systems]
    if name not in known:
        yield f"{run.path or 'The run'}: has no system '{name}'. {suggest(name, known)}"


def _bad_options(
    run: Run, baseline_run: Run, metrics: Sequence[str], by: Sequence[str], margin: float
) -> Iterator[str]:
    known = [column.name for column in run.info.columns]
    for name in metrics:
        if any(name == column.name for column in run.info.set_columns):
            yield (
                f"{option('metrics', flag='metric')} {name}: scores a whole set, so it cannot be "
                f"paired by task. Choose from: {', '.join(known)}."
            )
            continue
        for each in (run, baseline_run):
            if name not in (have := [column.name for column in each.info.columns]):
                yield f"{each.path or 'The run'}: has no metric '{name}'. {suggest(name, have)}"
    for axis in by:
        if axis not in run.slices:
            hint = suggest(axis, run.slices.columns)
            yield f"{run.path or 'The run'}: has no axis '{axis}'. {hint}"
    if not 0 <= margin < math.inf:
        yield (
            f"{option('margin')}: is {margin:g}. Give the loss to tolerate as 0 or more, such as "
            "0.02."
        )


def _side(
    run: Run, name: str, columns: Sequence[Column], tasks: pd.Index, excused: _Flags, label: str
) -> _Side:
    system = next(system for system in run.info.systems if system.name == name)
    rows = run.scores[run.scores["system"] == name]
    info = run.info.model_copy(update={"systems": (system,), "columns": tuple(columns)})
    grid = task_grid(replace(run, info=info, scores=rows, slices=run.slices.loc[tasks]), excused)
    return _Side(
        label=label,
        scores=grid.by_seed[:, 0],
        delivered=grid.delivered[:, 0],
        unscored=grid.unscored[:, 0],
        has_score=~np.isnan(grid.values[:, 0]),
        failed=tasks.isin(rows["task"][rows["status"] != "ok"]),
        seeds=None if system.anchor else grid.by_seed.shape[-1],
    )


def _seed_caveat(before: _Side, after: _Side) -> str:
    seeds = max(before.seeds or 0, after.seeds or 0)
    if seeds == 1:
        return " This holds for one seed; another may differ."
    if 1 < seeds < _ENOUGH_SEEDS:
        return f" With {seeds} seeds, their noise is only roughly known."
    return ""


def _identical_score_notes(identical: Sequence[ComparisonRow], tasks: int) -> Iterator[str]:
    for total in identical:
        where = f"on the {quantity(total.n, 'task')} that both have a score for"
        whole = total.n == tasks and not total.unscored
        yield f"The two have the same {total.metric} {'on every task' if whole else where}."


def _gaps(
    before: _Side, after: _Side, metrics: Sequence[str], tasks: pd.Index, no_output: _Flags
) -> Iterator[str]:
    """Say which tasks lack an output or a score, and what became of them."""

    def some(which: _Flags) -> str:
        return f"{which.sum():,} of {len(tasks):,} tasks ({list_some(tasks[which])})"

    for side in (before, after):
        if side.failed.any():
            zeros = (side.scores[side.failed] == 0).any(axis=-1).all(axis=0)
            zeroed = ", ".join(compress(metrics, np.atleast_1d(zeros)))
            effect = f" That counts as 0 in {zeroed}." if zeroed else ""
            yield f"{side.label} lacks a usable output for {some(side.failed)}.{effect}"
    for index, metric in enumerate(metrics):
        first, second = before.has_score[:, index], after.has_score[:, index]
        for who, which in (
            (f"only {before.label}", first & ~second),
            (f"only {after.label}", second & ~first),
            ("neither system", ~first & ~second),
        ):
            if which.any():
                yield f"{metric} leaves out {some(which)}, where {who} has a score."
        for side in (before, after):
            if (partly := side.has_score[:, index] & side.unscored[:, index].any(axis=-1)).any():
                yield f"{side.label} lacks {metric} for some seeds of {some(partly)}."
        if no_output[:, index].any():
            yield (
                f"{metric} cannot pass while {after.label} lacks outputs that {before.label} has. "
                "Add them, or compare the primary score, in which they count as 0."
            )


def _retagged(baseline_run: Run, run: Run, axes: Sequence[str]) -> Iterator[str]:
    theirs = baseline_run.slices.reindex(run.slices.index)
    if changed := [a for a in axes if a in theirs and (theirs[a] != run.slices[a]).any()]:
        yield f"The runs tag {', '.join(changed)} differently. The candidate's tags are used."
