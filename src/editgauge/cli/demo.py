"""`editgauge demo`."""

from pathlib import Path
from typing import Annotated

from typer import Option

import editgauge
from editgauge.cli import options
from editgauge.cli.output import print_run


def demo(
    out: options.Out = Path("runs/demo"),
    device: options.Device = "auto",
    overwrite: options.Overwrite = False,
    json: options.Json = False,
    full: options.Full = False,
    copy: Annotated[
        Path | None, Option(metavar="DIR", help="Only copy its files there, to try commands on.")
    ] = None,
) -> None:
    """Score the packaged suite of rendered rooms with real models.

    The first run downloads about 1.6 GB of weights.
    """
    if copy is not None:
        from editgauge.scoring.demo import copy_demo

        copy_demo(copy)
        return
    run = editgauge.run_demo(out=out, device=device, overwrite=overwrite, progress=True)
    print_run(run, as_json=json, full=full)
