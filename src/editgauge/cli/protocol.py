"""`editgauge protocol`."""

import sys
from typing import Annotated

from typer import Argument

import editgauge


def protocol(
    name: Annotated[str, Argument(metavar="NAME|FILE", help="Such as material or pixels.")],
) -> None:
    """Print a protocol with every parameter, to read, or to copy and change."""
    sys.stdout.write(editgauge.format_protocol(name))
