"""`tryon-paper`: the paired and the unpaired run, and their one table."""

from pathlib import Path
from typing import Literal

import tomli_w

from editgauge.core.atomic import write_atomically
from editgauge.core.errors import InputError
from editgauge.core.paths import PathLike
from editgauge.core.wording import option
from editgauge.documents.latex import write_table
from editgauge.paper.table import paper_table
from editgauge.scoring.checking import check
from editgauge.scoring.command import score
from editgauge.suites.model import Pairs
from editgauge.suites.outputs import SystemSpecs


def tryon_paper(
    data_set: PathLike,
    *,
    out: PathLike,
    paired: SystemSpecs = (),
    unpaired: SystemSpecs = (),
    width: int = 384,
    height: int = 512,
    resizer: Literal["torch-fidelity", "clean"] = "torch-fidelity",
    device: str = "auto",
    overwrite: bool = False,
    progress: bool = False,
) -> str:
    """Score paired and unpaired outputs as try-on papers do. It needs the extras `fid` and `lpips`.

    Args:
        data_set: VITON-HD's or DressCode's folder.
        out: A folder for the two runs, `protocol.toml` and `table.tex`.
        paired: Outputs in which people wear their own garments, named as for `score`.
        unpaired: Outputs for the data set's list of pairs. Equal names share a row.
        width: With `height`, the size to which every picture is first resized.
        resizer: What takes pictures from there to Inception's size; `clean` is clean-fid's.

    Returns:
        The LaTeX table, whose caption states the protocol.

    Example:
        >>> editgauge.tryon_paper("viton-hd", paired="ours=p", unpaired="ours=u", out="paper")
    """
    given: dict[Pairs, SystemSpecs] = {"paired": paired, "unpaired": unpaired}
    if not (settings := {pairs: outputs for pairs, outputs in given.items() if outputs}):
        raise InputError(
            f"There is nothing to score. Give {option('paired')}, {option('unpaired')} or both."
        )
    size = {"height": height, "width": width}
    metrics = {
        "ssim_at_size": size,
        "lpips_at_size": size,
        "frechet_at_size": size | {"resizer": resizer},
    }
    text = tomli_w.dumps({"extends": "tryon-paper@1", "name": "tryon-paper", "metrics": metrics})
    for pairs, outputs in settings.items():  # Both, before hours go into the first.
        check(data_set, outputs, pairs=pairs, protocol="tryon-paper")
    write_atomically(protocol := Path(out, "protocol.toml"), text)
    runs = {
        pairs: score(
            data_set,
            outputs,
            out=Path(out, pairs),
            protocol=protocol,
            pairs=pairs,
            device=device,
            overwrite=overwrite,
            progress=progress,
        )
        for pairs, outputs in settings.items()
    }
    latex = write_table(paper_table(runs))
    write_atomically(Path(out, "table.tex"), latex)
    return latex
