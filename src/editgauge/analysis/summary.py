"""A run's means, overall and by slice."""

import math
import re
from collections import Counter
from collections.abc import Iterable
from typing import get_args

import numpy as np
from numpy.typing import NDArray

from editgauge.analysis.caveats import run_warnings
from editgauge.analysis.grid import Grid, task_grid
from editgauge.analysis.records import (
    Estimate,
    ProtocolId,
    SetScore,
    Slice,
    Summary,
    SystemSummary,
)
from editgauge.core.run import Run, RunInfo, Status
from editgauge.stats.intervals import mean_intervals

__all__ = ["Summary", "summarize"]

# An axis with more slices than this is free text, such as a file name, unless it was asked for.
_MOST_SLICES = 200
_SIZES = {"small": 1, "medium": 2, "large": 3}

_Tasks = NDArray[np.intp]
_Estimates = dict[str, dict[str, Estimate]]
"""By system and column."""


def summarize(run: Run) -> Summary:
    """Return a run's means, intervals, ranking and warnings: the content of `summary.json`."""
    info, grid = run.info, task_grid(run)
    n = len(run.slices)
    axes, skipped = _axes(run)
    weighted_by = info.balance or next(iter(info.by), None)

    plain = _estimates(info, grid, np.arange(n))
    weighted: _Estimates = {}
    if weighted_by is not None:
        weighted = _estimates(info, grid, np.arange(n), run.slices[weighted_by].to_numpy(str))
    sliced = {
        axis: {name: _estimates(info, grid, tasks) for name, tasks in slices.items()}
        for axis, slices in axes.items()
    }
    losses = _losses(info, plain)
    rivals = [losses[system.name] for system in info.systems if not system.anchor]
    floor = _floor(info, plain)
    statuses = Counter(zip(run.scores["system"].tolist(), run.scores["status"], strict=True))

    systems = []
    for system in sorted(info.systems, key=lambda s: (losses[s.name], s.anchor, s.name)):
        name, loss = system.name, losses[system.name]
        ranked = not system.anchor and math.isfinite(loss)
        systems.append(
            SystemSummary(
                name=name,
                anchor=system.anchor,
                rank=1 + sum(other < loss for other in rivals) if ranked else None,
                worse_than_nothing=not system.anchor and _under(floor, plain[name]),
                statuses={status: statuses[name, status] for status in get_args(Status)},
                scores=plain[name],
                slice_weighted=weighted.get(name, {}),
                slices={
                    axis: {tag: estimates[name] for tag, estimates in slices.items()}
                    for axis, slices in sliced.items()
                },
                set_scores=_set_scores(run, name),
            )
        )
    return Summary(
        suite=info.suite.name,
        protocol=ProtocolId(
            name=info.protocol["name"],
            version=info.protocol["version"],
            digest=info.protocol_digest,
        ),
        n=n,
        primary=info.primary,
        columns=info.columns,
        set_columns=info.set_columns,
        axes={
            axis: {tag: Slice(n=len(tasks), weight=len(tasks) / n) for tag, tasks in slices.items()}
            for axis, slices in axes.items()
        },
        by=info.by,
        balance=info.balance,
        weighted_by=weighted_by,
        floor=floor,
        warnings=(*run_warnings(run), *skipped),
        systems=tuple(systems),
    )


def _axes(run: Run) -> tuple[dict[str, dict[str, _Tasks]], list[str]]:
    """Return the tasks of each slice of each axis, and a warning per axis that is left out."""
    axes, skipped = {}, []
    for axis in run.slices.columns:
        tags = run.slices[axis].to_numpy(str)
        names = _in_reading_order(set(tags.tolist()))
        if len(names) > _MOST_SLICES and axis not in (*run.info.by, run.info.balance):
            skipped.append(
                f"The axis '{axis}' has {len(names)} slices and is not summarised. "
                "Name it with --by to include it."
            )
        else:
            axes[axis] = {name: np.flatnonzero(tags == name) for name in names}
    return axes, skipped


def _in_reading_order(names: Iterable[str]) -> list[str]:
    """Sort small before large and 2 before 10, with the untagged slice last."""

    def key(name: str) -> tuple[bool, int, str, str]:
        padded = re.sub(r"(?<![.\d])\d+", lambda digits: digits[0].zfill(20), name.casefold())
        return not name, _SIZES.get(name, 0), padded, name

    return sorted(names, key=key)


def _estimates(
    info: RunInfo, grid: Grid, tasks: _Tasks, strata: NDArray[np.str_] | None = None
) -> _Estimates:
    if not info.systems:
        return {}
    means = mean_intervals(
        grid.values[tasks].reshape(len(tasks), -1),
        info.columns * len(info.systems),
        groups=grid.groups[tasks],
        strata=strata,
    )
    with np.errstate(invalid="ignore"):
        coverage = grid.scored[tasks].sum(axis=0) / grid.expected[tasks].sum(axis=0)[:, None]
    numbers = np.column_stack([means.mean, means.low, means.high, coverage.ravel()])
    records = (
        Estimate(mean=_known(mean), low=_known(low), high=_known(high), n=n, coverage=_known(share))
        for (mean, low, high, share), n in zip(numbers.tolist(), means.n.tolist(), strict=True)
    )
    return {
        system.name: {column.name: next(records) for column in info.columns}
        for system in info.systems
    }


def _known(value: float) -> float | None:
    return value if math.isfinite(value) else None


def _losses(info: RunInfo, plain: _Estimates) -> dict[str, float]:
    """Return each system's primary mean, signed so that less is better; infinite without one."""
    primary = next(column for column in info.columns if column.name == info.primary)
    sign = -1 if primary.higher_is_better else 1
    means = {name: scores[primary.name].mean for name, scores in plain.items()}
    return {name: math.inf if mean is None else sign * mean for name, mean in means.items()}


def _floor(info: RunInfo, plain: _Estimates) -> float | None:
    if any(system.anchor and system.name == "identity" for system in info.systems):
        gated = plain["identity"].get("gated")
        return None if gated is None else gated.mean
    return None


def _under(floor: float | None, scores: dict[str, Estimate]) -> bool:
    if floor is None or (mean := scores["gated"].mean) is None:
        return False
    # Averaging seeds can move an equal mean by a rounding error.
    return mean < floor and not math.isclose(mean, floor)


def _set_scores(run: Run, system: str) -> tuple[SetScore, ...]:
    return tuple(
        SetScore(
            metric=row["metric"],
            axis=row["axis"] or None,
            slice=row["slice"] if row["axis"] else None,
            n=row["n"],
            value=_known(row["value"]),
            floor=_known(row["floor"]),
        )
        for row in run.set_scores[run.set_scores["system"] == system].to_dict("records")
    )
