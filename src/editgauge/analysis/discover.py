"""Finding weak slices that nobody declared: search on half the tasks, confirm on the other."""

from collections.abc import Sequence
from itertools import product

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict

from editgauge.analysis.grid import task_grid
from editgauge.analysis.subsets import Subset, describe, look_alike_subsets, tagged_subsets
from editgauge.core.errors import InputError, suggest
from editgauge.core.run import Column, Run
from editgauge.core.types import Floats
from editgauge.stats.intervals import mean_intervals
from editgauge.stats.shortfall import Members, shortfall_p_value, shortfall_scores

LEAST_TASKS = 40
_LEAST_SLICE = 10
_LEAST_SHARE = 0.02
_WORTH_CONFIRMING = 2.5  # Standard errors, in the search half.
_SIMPLICITY = 0.5  # A combination must beat each of its parts by this many.
_BEAM = 20
_MOST_CANDIDATES = 5
_FALSE_ALARMS = 0.04  # Under the promised 5%, since Welch's statistic is only nearly pivotal.
_EXAMPLES = 6


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class HeldOutMean(_Record):
    """A mean over tasks that played no part in choosing the slice, with its 95% interval."""

    mean: float
    low: float | None
    high: float | None
    n: int


class WeakSlice(_Record):
    """A slice on which the system is confirmed to be worse than on the rest.

    Attributes:
        tasks: All of its tasks, from both halves.
        examples: The worst of them.
        p_value: From the held-out half, corrected for the number of slices tried there.
    """

    name: str
    tasks: tuple[str, ...]
    examples: tuple[str, ...]
    inside: HeldOutMean
    rest: HeldOutMean
    p_value: float


class Discovery(_Record):
    """What `discover` found. With a baseline, means are of the system's score less the baseline's.

    Attributes:
        n: The tasks that have the score.
        searched: The number of subsets considered.
        unconfirmed: How many looked weak in the search half and not in the other.
    """

    system: str
    baseline: str | None
    metric: str
    n: int
    searched: int
    unconfirmed: int
    slices: tuple[WeakSlice, ...]
    warnings: tuple[str, ...]


def find_weak_slices(
    run: Run, system: str, *, baseline: str | None = None, metric: str | None = None
) -> Discovery:
    """Find where `system` is weak or, given a baseline, where it regressed.

    The halves are drawn by a fixed seed, so asking again cannot fish for a result.

    Raises:
        InputError: A name is not in the run.
    """
    values, column, groups = _task_values(run, system, baseline, metric or run.info.primary)
    scored = np.isfinite(values)
    goodness = values if column.higher_is_better else -values
    rng = np.random.default_rng(0)
    # By source, since tasks that share one would carry the search's luck into the other half.
    first_half = rng.permutation(groups.max() + 1)[groups] % 2 == 0
    search, held_out = scored & first_half, scored & ~first_half

    warnings, candidates, searched = [], [], 0
    if not run.looks:
        warnings.append("The run has no looks.safetensors, so only its axes were searched.")
    if len(set(groups[scored])) < LEAST_TASKS:
        warnings.append(
            f"Nothing was searched: it takes {LEAST_TASKS} tasks with different sources to find "
            f"a slice and confirm it, and {len(set(groups[scored]))} have {column.name}."
        )
    else:
        candidates, searched = _search(run, goodness, search)

    tests = [
        (shortfall_p_value(goodness[held_out], c.members[held_out], groups[held_out], rng), c)
        for c in candidates
    ]
    ids = run.slices.index.to_numpy()
    worst_first = np.argsort(goodness, kind="stable")
    slices = []
    corrected = 0.0
    for rank, (p_value, subset) in enumerate(sorted(tests, key=lambda test: test[0])):
        corrected = max(corrected, p_value * (len(tests) - rank))  # Holm
        if corrected > _FALSE_ALARMS:
            break
        members = subset.members
        slices.append(
            WeakSlice(
                name=describe(subset, run),
                tasks=tuple(ids[members]),
                examples=tuple(ids[worst_first][(members & scored)[worst_first]][:_EXAMPLES]),
                inside=_mean(values, held_out & members, groups, column),
                rest=_mean(values, held_out & ~members, groups, column),
                p_value=corrected,
            )
        )
    return Discovery(
        system=system,
        baseline=baseline,
        metric=column.name,
        n=int(scored.sum()),
        searched=searched,
        unconfirmed=len(candidates) - len(slices),
        slices=tuple(slices),
        warnings=tuple(warnings),
    )


