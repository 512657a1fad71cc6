"""The ratings of the ImagenHub study (arXiv 2310.01596) as a review, with a metric as the score.

An edit is usable if most of its three raters gave it at least ½ for both consistency and quality.
Each trial draws another sample of the tasks, and the truth is the rate over all of them.
"""

import json
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd

from editgauge.stats.prediction_powered import corrected_mean, predicted_chances

SCORES = ("lpips", "viescore")


def load(folder: Path, kind: str) -> pd.DataFrame:
    """Return `usable` and the scores: a row per task, and a column per score and system."""
    keys = ["task", "uid", "system"]
    ratings = pd.read_csv(folder / "ratings_long.csv")
    passed = ratings.assign(usable=ratings[["SC", "PQ"]].min(axis="columns") >= 0.5)
    table = pd.read_csv(folder / "metric_scores.csv").set_index(keys)
    table["usable"] = (passed.groupby(keys)["usable"].mean() > 0.5) * 1.0
    worst = table[["gpt4o_SC", "gpt4o_PQ"]].map(lambda c: min(json.loads(c)), na_action="ignore")
    table = table.assign(lpips=-table["lpips"], viescore=np.sqrt(worst.prod(axis=1, skipna=False)))
    return table.loc[kind, ["usable", *SCORES]].unstack().dropna(how="all")


def measure(table: pd.DataFrame, score: str, size: int, trials: int) -> dict[str, float]:
    """Return the coverage, and what becomes of the pairs whose order the score has wrong."""
    rng, labels, scores = np.random.default_rng(size), table["usable"], table[score]
    groups = pd.factorize(table.index.str.split("_").str[1])[0]  # Turns of one photo.
    truth, believed = labels.mean(), scores.mean()
    rates, gaps, errors, misled = [], [], [], []
    for _ in range(trials):
        drawn = rng.permutation(len(table)) < size
        seen = {name: np.where(drawn, labels[name], np.nan) for name in labels}
        chances = {
            name: predicted_chances(scores[name].to_numpy(), seen[name], np.zeros(len(table), int))
            for name in labels
        }
        for name in labels:
            found = corrected_mean(seen[name], chances[name], groups)
            rates.append(found.low <= truth[name] <= found.high)
            errors.append(np.array([np.nanmean(seen[name]), found.mean]) - truth[name])
        for a, b in combinations(labels, 2):
            found = corrected_mean(seen[b] - seen[a], chances[b] - chances[a], groups, least=-1)
            gap = truth[b] - truth[a]
            gaps.append(found.low <= gap <= found.high)
            if gap * (believed[b] - believed[a]) < 0:
                misled.append(np.sign(found.mean * gap) * (found.p <= 0.05))
    plain, corrected = np.square(errors).mean(axis=0)
    return {
        "lowest of a system": np.reshape(rates, (trials, -1)).mean(axis=0).min(),
        "rate covered": np.mean(rates),
        "difference covered": np.mean(gaps),
        "error against plain": corrected / plain,
        "pairs the score has wrong": len(misled) / trials,
        "decided as people do": np.mean(np.array(misled) > 0) if misled else np.nan,
        "decided as the score does": np.mean(np.array(misled) < 0) if misled else np.nan,
    }
