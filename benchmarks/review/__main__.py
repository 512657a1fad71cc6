"""Print a table: `python -m benchmarks.review [--ratings FOLDER] [--trials N]`."""

import argparse
from pathlib import Path

import pandas as pd

from benchmarks.review import rated, simulated


def main() -> None:
    """Measure on simulated labels, or with `--ratings` on ImagenHub's."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ratings", type=Path, help="ratings_long.csv and metric_scores.csv")
    parser.add_argument("--trials", type=int, default=2000)
    given = parser.parse_args()
    if given.ratings:
        rows = {
            (kind, score, size): rated.measure(table, score, size, given.trials)
            for kind in ("Mask-Guided_IE", "Text-Guided_IE")
            for table in [rated.load(given.ratings, kind)]
            for score in rated.SCORES
            for size in (30, 100)
        }
    else:
        rows = {
            (name, size): simulated.measure(scenario, size, given.trials)
            for name, scenario in simulated.SCENARIOS.items()
            for size in (30, 100, 300)
        }
    print(pd.DataFrame(rows).T.round(3).to_string())


if __name__ == "__main__":
    main()
