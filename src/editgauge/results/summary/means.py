"""A run's whole summary."""

from editgauge.results.data import RunData
from editgauge.results.review.estimates import labelled_systems, protocol_before_fit
from editgauge.results.review.standing import with_review
from editgauge.results.summary.caveats import run_warnings
from editgauge.results.summary.grid import task_grid
from editgauge.results.summary.ranking import leaderboard_verdict
from editgauge.results.summary.records import (
    ProtocolId,
    Slice,
    Summary,
)
from editgauge.results.summary.slicing import slice_tasks
from editgauge.results.summary.systems import do_nothing_floor, system_summaries, weighting_axis
from editgauge.results.summary.tracks import track_effects


def summarize(run: RunData) -> Summary:
    """Return a run's means, intervals, ranking and warnings: the content of `summary.json`."""
    info, grid = run.info, task_grid(run)
    n = len(run.slices)
    axes, skipped = slice_tasks(run)
    systems = system_summaries(run, grid, axes)
    by_score = leaderboard_verdict(info, grid, systems)
    labelled, left_out = labelled_systems(run)
    systems, by_review = with_review(systems, labelled)
    return Summary(
        suite=info.suite.name,
        protocol=ProtocolId.of(info),
        n=n,
        verdict=by_review or by_score,
        score_verdict=by_score if by_review else None,
        primary=info.primary,
        calibrated_on_suite=protocol_before_fit(info) is not None,
        columns=info.columns,
        set_columns=info.set_columns,
        axes={
            axis: {tag: Slice(n=len(tasks), weight=len(tasks) / n) for tag, tasks in slices.items()}
            for axis, slices in axes.items()
        },
        by=info.by,
        balance=info.balance,
        weighted_by=weighting_axis(info),
        floor=do_nothing_floor(info, {system.name: system.scores for system in systems}),
        warnings=(*left_out, *run_warnings(run), *skipped),
        systems=tuple(systems),
        track_effects=tuple(track_effects(run, grid)),
    )
