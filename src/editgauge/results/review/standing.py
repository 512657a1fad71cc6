"""The leaderboard by the reviewer's standard."""

from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np

from editgauge.core.wording import list_some, quantity
from editgauge.results.review.estimates import Labelled, paired_rates
from editgauge.results.summary.ranking import Standing, standings_from
from editgauge.results.summary.records import SystemSummary
from editgauge.stats.differences import holm


def with_review(
    systems: Sequence[SystemSummary], labelled: Mapping[str, Labelled]
) -> tuple[list[SystemSummary], str | None]:
    """Return the systems with their corrected rates, and a sentence on those if there are any.

    Once every system is reviewed, they are ranked by that rate.
    """
    if not labelled:
        return list(systems), None
    standings, names = _standings(labelled), [s.name for s in systems if not s.anchor]
    waiting = set(names) - set(labelled)
    updated = []
    for system in systems:
        update: dict[str, object] = {}
        if system.name in labelled:
            update = {} if waiting else vars(standings[system.name]).copy()
            update["reviewed"] = labelled[system.name].rate
        updated.append(system.model_copy(update=update))
    if not waiting:
        updated.sort(key=lambda system: (system.anchor, system.rank or 0))
    return updated, review_verdict(labelled, names)


def review_verdict(labelled: Mapping[str, Labelled], systems: Sequence[str]) -> str:
    """Say which of the systems is usable most often, and whether that is settled."""
    if not labelled:
        return "No system has enough labels for a corrected rate yet."
    standings, waiting = _standings(labelled), [name for name in systems if name not in labelled]
    first, *others = standings
    rate = labelled[first].rate
    sentence = f"By review, {rate.mean:.0%} of the outputs of {first} are usable"
    if rate.low is not None and rate.high is not None:
        sentence += f" (probably {rate.low:.0%} to {rate.high:.0%})"
    if tied := standings[first].tied_with:
        sentence += f", which cannot be told apart from {list_some(tied)}"
    elif others:
        rest = others[0] if len(others) == 1 else "every other reviewed system"
        sentence += f", clearly ahead of {rest}"
    if gaps := {name: n for name, system in labelled.items() if (n := system.rate.skipped)}:
        each = list_some(f"{quantity(n, 'output')} of {name}" for name, n in gaps.items())
        sentence += f". That may be biased until you label {each}"
    return sentence + (f". Not reviewed: {list_some(waiting)}." if waiting else ".")


def _standings(labelled: Mapping[str, Labelled]) -> dict[str, Standing]:
    losses = {name: (0.0, -round(system.rate.mean, 12)) for name, system in labelled.items()}
    names = sorted(labelled, key=lambda name: (losses[name], name))
    pairs = list(combinations(range(len(names)), 2))
    found = [paired_rates(labelled[names[j]], labelled[names[i]]) for i, j in pairs]
    apart = holm(np.array([each.difference.p if each else 1 for each in found]))
    beats = np.zeros((len(names), len(names)), dtype=bool)
    for (i, j), each, is_apart in zip(pairs, found, apart, strict=True):
        beats[i, j] = bool(each and is_apart and each.difference.mean > 0)
    return standings_from(names, losses, beats)
