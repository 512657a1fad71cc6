"""`editgauge download`."""

from typing import Annotated

from typer import Option

import editgauge
from editgauge.cli.streams import say


def download(
    protocol: Annotated[
        list[str], Option(metavar="NAME|FILE", help="Whose models to fetch; repeatable.")
    ],
) -> None:
    """Fetch a protocol's models ahead, as when building a container.

    \b
    Example:
      HF_HOME=/models editgauge download --protocol tryon
    """
    places = {k: v for name in protocol for k, v in editgauge.download_models(name).items()}
    for model, place in places.items():
        say(f"{model} is in {place}")
    if not places:
        say("There is nothing to download.")
