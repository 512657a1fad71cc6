"""A judge, and calibration with it and without, on real edits that people rated."""

from pathlib import Path

import pandas as pd

import editgauge
from benchmarks.agreement.__main__ import estimate
from benchmarks.agreement.sets import SETS, with_overall_rating


def judge_and_calibrate(
    data: Path, work: Path, judge: editgauge.metrics.Judge, n: int
) -> pd.Series:
    """Score the first n edits, and cross-validate a fit to each rater's overall grade."""
    rows = SETS[0].rows(data).head(n)
    rows.filter(["id", "system", *SETS[0].inputs, "output"]).to_csv(
        index := work / "index.csv", index=False
    )
    ratings = pd.read_csv(data / "rated-edits" / "ratings_long.csv").merge(rows[["id", "system"]])
    ratings.filter(["id", "rater", "system", "overall"]).to_csv(
        votes := work / "ratings.csv", index=False
    )
    figures = {}
    for name, metrics in ("without the judge", []), ("with the judge", [judge]):
        run = editgauge.score(index, index, protocol="edit", metrics=metrics, progress=True)
        fitted = work / "fitted.toml"
        found = editgauge.calibrate(
            run, votes, out=fitted, columns={"value": "overall"}, overwrite=True
        )
        figures[f"Calibration {name}"] = f"{found.outcome}: {found.order}"
    scored = rows.merge(run.scores.rename(columns={"task": "id"}))
    figures["Readable replies"] = f"{scored.judge.notna().sum()} of {len(scored)}"
    for column in ("quality", "judge"):
        figures[f"Spearman of {column}"] = estimate(scored, with_overall_rating, column)
    return pd.Series(figures)
