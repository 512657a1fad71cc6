"""`editgauge study add-rater`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import editgauge


def add_rater(
    study: Annotated[Path, Argument(help="The study's folder.")],
    replace: Annotated[
        str | None, Option(metavar="RATER", help="End this rater's link, and hand on their items.")
    ] = None,
) -> None:
    """Add or replace a rater in a study that is under way. Earlier votes stand."""
    print(editgauge.add_rater(study, replace=replace))
    print("Their link is on the organiser's page, and `study serve` prints it.", file=sys.stderr)
