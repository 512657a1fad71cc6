"""`editgauge study new`."""

import sys
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

import editgauge
from editgauge.cli import options


def new(
    study: Annotated[Path, Argument(help="A new folder for the study.")],
    suite: options.Suite,
    outputs: Annotated[list[str], Argument(help=options.OUTPUTS_HELP)],
    ready: Annotated[
        str | None,
        Option(metavar="NAME", help="A written protocol, such as material-preference."),
    ] = None,
    design: Annotated[
        Literal["pairwise", "pass-fail", "graded"] | None,
        Option(help="Take the most general written protocol of this design."),
    ] = None,
    who: Annotated[
        str, Option(metavar="TEXT", help="The raters' background, and how they were recruited.")
    ] = "",
    internal: Annotated[
        bool | None,
        Option("--internal/--external", help="Is any rater in a team whose system is rated?"),
    ] = None,
    raters: Annotated[int, Option(metavar="N", help="How many people rate.")] = 3,
    items_each: Annotated[
        int | None, Option(metavar="N", help="Items for each rater. Default: up to 120.")
    ] = None,
    overlap: Annotated[
        int | None, Option(metavar="N", help="Raters for each item. Default: 3, if that fits.")
    ] = None,
    pairs: options.Pairs = None,
) -> None:
    """Make a study: blinded pictures, and a protocol to fill in."""
    from editgauge.study.folder import open_study

    protocol = editgauge.new_study(
        study,
        suite,
        outputs,
        ready=ready,
        design=design,
        who=who,
        internal=internal,
        raters=raters,
        items_each=items_each,
        overlap=overlap,
        pairs=pairs,
        progress=sys.stderr.isatty(),
    )
    print(protocol)
    try:
        plan = open_study(study).protocol.plan
    except editgauge.InputError as error:
        left = "".join(f"\n  {problem.removeprefix(f'{protocol}: ')}" for problem in error.faults)
        print(f"Left to do in that file:{left}", file=sys.stderr)
    else:
        print(
            f"The protocol is complete: {plan.votes} votes, with power {plan.power:.2f} for an "
            f"effect of {plan.effect:g}. Read it before anyone votes.",
            file=sys.stderr,
        )
    print(f"Then run: editgauge study serve {study}", file=sys.stderr)
