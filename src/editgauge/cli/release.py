"""`editgauge release`."""

from pathlib import Path
from typing import Annotated

from typer import Option

import editgauge
from editgauge.cli import options


def release(
    run: options.RunFolder,
    out: Annotated[Path, Option(metavar="FILE.zip", help="The bundle to write.")],
    outputs: Annotated[bool, Option("--outputs", help="Include the systems' images.")] = False,
    inputs: Annotated[bool, Option(help="Include the suite's images.")] = True,
    study: Annotated[
        list[Path] | None, Option(metavar="DIR", help="Include this study; repeatable.")
    ] = None,
) -> None:
    """Bundle a run with its suite, protocol, generation records and studies.

    \b
    Example:
      editgauge release runs/today --outputs --out benchmark-v1.zip
    """
    digest = editgauge.release_run(run, out, inputs=inputs, outputs=outputs, studies=study or ())
    print(f"Wrote {out}.\nDigest: {digest}")
