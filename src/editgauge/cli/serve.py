"""`editgauge serve`."""

from typing import Annotated

from typer import Option

import editgauge
from editgauge.cli import options


def serve(
    protocol: Annotated[
        str, Option(metavar="NAME|FILE", help="material, tryon, edit, or a protocol file.")
    ],
    host: Annotated[
        str, Option(metavar="ADDRESS", help="Where to listen. Any but loopback needs a token.")
    ] = "127.0.0.1",
    port: Annotated[int, Option(metavar="N", help="0 takes any free one.")] = 8760,
    token: Annotated[
        str | None,
        Option(
            metavar="SECRET",
            envvar="EDITGAUGE_TOKEN",
            help="What callers must send as a bearer token. The variable keeps it out of `ps`.",
        ),
    ] = None,
    queue: Annotated[
        int, Option(metavar="N", help="The most requests in hand. Further ones get 503.")
    ] = 32,
    device: options.Device = "auto",
    batch_size: options.BatchSize = 8,
) -> None:
    """Give verdicts over HTTP, and on a page that pictures can be dropped on.

    \b
    Example:
      editgauge serve --protocol tryon
    """
    editgauge.serve(
        protocol,
        host=host,
        port=port,
        token=token,
        queue=queue,
        device=device,
        batch_size=batch_size,
    )
