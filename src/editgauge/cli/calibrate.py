"""`editgauge calibrate`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import editgauge
from editgauge.cli import options
from editgauge.cli.output import print_result


def calibrate(
    run: options.RunFolder,
    votes: Annotated[
        Path | None,
        Argument(metavar="[STUDY|VOTES.csv]", help="People's votes. Default: the run's review."),
    ] = None,
    out: Annotated[
        Path | None,
        Option(
            metavar="PROTOCOL.toml", help="The protocol to write. Default: in the run's folder."
        ),
    ] = None,
    column: options.VoteColumns = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace that file.")] = False,
    json: options.Json = False,
) -> None:
    """Fit quality and accepted to your own people's votes, and write that as a protocol.

    \b
    Examples:
      editgauge calibrate runs/today
      editgauge calibrate runs/today studies/ours --out ours.toml
    """
    from editgauge.study.calibration.tables import calibration_report

    headers = options.headers(column or [])
    found = editgauge.calibrate(run, votes, out=out, columns=headers, overwrite=overwrite)
    print_result(found, calibration_report(found), "json" if json else "text")
    if found.outcome == "calibrated":
        advice = f"To apply it, score again with --protocol {found.out} into a new folder."
        print(f"\n{advice}", file=sys.stderr)
