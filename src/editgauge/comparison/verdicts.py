"""A candidate against a baseline, paired by task, for each metric and slice."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from editgauge.comparison.comparable import require_comparable
from editgauge.comparison.findings import findings, verdict_sentence
from editgauge.comparison.records import Comparison, ComparisonRow, Outcome, RowVerdict
from editgauge.core.column import Column
from editgauge.core.errors import InputError, suggest
from editgauge.core.wording import list_some, option
from editgauge.runs.model import Run
from editgauge.runs.summary.grid import task_grid
from editgauge.runs.summary.pairing import Pair, difference_record, pair_up
from editgauge.runs.summary.records import Difference, ProtocolId
from editgauge.runs.summary.slicing import Tasks, slice_tasks
from editgauge.stats.differences import holm, tasks_to_settle
from editgauge.tables.reading import column_key

__all__ = ["DEFAULT_MARGIN", "Comparison", "compare_systems"]

DEFAULT_MARGIN = 0.02

_Flags = NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class _Side:
    """One system, on the tasks of the candidate's run and in their order.

    Attributes:
        label: What sentences call it.
        scores: Tasks × metrics × seeds.
        has_score: Tasks × metrics.
        failed: Per task, whether an output is missing, unreadable or refused.
    """

    label: str
    scores: NDArray[np.float64]
    has_score: _Flags
    failed: _Flags


def compare_systems(
    run: Run,
    baseline: str,
    candidate: str,
    *,
    metrics: Sequence[str] = (),
    by: Sequence[str] = (),
    margin: float = DEFAULT_MARGIN,
    strict: bool = False,
    baseline_run: Run | None = None,
) -> Comparison:
    """Decide whether `candidate` may replace `baseline`. `editgauge.compare` has the details.

    Raises:
        InputError: A name is unknown, the margin is negative, or the runs are not comparable.
    """
    source = baseline_run or run
    require_comparable(source, run)
    names = list(dict.fromkeys(metrics)) or [run.info.primary]
    by = [axis if axis in run.slices else column_key(axis) for axis in by]
    problems = [*_unknown_system(source, baseline), *_unknown_system(run, candidate)]
    if problems := problems + list(_bad_options(run, source, names, by, margin)):
        raise InputError(*dict.fromkeys(problems))

    columns = [next(c for c in run.info.columns if c.name == name) for name in names]
    tasks = run.slices.index
    clash = baseline == candidate and source is not run
    before = _side(source, baseline, names, tasks, f"{baseline} (baseline run)" if clash else "")
    after = _side(run, candidate, names, tasks)
    pair = pair_up(before.scores, after.scores, columns, pd.factorize(run.groups[tasks])[0])
    axes, skipped = slice_tasks(run, by)
    dodged = before.has_score & ~after.has_score & after.failed[:, None]
    rows = _rows(pair, columns, axes, margin, dodged)
    outcome, deciding = _decide(rows, strict)
    same = list(compress(names, pair.identical))
    sameness = [f"The two have the same {', '.join(same)} on every task."] if same else []
    return Comparison(
        suite=run.info.suite.name,
        protocol=ProtocolId.of(run.info),
        baseline=before.label,
        candidate=after.label,
        margin=margin,
        strict=strict,
        columns=tuple(columns),
        outcome=outcome,
        verdict=verdict_sentence(
            outcome, deciding, columns, baseline=before.label, candidate=after.label, margin=margin
        ),
        findings=(*sameness, *findings(rows, columns, margin)),
        warnings=(
            *_gaps(before, after, names, tasks, dodged),
            *_retagged(source, run, list(axes)),
            *skipped,
            *(f"{column.name} is experimental." for column in columns if column.experimental),
        ),
        rows=tuple(rows),
    )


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


def _side(run: Run, name: str, metrics: Sequence[str], tasks: pd.Index, label: str = "") -> _Side:
    system = [system.name for system in run.info.systems].index(name)
    columns = [[column.name for column in run.info.columns].index(metric) for metric in metrics]
    scores = task_grid(run).by_seed[run.slices.index.get_indexer(tasks), system][:, columns]
    failures = run.scores[(run.scores["system"] == name) & (run.scores["status"] != "ok")]
    has_score = np.isfinite(scores).sum(axis=-1) > 0
    return _Side(label or name, scores, has_score, tasks.isin(failures["task"]))


def _rows(
    pair: Pair,
    columns: Sequence[Column],
    axes: Mapping[str, Mapping[str, Tasks]],
    margin: float,
    dodged: _Flags,
) -> list[ComparisonRow]:
    """Judge every metric on the whole and on each slice, as one family of tests.

    `dodged` marks, by task and metric, where the candidate is left out for want of an output.
    """
    parts: dict[tuple[str | None, str | None], Tasks] = {(None, None): np.arange(len(pair.groups))}
    parts |= {(axis, tag): tasks for axis, slices in axes.items() for tag, tasks in slices.items()}
    found = {part: pair.differences(tasks) for part, tasks in parts.items()}
    # A slice to which a metric does not apply is no test, and must not hold up --strict.
    tests = [
        (index, part)
        for index in range(len(columns))
        for part, tasks in parts.items()
        if part[0] is None or found[part].n[index] or dodged[tasks, index].any()
    ]
    apart = holm(np.array([found[part].p[index] for index, part in tests]))

    rows = []
    for (index, part), is_apart in zip(tests, apart, strict=True):
        column, more = columns[index], None
        sign = 1 if column.higher_is_better else -1
        record = difference_record(found[part], index, column)
        verdict = "no worse" if pair.identical[index] else _judge(record, sign, margin, is_apart)
        if verdict != "worse" and dodged[parts[part], index].any():
            # Otherwise a candidate could pass by giving no output for the hard tasks.
            verdict = "inconclusive"
        elif verdict == "inconclusive":
            more = tasks_to_settle(found[part], index, sign=sign, margin=margin, tests=len(tests))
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
            )
        )
    return rows


def _clear_of_zero(record: Difference, half_width: float) -> Difference:
    """Let a significant difference's interval agree with its test.

    The interval makes room for skew and for failures that the tasks lack, and the test does not.
    Where that room reaches past zero, the end on that side becomes the test's own bound.
    """
    mean, low, high = record.difference, record.low, record.high
    if mean is None or low is None or high is None or not low <= 0 <= high:
        return record
    return record.model_copy(
        update={"high": mean + half_width} if mean < 0 else {"low": mean - half_width}
    )


def _judge(record: Difference, sign: int, margin: float, apart: bool) -> RowVerdict:
    worst = record.low if sign > 0 else record.high
    if record.difference is None or worst is None:
        return "inconclusive"
    gain = sign * record.difference
    if apart and gain < -margin:
        return "worse"
    if sign * worst < -margin:
        return "inconclusive"
    return "better" if apart and gain > margin else "no worse"


def _decide(rows: Sequence[ComparisonRow], strict: bool) -> tuple[Outcome, list[ComparisonRow]]:
    """Return the outcome, and the rows that bring it about, the largest difference first."""
    totals = [row for row in rows if row.axis is None]
    by_size = sorted(rows, key=lambda row: -abs(row.difference or 0))
    if worse := [row for row in by_size if row.verdict == "worse"]:
        return "regression", worse
    if unsure := [row for row in (rows if strict else totals) if row.verdict == "inconclusive"]:
        return "inconclusive", unsure
    return "pass", totals


def _gaps(
    before: _Side, after: _Side, metrics: Sequence[str], tasks: pd.Index, dodged: _Flags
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
        if dodged[:, index].any():
            yield (
                f"{metric} cannot pass while {after.label} lacks outputs that {before.label} has. "
                "Add them, or compare the primary score, in which they count as 0."
            )


def _retagged(baseline_run: Run, run: Run, axes: Sequence[str]) -> Iterator[str]:
    theirs = baseline_run.slices.reindex(run.slices.index)
    if changed := [a for a in axes if a in theirs and (theirs[a] != run.slices[a]).any()]:
        yield f"The runs tag {', '.join(changed)} differently. The candidate's tags are used."
