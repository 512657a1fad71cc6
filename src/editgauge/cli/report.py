"""`editgauge report`."""

import sys
from typing import Annotated

from typer import Option

import editgauge
from editgauge.cli import options


def report(
    run: options.RunFolder,
    format: Annotated[str, Option(metavar="F", help="html, md, csv, latex or json.")] = "html",
    json: options.Json = False,
) -> None:
    """Write a run's report.html and print its path, or print its tables in another format."""
    from editgauge.report.saving import save_page

    loaded = editgauge.load_run(run)
    if format == "html" and not json:
        print(save_page(loaded, run))
    else:
        sys.stdout.write(editgauge.render(loaded, "json" if json else format))
