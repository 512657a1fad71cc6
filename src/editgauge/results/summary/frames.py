"""A run's means as notebooks and experiment trackers take it."""

from collections.abc import Iterator

import pandas as pd

from editgauge.results.data import RunData
from editgauge.results.review.estimates import labelled_systems
from editgauge.results.review.standing import with_review
from editgauge.results.summary.grid import task_grid
from editgauge.results.summary.slicing import slice_tasks
from editgauge.results.summary.systems import system_summaries
from editgauge.results.tracking import Mean


def leaderboard_frame(run: RunData) -> pd.DataFrame:
    """See `Run.leaderboard`."""
    primary, rows = run.info.primary, {}
    labelled, _ = labelled_systems(run)
    for system in with_review(system_summaries(run, task_grid(run), {}), labelled)[0]:
        lead, rate = system.scores[primary], system.reviewed
        usable = {
            f"usable{suffix}": rate and getattr(rate, field)
            for suffix, field in (("", "mean"), ("_low", "low"), ("_high", "high"))
        }
        rows[system.name] = {
            "rank": system.rank,
            **(usable if labelled else {}),
            primary: lead.mean,
            f"{primary}_low": lead.low,
            f"{primary}_high": lead.high,
            "n": lead.n,
            "coverage": lead.coverage,
            "anchor": system.anchor,
        } | {name: estimate.mean for name, estimate in system.scores.items()}
    table = pd.DataFrame.from_dict(rows, orient="index").rename_axis("system")
    return table.astype(dict.fromkeys(table, float) | {"rank": "Int64", "n": int, "anchor": bool})


def every_mean(run: RunData) -> Iterator[Mean]:
    """Yield each system's means and set scores, of the whole and of each slice."""
    for system in system_summaries(run, task_grid(run), slice_tasks(run)[0]):
        parts = {("", ""): system.scores}
        for axis, slices in system.slices.items():
            parts |= {(axis, tag): scores for tag, scores in slices.items()}
        for part, scores in parts.items():
            for name, found in scores.items():
                if found.mean is not None:
                    yield system.name, name, *part, found.mean
        for score in system.set_scores:
            if score.value is not None:
                yield system.name, score.metric, score.axis or "", score.slice or "", score.value
    for name, labelled in labelled_systems(run)[0].items():
        yield name, "usable", "", "", labelled.rate.mean
