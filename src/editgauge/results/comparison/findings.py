"""A comparison in words: its verdict, and what its totals hide."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean

from editgauge.core.column import Column
from editgauge.core.wording import list_some, quantity
from editgauge.results.comparison.data import ComparisonRow, Outcome
from editgauge.results.summary.records import decimals

# A slice has no headroom when the baseline is within this share of the range of the best score.
_HEADROOM = 0.05
# A gain comes from one slice when the other tasks gain less than this share of the mean gain.
_REST_OF_GAIN = 0.25


@dataclass(frozen=True)
class _Metric:
    """One metric's rows, which all have a task."""

    column: Column
    total: ComparisonRow
    slices: Sequence[ComparisonRow]

    @property
    def sign(self) -> int:
        return 1 if self.column.higher_is_better else -1

    def gain(self, row: ComparisonRow) -> float:
        return self.sign * (row.difference or 0)

    def written(self, gain: float) -> str:
        return _signed(self.sign * gain, self.column)

    def by_axis(self) -> dict[str | None, list[ComparisonRow]]:
        axes = dict.fromkeys(row.axis for row in self.slices)
        return {axis: [row for row in self.slices if row.axis == axis] for axis in axes}


def verdict_sentence(
    outcome: Outcome,
    deciding: Sequence[ComparisonRow],
    columns: Sequence[Column],
    *,
    baseline: str,
    candidate: str,
) -> str:
    """Give the decision with its reason.

    Args:
        outcome: The decision.
        deciding: The rows behind it: the worse ones, the inconclusive ones, or the totals.
        columns: The metrics compared.
        baseline: Its name.
        candidate: Its name.
    """
    named = {column.name: column for column in columns}
    rows = [row for row in deciding if row.axis is None or row.suspect] or deciding
    reasons = list_some(
        f"{row.metric} {'overall' if row.axis is None else f'where {place_of(row)}'} "
        f"({_estimate(row, named[row.metric])})"
        for row in rows
    )
    if outcome == "regression":
        return f"Regression: {candidate} is worse than {baseline} on {reasons}."
    if outcome == "inconclusive":
        hinges = any(row.hinges_on_unscored for row in deciding)
        why = " The scores that are missing could change the outcome." if hinges else ""
        return f"Inconclusive: {candidate} may be worse than {baseline} on {reasons}.{why}"
    relation = "better" if all(row.verdict == "better" for row in rows) else "no worse"
    return f"Pass: {candidate} is {relation} than {baseline} on {reasons}."


def findings(
    rows: Sequence[ComparisonRow], columns: Sequence[Column], margin: float
) -> Iterator[str]:
    """Yield what a reader of the totals alone would miss, the gravest first."""
    metrics = []
    for column in columns:
        if own := [row for row in rows if row.metric == column.name and row.n]:
            metrics.append(_Metric(column, own[0], own[1:]))
    for find in (
        _hidden_losses,
        _suspects,
        _narrow_gains,
        _rank_reversals,
        _inconclusive_slices,
        _no_headroom,
    ):
        for metric in metrics:
            yield from find(metric, margin)


def _hidden_losses(metric: _Metric, margin: float) -> Iterator[str]:
    worse = sorted((row for row in metric.slices if row.verdict == "worse"), key=metric.gain)
    if worse and metric.total.verdict != "worse":
        gain = metric.gain(metric.total)
        trend = "improves" if gain > margin else "is flat" if gain >= -margin else "is unclear"
        places = list_some(f"{place_of(r)} ({metric.written(metric.gain(r))})" for r in worse)
        yield (
            f"The total hides a loss: {metric.column.name} {trend} overall "
            f"({metric.written(gain)}), but is worse where {places}."
        )


def _suspects(metric: _Metric, margin: float) -> Iterator[str]:
    suspects = sorted((row for row in metric.slices if row.suspect), key=metric.gain)
    if suspects and metric.total.verdict != "worse":
        places = list_some(f"{place_of(r)} ({metric.written(metric.gain(r))})" for r in suspects)
        yield (
            f"{metric.column.name} falls further than noise explains where {places}. "
            "Those tasks are too few or too uneven to prove it: look at them."
        )


