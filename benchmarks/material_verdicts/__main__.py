"""`python -m benchmarks.material_verdicts DATA [--part tuning]`: about ten minutes on two cores.

DATA holds `rooms`, `interiors`, `rooms-real-edits` and `swatches-ambientcg`.
"""

import argparse
from pathlib import Path

import pandas as pd

from benchmarks.material_verdicts import trials
from benchmarks.material_verdicts.tasks import backwards, photographed, rendered, swatches
from editgauge import Scorer


def show(title: str, table: pd.DataFrame) -> None:
    print(title, table.round(2).to_string(na_rep=""), "", sep="\n", flush=True)


def by_edit(rows: pd.DataFrame) -> pd.DataFrame:
    groups = rows.groupby("edit", sort=False)
    return groups.mean(numeric_only=True).assign(
        n=groups.size(), **{"worst cost": groups["drift cost"].max()}
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--part", choices=("held-out", "tuning"), default="held-out")
    parser.add_argument("--rows", type=Path, help="write every edit's row to this CSV file")
    options = parser.parse_args()
    data, part = options.data, options.part
    scorer, stock = Scorer("material", device="cpu"), swatches(data)
    sets = {
        "renders": list(rendered(data / "rooms", part=part)),
        "photos with a swatch laid": list(photographed(data, part, 2)),
        "photos as they are, by label": list(backwards(data, part, 2)),
    }
    every = {}
    for name, tasks in sets.items():
        every[name] = pd.DataFrame(trials.with_masks(scorer, tasks, stock))
        show(f"With masks: {name}", by_edit(every[name]))
    for name, step in ("renders", 1), ("photos with a swatch laid", 2):
        every[f"words: {name}"] = rows = pd.DataFrame(trials.with_words(scorer, sets[name], stock))
        show(f"With words alone: {name}", by_edit(rows))
        overlaps = pd.DataFrame(trials.region_overlaps(sets[name][::step])).groupby("surface")
        show("Regions", overlaps.mean().assign(n=overlaps.size()))
    show("Real editors", pd.DataFrame(trials.real_edits(scorer, data / "rooms-real-edits")))
    if options.rows:
        pd.concat(every, names=["set"]).to_csv(options.rows)


if __name__ == "__main__":
    main()
