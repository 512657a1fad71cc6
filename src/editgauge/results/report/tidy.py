"""A summary as one long CSV table: a row per system, metric and slice."""

from collections.abc import Iterator

import pandas as pd

from editgauge.core.column import Column
from editgauge.core.wording import harmless
from editgauge.results.summary.records import Estimate, Summary, SystemSummary, TrackEffect
from editgauge.suites.tables.writing import to_csv

_HEADER = (
    *("system", "metric", "statistic", "axis", "slice"),
    *("value", "low", "high", "n", "coverage", "weight", "floor"),
    *("anchor", "worse_than_nothing", "experimental"),
    *("rank", "best_rank", "worst_rank", "tied_with", "baseline"),
)

_Row = dict[str, object]


def to_tidy_csv(summary: Summary) -> str:
    """Return every mean, track effect and set-level distance, at full precision."""
    rows = [
        {"system": system.name, "anchor": system.anchor}
        | {"worse_than_nothing": system.worse_than_nothing}
        | row
        for system in summary.systems
        for row in _rows(summary, system)
    ]
    table = pd.DataFrame(rows, columns=list(_HEADER))
    table = table.astype(dict.fromkeys(["rank", "best_rank", "worst_rank"], "Int64"))
    return harmless(to_csv(table))


def _rows(summary: Summary, system: SystemSummary) -> Iterator[_Row]:
    if rate := system.reviewed:
        named = {"metric": "usable", "statistic": "reviewed", "experimental": False}
        yield named | {"value": rate.mean} | rate.model_dump(include={"low", "high", "n"})
    for column in summary.columns:
        floor = summary.floor if column.name == "gated" else None
        standing = _standing(system) if column.name == summary.primary else {}
        yield _mean(column, system.scores[column.name]) | {"floor": floor} | standing
        if summary.weighted_by is not None:
            weighted = {"statistic": "slice_weighted_mean", "axis": summary.weighted_by}
            yield _mean(column, system.slice_weighted[column.name]) | weighted
        for axis, slices in summary.axes.items():
            for tag, part in slices.items():
                place = {"axis": axis, "slice": tag, "weight": part.weight}
                yield _mean(column, system.slices[axis][tag][column.name]) | place
        for effect in summary.track_effects:
            if effect.candidate == system.name:
                yield _effect(column, effect)
    for score in system.set_scores:
        yield score.model_dump() | {"statistic": "set_score", "experimental": False}


def _standing(system: SystemSummary) -> _Row:
    best, worst = system.rank_range or (None, None)
    ties = "; ".join(system.tied_with)
    return {"rank": system.rank, "best_rank": best, "worst_rank": worst, "tied_with": ties}


def _effect(column: Column, effect: TrackEffect) -> _Row:
    score = effect.scores[column.name]
    return {
        "metric": column.name,
        "statistic": f"{effect.input}_effect",
        "value": score.difference,
        "baseline": effect.baseline,
        "experimental": column.experimental,
    } | score.model_dump(include={"low", "high", "n"})


def _mean(column: Column, estimate: Estimate) -> _Row:
    return {
        "metric": column.name,
        "statistic": "mean",
        "value": estimate.mean,
        "experimental": column.experimental,
    } | estimate.model_dump(exclude={"mean"})
