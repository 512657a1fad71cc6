"""`editgauge report`."""

import sys
from typing import Annotated

from typer import Option

import editgauge
from editgauge.cli import options


def report(
    run: options.RunFolder,
    format: Annotated[str, Option(metavar="F", help="md, csv, latex or json.")] = "md",
    json: options.Json = False,
) -> None:
    """Print a run's leaderboard and slice tables."""
    sys.stdout.write(editgauge.render(editgauge.load_run(run), "json" if json else format))
