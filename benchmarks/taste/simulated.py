"""Simulated raters of the rendered rooms, who mind shape and forgive light."""

from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd

import editgauge

# What each kind of output is worth to them. It owes nothing to any score.
_WORTH = {"valid": 1, "valid-shifted": 1, "relit": 0.9, "leaked": 0.5, "reshaped": 0.1}
_CLEAR, _NOISE = 0.3, 0.2
_ROOMS, _VOTES = 12, 400


def calibrate_on_rooms(rooms: Path, work: Path) -> pd.DataFrame:
    """Fit to votes on twelve rooms, and count the clear preferences that hold on the others."""
    outputs = [rooms / "outputs" / name for name in _WORTH]
    run = editgauge.score(rooms, outputs, out=work / "rooms")
    tasks, rng, rows = list(run.slices.index), np.random.default_rng(0), {}
    for raters, noise in ("mind shape", _NOISE), ("vote at random", 1e6):
        votes = []
        for number in range(_VOTES):
            a, b = rng.choice(list(_WORTH), 2, replace=False)
            winner = "a" if _WORTH[a] - _WORTH[b] + rng.normal(0, noise) > 0 else "b"
            votes.append((f"r{number % 5}", rng.choice(tasks[:_ROOMS]), a, b, winner))
        table, protocol = work / "votes.csv", work / "fitted.toml"
        pd.DataFrame(votes, columns=["rater", "task", "a", "b", "winner"]).to_csv(
            table, index=False
        )
        found = editgauge.calibrate(run, table, out=protocol, overwrite=True)
        fitted = editgauge.score(rooms, outputs, protocol=protocol)
        before, after = (_agreement(each.scores, tasks[_ROOMS:]) for each in (run, fitted))
        rows[raters] = {"outcome": found.outcome, "before": before, "after": after}
        rows[raters] |= {"networks ran on": fitted.info.device, **found.weights}
    return pd.DataFrame(rows)


def _agreement(scores: pd.DataFrame, tasks: list[str]) -> str:
    quality = scores.pivot(index="task", columns="system", values="quality").loc[tasks]
    clear = [(a, b) for a, b in combinations(_WORTH, 2) if _WORTH[a] - _WORTH[b] >= _CLEAR]
    held = pd.concat([quality[a] > quality[b] for a, b in clear])
    return f"{held.sum()} of {len(held)}"
