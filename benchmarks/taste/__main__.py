"""`python -m benchmarks.taste DATA rooms|edits`: each about a quarter of an hour on one core."""

import argparse
import tempfile
from pathlib import Path

import pandas as pd

import editgauge
from benchmarks.taste.rated import judge_and_calibrate
from benchmarks.taste.simulated import calibrate_on_rooms


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("trial", choices=("rooms", "edits"))
    parser.add_argument("--judge", default="HuggingFaceTB/SmolVLM-256M-Instruct")
    parser.add_argument("--judge-url", help="its endpoint; without one, it runs in this process")
    parser.add_argument("--edits", type=int, default=100)
    options = parser.parse_args()
    pd.set_option("display.max_colwidth", None)
    with tempfile.TemporaryDirectory() as work:
        if options.trial == "rooms":
            found = calibrate_on_rooms(options.data / "rooms", Path(work))
        else:
            judge = editgauge.metrics.Judge(model=options.judge, base_url=options.judge_url)
            found = judge_and_calibrate(options.data, Path(work), judge, options.edits)
    print(found.to_string())


if __name__ == "__main__":
    main()
