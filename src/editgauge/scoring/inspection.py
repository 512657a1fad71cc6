"""Judging one edit, and showing its faults."""

from pathlib import Path

from editgauge.core.atomic import write_atomically
from editgauge.core.errors import InputError
from editgauge.core.paths import PathLike
from editgauge.core.wording import option
from editgauge.metrics.own import MetricSpecs
from editgauge.metrics.protocols.files import load_protocol
from editgauge.scoring.engine.inspector import Inspector
from editgauge.scoring.engine.result import Result
from editgauge.scoring.verdict_picture import FORMATS, draw_verdict, is_drawn_verdict


def headline(result: Result) -> str:
    """Return `Accepted`, `Rejected` or `Cannot tell`, with the quality and any doubt, or why."""
    if result.accepted is None:
        cause = result.notes.get("accepted", "this protocol gives scores and no verdict")
        return f"Cannot tell: {cause.rstrip('.')}."
    verdict = "Accepted" if result.accepted else "Rejected"
    doubt = " It needs review." if result.needs_review else ""
    return f"{verdict}, with a quality of {result.quality:.2f}.{doubt}"


def inspect_edit(
    output: PathLike,
    *,
    source: PathLike,
    protocol: PathLike,
    mask: PathLike | None = None,
    reference: PathLike | None = None,
    label: str | None = None,
    instruction: str | None = None,
    surface: str | None = None,
    picture: PathLike | None = None,
    maps: bool = False,
    metrics: MetricSpecs = (),
    device: str = "auto",
) -> Result:
    """Judge one edit, as a `Scorer` would, and draw where it went wrong.

    Args:
        surface: What is to change. With a `label` or a `reference`, no instruction is needed.
        maps: Give the region and each dimension's map too.
        metrics: More metrics, as for `score`, such as a `metrics.Judge`.
        picture: A PNG or JPEG file to write. Only an earlier such picture is ever replaced.

    Returns:
        The scores, whether the edit is `accepted` and `needs_review`, and the `reasons` if not.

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
    inputs |= {"label": label, "instruction": instruction, "surface": surface}
    inspector = Inspector(load_protocol(protocol).adding(metrics), device=device)
    outcome = inspector.outcome(output, inputs)
    result = inspector.result(outcome, maps=maps)
    if file:
        scene = inspector.scene(outcome)
        drawn = draw_verdict(headline(result), result, outcome, scene, file.suffix.lower())
        write_atomically(file, drawn)
    return result
