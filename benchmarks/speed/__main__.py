"""`python -m benchmarks.speed [SECTION...]`: by default every section, in about ten minutes.

Every input is generated. Values that disagree stop the run, and a missed target is marked.
"""

import argparse
import multiprocessing
import os
import sys

from benchmarks.speed.sections import SECTIONS, run_section


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(SECTIONS))
    parser.add_argument("--pairs", type=int, default=500, help="how many pairs `pixels` scores")
    parser.add_argument("--plain-pairs", type=int, default=120, help="of those, for the slow loop")
    options = parser.parse_args()
    if unknown := set(options.sections) - SECTIONS.keys():
        parser.error(f"no section {', '.join(sorted(unknown))}; there are {', '.join(SECTIONS)}")
    print(f"{os.cpu_count()} cores", flush=True)
    for name in options.sections or SECTIONS:
        # A process each, since Linux counts a parent's memory in the peak of a command it starts.
        process = multiprocessing.get_context("spawn").Process(
            target=run_section, args=(name, options)
        )
        process.start()
        process.join()
        if process.exitcode:
            sys.exit(1)


if __name__ == "__main__":
    main()