def _task_values(
    run: Run, system: str, baseline: str | None, metric: str
) -> tuple[Floats, Column, NDArray[np.intp]]:
    systems = [known.name for known in run.info.systems]
    columns = [column.name for column in run.info.columns]
    faults = [
        f"The run has no {kind} '{name}'. {suggest(name, known)}"
        for kind, name, known in (
            ("system", system, systems),
            ("system", baseline, systems),
            ("metric", metric, columns),
        )
        if name is not None and name not in known
    ]
    if faults:
        raise InputError(*faults)
    grid, column = task_grid(run), run.info.columns[columns.index(metric)]
    by_system = grid.values[..., columns.index(metric)].T
    values = by_system[systems.index(system)]
    if baseline is not None:
        values = values - by_system[systems.index(baseline)]
        column = column.model_copy(update={"low": None, "high": None, "all_or_nothing": False})
    return values, column, grid.groups


def _search(run: Run, goodness: Floats, half: Members) -> tuple[list[Subset], int]:
    """Return the most promising subsets that barely overlap, and how many were considered."""
    least = max(_LEAST_SLICE, round(_LEAST_SHARE * len(half)))

    def scores(subsets: Sequence[Subset]) -> list[float]:
        members = np.array([s.members for s in subsets], bool).reshape(-1, len(half))
        return list(shortfall_scores(goodness[half], members[:, half]))

    tagged, alike = list(tagged_subsets(run, least)), list(look_alike_subsets(run, least))
    # A declared slice is easier to act on, so it gets the same start over a cluster.
    merit = dict(zip(tagged, [score + _SIMPLICITY for score in scores(tagged)], strict=True))
    merit |= zip(alike, scores(alike), strict=True)
    leaders = sorted(merit, key=lambda subset: -merit[subset])[:_BEAM]
    searched = len(merit)
    for tag, other in product(tagged, dict.fromkeys([*leaders, *tagged[: 10 * _BEAM]])):
        members = tag.members & other.members
        if other is tag or members.sum() < least:
            continue
        searched += 1
        both = Subset(members, f"{tag.name} and {other.name}", other.cluster_of)
        [score] = scores([both])
        if score > max(merit[tag], merit[other]) + _SIMPLICITY:
            merit[both] = score

    chosen: list[Subset] = []
    for subset in sorted(merit, key=lambda subset: -merit[subset]):
        if merit[subset] < _WORTH_CONFIRMING or len(chosen) == _MOST_CANDIDATES:
            break
        # What still looks weak without the slices already chosen is a finding of its own.
        rest = half & ~np.any([np.zeros_like(half), *(c.members for c in chosen)], axis=0)
        left = shortfall_scores(goodness[rest], subset.members[None, rest])[0] if rest.any() else 0
        if not chosen or left >= _WORTH_CONFIRMING:
            chosen.append(subset)
    return chosen, searched


def _mean(values: Floats, tasks: Members, groups: NDArray[np.intp], column: Column) -> HeldOutMean:
    means = mean_intervals(values[tasks, None], [column], groups=groups[tasks])
    low, high = (float(end[0]) if np.isfinite(end[0]) else None for end in (means.low, means.high))
    return HeldOutMean(mean=float(means.mean[0]), low=low, high=high, n=int(tasks.sum()))
