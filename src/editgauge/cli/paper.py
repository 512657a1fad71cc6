"""`editgauge tryon-paper`."""

import re
import sys
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

import editgauge
from editgauge.cli import options


def tryon_paper(
    data_set: Annotated[Path, Argument(help="VITON-HD's or DressCode's folder.")],
    out: Annotated[Path, Option(metavar="DIR", help="The folder for the runs and table.tex.")],
    paired: Annotated[
        list[str] | None,
        Option(metavar="[NAME=]DIR", help="People in their own garments; repeatable."),
    ] = None,
    unpaired: Annotated[
        list[str] | None,
        Option(metavar="[NAME=]DIR", help="People in the listed garments; repeatable."),
    ] = None,
    size: Annotated[str, Option(metavar="WxH", help="The size to evaluate at.")] = "384x512",
    resizer: Annotated[
        Literal["torch-fidelity", "clean"], Option(help="For FID and KID. clean is clean-fid's.")
    ] = "torch-fidelity",
    device: options.Device = "auto",
    overwrite: options.Overwrite = False,
) -> None:
    """Print a paper's LaTeX table: paired SSIM, LPIPS, FID and KID, and unpaired FID and KID.

    \b
    Example:
      editgauge tryon-paper viton-hd --paired ours=out/p --unpaired ours=out/u --out runs/paper
    """
    if not (sides := re.fullmatch(r"(\d{2,4})[x×](\d{2,4})", size)):
        raise editgauge.InputError(f"--size {size}: is not WxH. Write it as in 768x1024.")
    latex = editgauge.tryon_paper(
        data_set,
        out=out,
        paired=paired or (),
        unpaired=unpaired or (),
        width=int(sides[1]),
        height=int(sides[2]),
        resizer=resizer,
        device=device,
        overwrite=overwrite,
        progress=True,
    )
    sys.stdout.write(latex)