def _narrow_gains(metric: _Metric, margin: float) -> Iterator[str]:
    total, gain = metric.total, metric.gain(metric.total)
    for row in metric.slices:
        if gain > 0 and row.verdict == "better" and 2 * row.n <= total.n:
            rest = (gain * total.n - metric.gain(row) * row.n) / (total.n - row.n)
            # Where the rest lose more than the total gains, that loss is the news.
            if -gain <= rest <= _REST_OF_GAIN * gain:
                yield (
                    f"The gain in {metric.column.name} ({metric.written(gain)}) comes from one "
                    f"slice: {place_of(row)} ({metric.written(metric.gain(row))}). On the other "
                    f"{total.n - row.n:,} tasks the difference is {metric.written(rest)}."
                )


def _rank_reversals(metric: _Metric, margin: float) -> Iterator[str]:
    gain = metric.gain(metric.total)
    for axis, rows in metric.by_axis().items():
        weighted = fmean(map(metric.gain, rows))
        # Without a slice that truly differs, a change of sign is noise.
        decided = any(row.verdict in ("better", "worse") for row in rows)
        if decided and gain * weighted < 0 and abs(gain - weighted) > margin:
            yield (
                f"The ranking depends on the slices' weights: the candidate is "
                f"{'ahead' if gain > 0 else 'behind'} on {metric.column.name} "
                f"({metric.written(gain)}), but {'behind' if gain > 0 else 'ahead'} when every "
                f"{axis} slice counts equally ({metric.written(weighted)})."
            )


def _inconclusive_slices(metric: _Metric, margin: float) -> Iterator[str]:
    name, total = metric.column.name, metric.total
    if total.verdict == "inconclusive" and total.more_tasks:
        more = quantity(total.more_tasks, "more task")
        yield f"About {more} like these would settle {name} overall."
    open_rows = [row for row in metric.slices if row.verdict == "inconclusive"]
    if not open_rows:
        return
    sentence = f"{name} is inconclusive in {len(open_rows)} of {len(metric.slices)} slices."
    worst = min(open_rows, key=metric.gain)
    if metric.gain(worst) < -margin and worst.more_tasks:
        loss, more = metric.written(metric.gain(worst)), quantity(worst.more_tasks, "more task")
        sentence += (
            f" The largest loss among them is where {place_of(worst)} ({loss}); about {more} there "
            "would settle it."
        )
    yield sentence


def _no_headroom(metric: _Metric, margin: float) -> Iterator[str]:
    column = metric.column
    if column.low is None or column.high is None:
        return
    best = column.high if column.higher_is_better else column.low
    room = _HEADROOM * (column.high - column.low)
    full = [
        row
        for row in (metric.total, *metric.slices)
        if row.baseline is not None and abs(best - row.baseline) <= room and row.n > 1
    ]
    if full:
        places = list_some(f"{place_of(r)} ({r.baseline:.3f})" for r in full if r.axis is not None)
        whole = full[0].axis is None
        where = f"overall ({metric.total.baseline:.3f})" if whole else f"where {places}"
        yield (
            f"{column.name} has little headroom {where}: the baseline is so near the best "
            f"possible score, {best:g}, that a gain can hardly show."
        )


def place_of(row: ComparisonRow) -> str:
    """Name a row's slice, to follow "where"."""
    return f"{row.axis} is {row.slice or 'untagged'}"


def _signed(value: float, column: Column) -> str:
    return f"{value:+z.{decimals(column)}f} {column.unit}".strip()


def _estimate(row: ComparisonRow, column: Column) -> str:
    if row.difference is None:
        return "no task has a score for both"
    difference = _signed(row.difference, column)
    gaps = f"; {quantity(row.unscored, 'task')} not fully scored" if row.unscored else ""
    if row.low is None or row.high is None:
        return f"{difference}, from one source{gaps}"
    low, high = _signed(row.low, column), _signed(row.high, column)
    return f"{difference}, 95% interval {low} to {high}{gaps}"
