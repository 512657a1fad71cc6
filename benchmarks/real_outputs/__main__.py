"""`python -m benchmarks.real_outputs PROTOCOL DATA`, after `download` with the same arguments.

Each output is graded by a fit that never saw its repository. Networks' answers and measures are
cached in DATA, so only the first run takes long.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import pandas as pd
import PIL.Image
import PIL.ImageDraw

from benchmarks.real_outputs import fitting
from benchmarks.real_outputs.figures import figures, share
from benchmarks.real_outputs.judging import simulated_judge
from benchmarks.real_outputs.material import MATERIAL
from benchmarks.real_outputs.measuring import labelled, measured
from benchmarks.real_outputs.resaving import resaved
from benchmarks.real_outputs.tryon import TRYON
from editgauge.metrics.protocols.files import load_protocol
from editgauge.results.verdict import Verdict

BENCHMARKS = {bench.protocol: bench for bench in (MATERIAL, TRYON)}

_RESAVED = 40
_HEIGHT, _WIDTH = 200, 1800


def cross_validated(verdict: Verdict, graders: dict, rows: pd.DataFrame) -> pd.DataFrame:
    """Return the rows, each graded without its repository."""
    parts = rows.groupby("repository")
    return pd.concat(
        fitting.graded(replace(verdict, grader=graders[name]), part) for name, part in parts
    )


def draw_mistakes(rows: pd.DataFrame, file: Path) -> None:
    """Draw the wrong verdicts, the surest first: source, reference and output."""
    wrong = rows[(rows["planted"] == "") & (rows["accepted"] != rows["good"])]
    wrong = wrong.iloc[(wrong["quality"].fillna(0) - wrong["good"]).abs().argsort()[::-1]]
    across, side = 4, _WIDTH // 12
    sheet = PIL.Image.new("RGB", (_WIDTH, (_HEIGHT + 16) * (len(wrong) // across + 1)), "white")
    for number, row in enumerate(wrong.itertuples()):
        left, top = 3 * side * (number % across), (_HEIGHT + 16) * (number // across)
        for place, path in enumerate(filter(None, (row.source, row.reference, row.output))):
            (picture := PIL.Image.open(path).convert("RGB")).thumbnail((side - 2, _HEIGHT))
            sheet.paste(picture, (left + place * side, top + 14))
        said = f"good, but {row.reason}" if row.good else f"bad: {row.faults}"
        PIL.ImageDraw.Draw(sheet).text(
            (left, top), f"{row.task} {row.quality:.2f} {said}"[:80], "black"
        )
    sheet.save(file)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("protocol", choices=BENCHMARKS)
    parser.add_argument("data", type=Path)

    parser.add_argument(
        "--held-out", action="store_true", help="also use the repositories set aside"
    )
    parser.add_argument(
        "--resaved", action="store_true", help="try other codecs, sizes and mirrors"
    )
    parser.add_argument("--fit", action="store_true", help="write the shipped grader")
    options = parser.parse_args()
    bench, data = BENCHMARKS[options.protocol], options.data.resolve()
    verdict = load_protocol(bench.protocol).measures.verdict
    parts = labelled(bench, data).groupby("part")
    parts = [part for name, part in parts if options.held_out or name == "tuning"]
    rows = pd.concat([*parts, *(bench.planted(part, data) for part in parts)], ignore_index=True)
    rows = measured(bench.protocol, rows.fillna(""), data)
    graders = fitting.graders_by_repository(bench, verdict.grader, rows)
    found = cross_validated(verdict, graders, rows)
    for name, part in found.groupby("part"):
        print(f"\n| {name.capitalize()} repositories | |\n|---|---|")
        for figure, value in figures(bench, part, list(verdict.grader)):
            print(f"| {figure} | {value} |")
        draw_mistakes(part, data / f"mistakes-{name}.png")
    print("", *simulated_judge(found), sep="\n")
    if options.resaved:
        copies = resaved(parts[0].sample(_RESAVED, random_state=0), data)
        copies = cross_validated(verdict, graders, measured(bench.protocol, copies, data))
        before = copies["output_of"].map(
            found[found["planted"] == ""].set_index("output")["accepted"]
        )
        for change, part in copies.groupby("change"):
            print(f"| Verdict kept: {change} | {share(part, copies['accepted'] == before)} |")
    if options.fit:
        command = f"python -m benchmarks.real_outputs {bench.protocol} DATA --held-out --fit"
        fitting.write_grader(bench.protocol, fitting.fit(bench, verdict.grader, rows), command)


if __name__ == "__main__":
    main()
