"""Which pairs of systems the page holds a verdict for, and those verdicts."""

from dataclasses import replace
from itertools import combinations, pairwise

from editgauge.results.comparison.verdicts import compare_systems
from editgauge.results.model import Run
from editgauge.results.report.headline import usual_pair
from editgauge.results.report.html.checkpoints import training_runs
from editgauge.results.summary.records import Summary
from editgauge.results.verdict import ACCEPTED

# Every pair of twelve systems. Pairs grow with the square of the systems, so more would be slow.
_MAX_PAIRS = 66


def page_comparisons(run: Run, summary: Summary) -> list[dict[str, object]]:
    """Return what `compare` says of each pair, in both directions, the usual pair first.

    A swapped pair is judged anew. Its differences are the mirror image, but its verdict is not:
    the loss that is tolerated comes from the baseline, and missing scores count against the
    candidate.
    """
    lean = _without_acceptance(run)
    return [
        _comparison(lean, *ordered)
        for pair in chosen_pairs(run, summary)
        for ordered in (pair, pair[::-1])
    ]


def chosen_pairs(run: Run, summary: Summary) -> list[tuple[str, str]]:
    """Return the pairs that readers ask for, and as many more among the best systems as fit."""
    ranked = [system.name for system in summary.systems if system.rank is not None]
    usual = usual_pair(run.info, summary)
    wanted = [usual] if usual else []
    # On any other score, doing nothing is not something to beat.
    has_identity = any(system.anchor and system.name == "identity" for system in summary.systems)
    if ranked and has_identity and summary.primary in ("gated", "quality"):
        wanted.append(("identity", ranked[0]))
    if usual:
        wanted += [(one, name) for one in (usual[0], ranked[0]) for name in ranked if name != one]
    for checkpoints in training_runs(ranked).values():
        wanted += pairwise(name for _, name in checkpoints)

    others = sorted(combinations(ranked, 2), key=lambda pair: ranked.index(pair[1]))
    pairs: dict[frozenset[str], tuple[str, str]] = {}
    for pair in wanted:
        pairs.setdefault(frozenset(pair), pair)
    room = _MAX_PAIRS - sum(pair <= set(ranked) for pair in pairs)
    others = [pair for pair in others if frozenset(pair) not in pairs]
    return [*pairs.values(), *others[: max(room, 0)]]


def _without_acceptance(run: Run) -> Run:
    """Spare a comparison its list of lost tasks, which is half its work and is not on the page."""
    if ACCEPTED.name not in run.scores or run.info.primary == ACCEPTED.name:
        return run
    columns = tuple(column for column in run.info.columns if column.name != ACCEPTED.name)
    info = run.info.model_copy(update={"columns": columns})
    return replace(run, info=info, scores=run.scores.drop(columns=ACCEPTED.name))


def _comparison(run: Run, baseline: str, candidate: str) -> dict[str, object]:
    found = compare_systems(run, baseline, candidate, is_whole_run=False)
    rows = [
        row.model_dump(include={"metric", "axis", "low", "high", "n", "more_tasks", "suspect"})
        | {"tag": row.slice, "value": row.difference, "outcome": row.verdict}
        for row in filter(None, [found.reviewed, *found.rows])
    ]
    whole = found.model_dump(include={"baseline", "candidate", "verdict", "margin"})
    return whole | {"findings": [*found.findings, *found.warnings], "rows": rows}
