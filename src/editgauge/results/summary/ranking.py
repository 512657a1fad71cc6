"""Ranks, how far the tasks bear them out, and the leaderboard in a sentence."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from editgauge.core.column import Column
from editgauge.core.wording import list_some
from editgauge.results.data import RunInfo
from editgauge.results.summary.grid import Grid
from editgauge.results.summary.pairing import pair_up
from editgauge.results.summary.records import SystemSummary, decimals
from editgauge.results.summary.unscored import extremes, filled
from editgauge.stats.differences import guarded_p, holm, paired_shift
from editgauge.stats.moments import SeedShift, seed_means

Loss = tuple[float, float]
"""A system's place in the order; less is better."""

_Array = NDArray[np.float64]
_NO_SCORE: Loss = math.inf, math.inf
_PAIRS_AT_ONCE = 128


@dataclass(frozen=True)
class Standing:
    """A system's place. `SystemSummary` describes the fields."""

    rank: int
    rank_range: tuple[int, int]
    tied_with: tuple[str, ...]


def ranking_keys(info: RunInfo, grid: Grid) -> dict[str, Loss]:
    """Return what orders the systems: the primary mean, with each missing score at its worst.

    Where there is no worst score, a smaller share of missing ones counts before the mean.
    """
    primary = _primary(info)
    column, (worst, _) = info.columns.index(primary), extremes(primary)
    unscored = grid.unscored[:, :, column]
    means = seed_means(seed_means(filled(grid.by_seed[:, :, column], unscored, worst)).T)
    losses, sign = {}, -1 if primary.higher_is_better else 1
    for i, system in enumerate(info.systems):
        seeds = max(len(system.seeds), 1)
        share = 0.0 if math.isfinite(worst) else float(unscored[:, i].sum() / seeds)
        has_none = np.isnan(grid.values[:, i, column]).all()
        # Rounded, so that the order of a sum cannot part equal means.
        losses[system.name] = _NO_SCORE if has_none else (share, round(sign * means[i], 12))
    return losses


def standings(info: RunInfo, grid: Grid, losses: Mapping[str, Loss]) -> dict[str, Standing]:
    """Rank the systems that are not anchors and have a primary score, by their `ranking_keys`.

    Every pair is tested, task by task, as one family. So all the ranges hold together, at 95%.
    """
    systems = (system.name for system in info.systems if not system.anchor)
    names = sorted((n for n in systems if losses[n] != _NO_SCORE), key=lambda n: (losses[n], n))
    return standings_from(names, losses, beats_among(info, grid, names))


def standings_from(
    names: Sequence[str], losses: Mapping[str, Loss], beats: NDArray[np.bool_]
) -> dict[str, Standing]:
    """Rank some systems, given best first, where `beats` says if the ith is ahead of the jth."""
    ranked = {}
    for i, name in enumerate(names):
        rank = 1 + sum(losses[other] < losses[name] for other in names)
        best, worst = 1 + int(beats[:, i].sum()), len(names) - int(beats[i].sum())
        tied = (
            other for j, other in enumerate(names) if not (beats[i, j] or beats[j, i] or i == j)
        )
        # A test sees only the tasks that both systems have, and so may disagree with the means.
        ranked[name] = Standing(rank, (min(best, rank), max(worst, rank)), tuple(tied))
    return ranked


