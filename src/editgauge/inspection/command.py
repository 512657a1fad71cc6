"""`inspect`: one edit, with no table and no folders."""

from pathlib import Path

from editgauge.core.atomic import write_atomically
from editgauge.core.errors import InputError
from editgauge.core.paths import PathLike
from editgauge.core.wording import option
from editgauge.engine.scorer import Result, Scorer, scored_in_full
from editgauge.inspection.picture import FORMATS, draw_verdict, is_drawn_verdict


def inspect_edit(
    output: PathLike,
    *,
    source: PathLike,
    protocol: PathLike,
    mask: PathLike | None = None,
    reference: PathLike | None = None,
    label: str | None = None,
    instruction: str | None = None,
    picture: PathLike | None = None,
    device: str = "auto",
) -> Result:
    """Judge one edit, as a `Scorer` would, and draw where it went wrong.

    Args:
        picture: A PNG or JPEG file to write. Only an earlier such picture is ever replaced.

    Returns:
        The scores, whether the edit is `accepted`, and the `reasons` if not.

    Raises:
        InputError: A file cannot be read, or the protocol needs one that is not given.

    Example:
        >>> editgauge.inspect_edit("out.png", source="man.jpg", label="shirt", protocol="tryon")
    """
    file = None if picture is None else Path(picture)
    if file and file.suffix.lower() not in FORMATS:
        raise InputError(f"{option('picture')} {file}: must end in {', '.join(FORMATS)}.")
    if file and file.exists() and not is_drawn_verdict(file):
        raise InputError(f"{file}: is another file already. Choose another {option('picture')}.")
    inputs = {"source": source, "mask": mask, "reference": reference}
    inputs |= {"label": label, "instruction": instruction}
    result, outcome = scored_in_full(Scorer(protocol, device=device), output, inputs)
    if file:
        write_atomically(file, draw_verdict(result, outcome, file.suffix.lower()))
    return result
