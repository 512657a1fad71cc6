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
    maps: Annotated[
        bool, Option("--maps", help="Put the region and each dimension's map in the JSON.")
    ] = False,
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
        maps=maps,
        metrics=options.judges(judge, judge_url, 1, judge_doubtful),
        device=device,
    )
    if json:
        from json import dumps

        print(dumps(result.as_json(), indent=2))
    else:
        print(plain(headline(result)), *(f"- {plain(text)}" for text in result.reasons), sep="\n")
        if "judge" in result.notes and all(fault.code != "judge" for fault in result.faults):
            print(f"The judge: {plain(result.notes['judge'])}")
        if result.understood:
            print(f"Understood: {plain(result.understood)}")
        print_warnings(tuple(result.flags.values()))
    if picture:
        print(f"The picture is {picture}.", file=sys.stderr)
    raise Exit(_EXIT_STATUS[result.accepted])
