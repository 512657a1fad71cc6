"""`editgauge demo`."""

from pathlib import Path

import editgauge
from editgauge.cli import options
from editgauge.cli.output import print_run


def demo(
    out: options.Out = Path("runs/demo"),
    device: options.Device = "auto",
    overwrite: options.Overwrite = False,
    json: options.Json = False,
) -> None:
    """Score the packaged suite of rendered rooms with real models.

    The first run downloads about 1.6 GB of weights.
    """
    run = editgauge.run_demo(out=out, device=device, overwrite=overwrite, progress=True)
    print_run(run, as_json=json)
