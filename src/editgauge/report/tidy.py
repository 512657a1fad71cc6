"""A summary as one long CSV table: a row per system, metric and slice."""

from collections.abc import Iterator

import pandas as pd

from editgauge.analysis.records import Estimate, Summary, SystemSummary
from editgauge.core.run import Column
from editgauge.core.runfiles import to_csv

_HEADER = (
    *("system", "metric", "statistic", "axis", "slice"),
    *("value", "low", "high", "n", "coverage", "weight", "floor"),
    *("anchor", "worse_than_nothing", "experimental"),
)

_Row = dict[str, object]


def to_tidy_csv(summary: Summary) -> str:
    """Return every mean and every set-level distance, at full precision."""
    rows = [
        {"system": system.name, "anchor": system.anchor}
        | {"worse_than_nothing": system.worse_than_nothing}
        | row
        for system in summary.systems
        for row in _rows(summary, system)
    ]
    return to_csv(pd.DataFrame(rows, columns=list(_HEADER)))


def _rows(summary: Summary, system: SystemSummary) -> Iterator[_Row]:
    for column in summary.columns:
        floor = summary.floor if column.name == "gated" else None
        yield _mean(column, system.scores[column.name]) | {"floor": floor}
        if summary.weighted_by is not None:
            weighted = {"statistic": "slice_weighted_mean", "axis": summary.weighted_by}
            yield _mean(column, system.slice_weighted[column.name]) | weighted
        for axis, slices in summary.axes.items():
            for tag, part in slices.items():
                place = {"axis": axis, "slice": tag, "weight": part.weight}
                yield _mean(column, system.slices[axis][tag][column.name]) | place
    for score in system.set_scores:
        yield score.model_dump() | {"statistic": "set_score", "experimental": False}


def _mean(column: Column, estimate: Estimate) -> _Row:
    return {
        "metric": column.name,
        "statistic": "mean",
        "value": estimate.mean,
        "experimental": column.experimental,
    } | estimate.model_dump(exclude={"mean"})
