"""`editgauge study serve`."""

from json import dumps
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import editgauge


def serve(
    study: Annotated[Path, Argument(help="A folder that `study new` wrote.")],
    host: Annotated[
        str, Option(metavar="ADDRESS", help="Where to listen. 0.0.0.0 lets other machines in.")
    ] = "127.0.0.1",
    port: Annotated[int, Option(metavar="N", help="0 takes any free port.")] = 8750,
    json: Annotated[bool, Option("--json", help="Print the links as one line of JSON.")] = False,
) -> None:
    """Serve a study, and print each rater's link and the organiser's."""
    editgauge.serve_study(study, host=host, port=port, on_ready=_print_json if json else None)


def _print_json(links: dict[str, str]) -> None:
    print(dumps(links), flush=True)
