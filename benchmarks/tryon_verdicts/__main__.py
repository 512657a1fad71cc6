"""`python -m benchmarks.tryon_verdicts DATA [--part tuning]`: about ten minutes on two cores.

DATA holds `tryon-body-range`, `tryon-idm-vton-wild`, `tryon-ten-systems`, `tryon-catvton-runs` and
`people-draped-and-poses`.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.material_verdicts.__main__ import show
from benchmarks.tryon_verdicts import trials
from benchmarks.tryon_verdicts.tryons import load_tryons
from editgauge import Scorer

_COLLECTIONS = ("tryon-body-range", "tryon-idm-vton-wild", "tryon-ten-systems")


def means(rows: pd.DataFrame, by: str) -> pd.DataFrame:
    groups = rows.groupby(by, sort=False)
    return groups.mean(numeric_only=True).assign(n=groups.size())


def gap(rows: pd.DataFrame, group: str) -> dict[str, float]:
    """Return a group's mean `quality` less the others', each person counting once."""
    people = rows.groupby([group, "person"]).quality.mean()
    rng, sides = np.random.default_rng(0), (people[True].to_numpy(), people[False].to_numpy())
    within, others = (rng.choice(side, (2000, len(side))).mean(axis=1) for side in sides)
    low, high = np.quantile(within - others, (0.025, 0.975))
    own, rest = (side.mean() for side in sides)
    accepted = rows.groupby(group).accepted.mean()
    figures = {"people": len(sides[0]), "quality": own, "others": rest, "low": low, "high": high}
    return figures | {"accepted": accepted[True], "others accepted": accepted[False]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--part", choices=("held-out", "tuning"), default="held-out")
    parser.add_argument("--cache", type=Path, help="keep results here, so that a repeat is quick")
    options = parser.parse_args()
    data, scorer = options.data, Scorer("tryon", device="cpu", cache=options.cache)
    every = [tryon for collection in _COLLECTIONS for tryon in load_tryons(data, collection)]
    part = [tryon for tryon in every if tryon.held_out == (options.part == "held-out")]
    rows = pd.DataFrame(trials.spoiled(scorer, part))
    show("Real and spoiled", means(rows, "picture"))
    show("Wrong verdicts", rows[rows.accepted != (rows.picture == "real, drifted")])
    show("Known cases", pd.DataFrame(trials.known_cases(scorer, data / "tryon-catvton-runs")))
    rows = pd.DataFrame(trials.as_they_are(scorer, load_tryons(data, _COLLECTIONS[0])))
    show("Bodies", pd.DataFrame({g: gap(rows, g) for g in ("plus size", "darker skin")}).T)
    show("Rejected among them", rows[~rows.accepted])
    rows = pd.DataFrame(trials.draped(scorer, data / "people-draped-and-poses"))
    show("Garments found and named", means(rows, "kind"))


if __name__ == "__main__":
    main()