def beats_among(info: RunInfo, grid: Grid, names: Sequence[str]) -> NDArray[np.bool_]:
    """Return whether the ith of some systems is significantly ahead of the jth.

    It must still be so with its own missing scores at their worst, and the other's at their best.
    """
    primary, known = _primary(info), [system.name for system in info.systems]
    places, column = [known.index(name) for name in names], info.columns.index(primary)
    scores, delivered = (each[:, places, column] for each in (grid.by_seed, grid.delivered))
    unscored, (worst, best) = grid.unscored[:, places, column], extremes(primary)
    lacks = np.asarray(unscored.any(axis=(0, 2)))

    def test(before: _Array, after: _Array, shift: SeedShift) -> tuple[_Array, _Array]:
        found = pair_up(
            before, after, [primary] * before.shape[1], grid.groups, shift
        ).differences()
        return guarded_p(found, found), found.mean if primary.higher_is_better else -found.mean

    first, second = np.triu_indices(len(names), 1)
    p, lead = np.ones(len(first)), np.zeros(len(first))
    # A batch at a time, or memory would grow with the square of the systems.
    for start in range(0, len(first), _PAIRS_AT_ONCE):
        batch = slice(start, start + _PAIRS_AT_ONCE)
        i, j = first[batch], second[batch]
        shift = paired_shift(delivered[:, j], delivered[:, i])
        p[batch], lead[batch] = test(scores[:, j], scores[:, i], shift)
        if lacks[i].any() or lacks[j].any():
            own, other = np.where(lead[batch] > 0, [[worst], [best]], [[best], [worst]])
            at_worst, still = test(
                filled(scores[:, j], unscored[:, j], other[:, None]),
                filled(scores[:, i], unscored[:, i], own[:, None]),
                shift,
            )
            unbounded = (lacks[i] & np.isinf(own)) | (lacks[j] & np.isinf(other))
            holds = (still * lead[batch] > 0) & ~unbounded
            p[batch] = np.where(holds, np.maximum(p[batch], at_worst), 1)
    beats, apart = np.zeros((len(names), len(names)), dtype=bool), holm(p)
    beats[first, second], beats[second, first] = apart & (lead > 0), apart & (lead < 0)
    return beats


def leaderboard_verdict(info: RunInfo, grid: Grid, systems: Sequence[SystemSummary]) -> str:
    """Say who leads and whether that is settled. `systems` are in order, best first."""
    primary = _primary(info)
    ranked = [system for system in systems if system.rank is not None]
    if not ranked:
        return f"No system has a {primary.name} score."
    first, sign = ranked[0], 1 if primary.higher_is_better else -1
    counts = grid.unscored[:, :, info.columns.index(primary)].any(axis=-1).sum(axis=0)
    lacking = {system.name: int(n) for system, n in zip(info.systems, counts, strict=True) if n}
    means = {system.name: sign * (system.scores[primary.name].mean or 0) for system in ranked}
    inflated = [name for name in means if name in lacking and means[name] > means[first.name]]
    mean = f"{first.scores[primary.name].mean:z.{decimals(primary)}f} {primary.unit}".strip()
    if len(ranked) == 1:
        sentence = f"{first.name} scores {mean} on {primary.name}"
    elif first.tied_with:
        place = "ranks first on" if inflated else "has the best mean"
        sentence = (
            f"{first.name} {place} {primary.name} ({mean}), but cannot be told apart "
            f"from {list_some(first.tied_with)}"
        )
    else:
        rest = ranked[1].name if len(ranked) == 2 else "every other system"
        sentence = f"{first.name} leads on {primary.name} ({mean}), clearly ahead of {rest}"
        if grid.by_seed.shape[-1] == 1:
            sentence += " for one seed"
    if first.worse_than_nothing:
        sentence += "; it is worse than doing nothing"
    elif (other := _weighted_leader(ranked, primary)) not in (None, first.name, *lacking):
        sentence += f"; with slices weighed equally, {other} leads"
    sentence += "."
    if named := [name for name in (first.name, *inflated) if name in lacking]:
        gaps = (f"{name} on {lacking[name]:,} of {len(grid.groups):,} tasks" for name in named)
        sentence += f" Ranks count a missing score as the worst possible: {list_some(gaps)}."
    return sentence


def _primary(info: RunInfo) -> Column:
    return next(column for column in info.columns if column.name == info.primary)


def _weighted_leader(ranked: Sequence[SystemSummary], primary: Column) -> str | None:
    sign = 1 if primary.higher_is_better else -1
    means = {}
    for system in ranked:
        estimate = system.slice_weighted.get(primary.name)
        if estimate is None or estimate.mean is None:
            return None
        means[system.name] = round(sign * estimate.mean, 9)
    return max(means, key=means.__getitem__)
