"""Ranks, how far the tasks bear them out, and the leaderboard in a sentence."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from editgauge.core.column import Column
from editgauge.core.wording import list_some
from editgauge.runs.model import RunInfo
from editgauge.runs.summary.grid import Grid
from editgauge.runs.summary.records import SystemSummary, decimals
from editgauge.stats.differences import holm, paired_differences, paired_shift

_PAIRS_AT_ONCE = 128


@dataclass(frozen=True)
class Standing:
    """A system's place. `SystemSummary` describes the fields."""

    rank: int
    rank_range: tuple[int, int]
    tied_with: tuple[str, ...]


def standings(info: RunInfo, grid: Grid, losses: Mapping[str, float]) -> dict[str, Standing]:
    """Rank the systems that are not anchors and have a primary score.

    Every pair is tested, task by task, as one family. So all the ranges hold together, at 95%.

    Args:
        info: The run's systems and columns.
        grid: Its scores.
        losses: Each system's primary mean, signed so that less is better; infinite without one.
    """
    systems = (system.name for system in info.systems if not system.anchor)
    names = sorted((n for n in systems if math.isfinite(losses[n])), key=lambda n: (losses[n], n))
    beats = beats_among(info, grid, names)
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
    """Return whether the ith of some systems is significantly ahead of the jth."""
    primary, known = _primary(info), [system.name for system in info.systems]
    places, column = [known.index(name) for name in names], info.columns.index(primary)
    scores, delivered = (each[:, places, column] for each in (grid.by_seed, grid.delivered))
    first, second = np.triu_indices(len(names), 1)
    p, lead = np.ones(len(first)), np.zeros(len(first))
    # A batch at a time, or memory would grow with the square of the systems.
    for start in range(0, len(first), _PAIRS_AT_ONCE):
        batch = slice(start, start + _PAIRS_AT_ONCE)
        i, j = first[batch], second[batch]
        shift = paired_shift(delivered[:, j], delivered[:, i])
        pairs = paired_differences(scores[:, j], scores[:, i], groups=grid.groups, shift=shift)
        p[batch], lead[batch] = pairs.p, pairs.mean if primary.higher_is_better else -pairs.mean
    beats, apart = np.zeros((len(names), len(names)), dtype=bool), holm(p)
    beats[first, second], beats[second, first] = apart & (lead > 0), apart & (lead < 0)
    return beats


def leaderboard_verdict(info: RunInfo, systems: Sequence[SystemSummary]) -> str:
    """Say who leads and whether that is settled. `systems` are in order, best first."""
    primary = _primary(info)
    ranked = [system for system in systems if system.rank is not None]
    if not ranked:
        return f"No system has a {primary.name} score."
    first = ranked[0]
    mean = f"{first.scores[primary.name].mean:z.{decimals(primary)}f} {primary.unit}".strip()
    if len(ranked) == 1:
        sentence = f"{first.name} scores {mean} on {primary.name}"
    elif first.tied_with:
        sentence = (
            f"{first.name} has the best mean {primary.name} ({mean}), but cannot be told apart "
            f"from {list_some(first.tied_with)}"
        )
    else:
        rest = ranked[1].name if len(ranked) == 2 else "every other system"
        sentence = f"{first.name} leads on {primary.name} ({mean}), clearly ahead of {rest}"
    if first.worse_than_nothing:
        sentence += "; it is worse than doing nothing"
    elif (other := _weighted_leader(ranked, primary)) not in (None, first.name):
        sentence += f"; with slices weighed equally, {other} leads"
    return f"{sentence}."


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
