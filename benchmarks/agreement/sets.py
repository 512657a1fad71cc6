"""The sets of real outputs that people have judged, and the agreement with them that each tells."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd

_RATERS = ["r1", "r2", "r3"]


@dataclass(frozen=True)
class Judged:
    """A folder whose `index.csv` has a row per output.

    Attributes:
        photo: The column of what is resampled, and held out.
        agreement: Turns the rows and a column of scores into one figure.
    """

    folder: str
    protocol: str
    inputs: tuple[str, ...]
    photo: str
    figure: str
    agreement: Callable[[pd.DataFrame, str], float]

    def rows(self, data: Path) -> pd.DataFrame:
        """Return the index with whole paths, and `held_out` for every third photo."""
        rows = pd.read_csv(data / self.folder / "index.csv")
        if "human_system_tier" in rows:
            rows = rows[rows.human_system_tier > 0]  # The truth and the artists are no inpainters.
        for column in {"output", "source", "mask", "reference"} & set(rows):
            rows[column] = [data / self.folder / name for name in rows[column]]
        photos = rows[self.photo].unique()
        photos = np.sort(photos) if self.photo == "photo" else photos
        return rows.assign(photo=rows[self.photo], held_out=rows[self.photo].isin(photos[2::3]))


def with_overall_rating(rows: pd.DataFrame, score: str) -> float:
    """Return Spearman's correlation with the mean rating. An empty score counts as the lowest."""
    return rows[score].fillna(-np.inf).rank().corr(rows.human_overall.rank())


def among_raters(rows: pd.DataFrame, _: str) -> float:
    """Return that of each rater with the mean of the two others, averaged."""
    ratings = rows[_RATERS]
    others = ((ratings.sum(axis=1) - ratings[rater], ratings[rater]) for rater in _RATERS)
    return float(np.mean([a.corr(b, method="spearman") for a, b in others]))


def with_raters(rows: pd.DataFrame, data: Path) -> pd.DataFrame:
    """Add a column for the overall rating of each of the raters who saw everything."""
    ratings = pd.read_csv(data / "rated-edits" / "ratings_long.csv")
    return rows.join(ratings.pivot(index="id", columns="rater", values="overall")[_RATERS], on="id")


def favourite_first(rows: pd.DataFrame, score: str) -> float:
    """Return the share of tasks in which the system that people chose leads outright."""
    chosen = rows.human_system_best_pct_random == rows.human_system_best_pct_random.max()
    best, others = (rows[side].groupby("photo")[score].max() for side in (chosen, ~chosen))
    return float((best > others.fillna(-np.inf)).mean())


def pairs_in_order(rows: pd.DataFrame, score: str) -> float:
    """Return the share of pairs of systems, from different tiers, that are in people's order."""
    means = rows.groupby("system")[["human_system_tier", score]].mean().to_numpy()
    pairs = [(a - b) for a, b in combinations(means, 2) if a[0] != b[0]]
    return float(np.mean([tier * lead < 0 for tier, lead in pairs]))


SETS = (
    Judged(
        "rated-edits",
        "edit",
        ("source", "mask", "instruction"),
        "photo",
        "Spearman with the overall rating",
        with_overall_rating,
    ),
    Judged(
        "ranked-inpainting",
        "edit",
        ("source", "mask"),
        "id",
        "pairs of inpainters in people's order",
        pairs_in_order,
    ),
    Judged(
        "ranked-tryon",
        "tryon",
        ("source", "reference", "label"),
        "id",
        "tasks with TryOnDiffusion first",
        favourite_first,
    ),
)
