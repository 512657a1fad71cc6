"""`editgauge study export`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import editgauge


def export(
    study: Annotated[Path, Argument(help="The study's folder.")],
    out: Annotated[Path, Option(metavar="DIR", help="A new folder for the files.")],
    pictures: Annotated[
        bool, Option("--pictures", help="Add the pictures that the raters saw.")
    ] = False,
) -> None:
    """Write the protocol, every answer and the results, with the raters anonymised."""
    print(editgauge.export_study(study, out, pictures=pictures))
