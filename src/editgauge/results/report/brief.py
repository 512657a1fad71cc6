"""A run in one screen of a terminal."""

import shlex
from collections.abc import Iterator
from dataclasses import replace

from editgauge.results.documents.layout import Report, plain, slice_name
from editgauge.results.model import Run
from editgauge.results.report.agreement import known_agreement
from editgauge.results.report.headline import leader, plain_findings, usual_pair
from editgauge.results.report.review_tables import USABLE_NOTE
from editgauge.results.report.set_tables import set_tables
from editgauge.results.report.tables import (
    REVIEW_NOTE,
    leaderboard_table,
    report_title,
    slice_table,
)
from editgauge.results.summary.records import Summary, decimals
from editgauge.results.verdict import NEEDS_REVIEW
from editgauge.stats.shortfall import MIN_TASKS

_SYSTEMS, _SLICES = 8, 3


def brief_report(summary: Summary) -> Report:
    """Lay out the verdict, the leaderboard's top and the leader's weakest slices."""
    ranked = [system for system in summary.systems if not system.anchor]
    shown = summary.model_copy(update={"systems": tuple(ranked[:_SYSTEMS]), "weighted_by": None})
    rest = f"{len(ranked) - _SYSTEMS} more systems, " if len(ranked) > _SYSTEMS else ""
    notes = [f"With 95% intervals. --full adds {rest}anchors, slices and every other score."]
    notes += [USABLE_NOTE] if shown.reviewed else []
    notes += [REVIEW_NOTE] if NEEDS_REVIEW in summary.columns else []
    has_verdict = summary.primary in ("quality", "gated")
    notes += [plain(known_agreement(summary))] if has_verdict else []
    has_categories = summary.primary == "ssim" and "category" in summary.axes
    by_category = [slice_table(shown, "category", summary.primary_column)] if has_categories else []
    return Report(
        title=report_title(summary),
        # Without a verdict on each output, the scores of whole sets are what was asked for.
        tables=(
            replace(leaderboard_table(shown), notes=tuple(notes)),
            *by_category,
            *(() if has_verdict else set_tables(summary)),
        ),
        warnings=tuple(map(plain, summary.warnings)),
        verdict=plain(summary.verdict),
        findings=tuple(
            map(plain, (*plain_findings(summary), *_weakest_slices(summary), *_weights(summary)))
        ),
    )


def next_step(run: Run, summary: Summary) -> str | None:
    """Return the command that most likely follows."""
    if pair := usual_pair(run.info, summary):
        return plain(shlex.join(["editgauge", "compare", str(run.path), *pair]))
    if (best := leader(summary)) is None:
        return None
    seeded = any(len(system.seeds) > 1 for system in run.info.systems) and "accepted" in best.scores
    if not seeded and len(run.slices) < MIN_TASKS:
        return None
    command = "best" if seeded else "discover"
    return plain(shlex.join(["editgauge", command, str(run.path), best.name]))


def _weights(summary: Summary) -> Iterator[str]:
    slices = summary.axes[summary.balance] if summary.balance else {}
    if len({part.n for part in slices.values()}) > 1:
        weights = (f"{slice_name(tag)} {part.weight:.1%}" for tag, part in slices.items())
        yield f"{summary.balance} is unbalanced. Its slices weigh: {', '.join(weights)}."


def _weakest_slices(summary: Summary) -> Iterator[str]:
    if (best := leader(summary)) is None:
        return
    column = summary.primary_column
    slices = [
        (estimate.mean, f"{axis} {slice_name(tag)}", estimate.n)
        for axis in summary.by
        if len(best.slices[axis]) > 1
        for tag, scores in best.slices[axis].items()
        if (estimate := scores[column.name]).mean is not None
    ]
    # A slice of one task is a case and no weakness, unless all are so small.
    slices = [each for each in slices if each[2] > 1] or slices
    if weakest := sorted(slices, reverse=not column.higher_is_better)[:_SLICES]:
        named = (f"{name} ({mean:z.{decimals(column)}f}, n={n})" for mean, name, n in weakest)
        yield f"The weakest slices of {best.name}: {', '.join(named)}."
