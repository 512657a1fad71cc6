"""`editgauge inspect`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

import editgauge
from editgauge.cli import options
from editgauge.cli.output import print_warnings

_EXIT_STATUS = {True: 0, False: 1, None: 3}


def inspect(
    output: Annotated[Path, Argument(help="The edited picture.")],
    source: Annotated[Path, Option(metavar="FILE", help="The picture before the edit.")],
    protocol: Annotated[
        str, Option(metavar="NAME|FILE", help="material, tryon, edit, or a protocol file.")
    ],
    mask: Annotated[
        Path | None, Option(metavar="FILE", help="White where the edit belongs.")
    ] = None,
    reference: Annotated[Path | None, Option(metavar="FILE", help="The swatch or garment.")] = None,
    label: Annotated[
        str | None, Option(metavar="L", help="The material or garment's type.")
    ] = None,
    instruction: Annotated[str | None, Option(metavar="T", help="What was asked for.")] = None,
    surface: Annotated[
        str | None, Option(metavar="S", help="What is to change, in place of an instruction.")
    ] = None,
    picture: Annotated[
        Path | None,
        Option(
            metavar="FILE", help="Where to draw the faults. Default: inspection.png, unless --json."
        ),
    ] = None,
    judge: options.Judge = None,
    judge_url: options.JudgeUrl = None,
    judge_doubtful: options.JudgeDoubtful = False,
    device: options.Device = "auto",
    json: options.Json = False,
) -> None:
    """Judge one edit, say why it is rejected, and draw where.

    Exits 0 if it is accepted, 1 if it is rejected, 2 for bad input, and 3 if it cannot tell.

    \b
    Example:
      editgauge inspect out.png --source person.jpg --reference shirt.jpg --protocol tryon
    """
    from editgauge.results.documents.layout import plain
    from editgauge.scoring.inspection import headline

    picture = picture or (None if json else Path("inspection.png"))
    result = editgauge.inspect_edit(
        output,
        source=source,
        protocol=protocol,
        mask=mask,
        reference=reference,
        label=label,
        instruction=instruction,
        surface=surface,
        picture=picture,
        metrics=options.judges(judge, judge_url, 1, judge_doubtful),
        device=device,
    )
    if json:
        from json import dumps

        verdict = {"accepted": result.accepted, "needs_review": result.needs_review}
        print(dumps(verdict | result.model_dump(), indent=2))
    else:
        print(plain(headline(result)), *(f"- {plain(text)}" for text in result.reasons), sep="\n")
        if (remark := result.notes.get("judge")) and not any(
            remark[:-1] in r for r in result.reasons
        ):
            print(f"The judge: {plain(remark)}")
        if result.understood:
            print(f"Understood: {plain(result.understood)}")
        print_warnings(tuple(f"it is among outputs that {text}." for text in result.flags.values()))
    if picture:
        print(f"The picture is {picture}.", file=sys.stderr)
    raise Exit(_EXIT_STATUS[result.accepted])
