"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

OUTPUTS_HELP = (
    "One folder per system, as DIR or NAME=DIR, holding <id>.<image extension>; or a table with "
    "the columns id, system and output."
)

Suite = Annotated[
    Path,
    Argument(
        help="A manifest, a folder that holds tasks.*, or a data set such as VITON-HD or PIE-Bench."
    ),
]
RunFolder = Annotated[Path, Argument(help="A folder that `score` wrote.")]
Out = Annotated[Path, Option("--out", metavar="RUN", help="The folder for the run's files.")]
Protocol = Annotated[
    str | None,
    Option(metavar="NAME|FILE", help="The protocol to follow. By default, what the suite implies."),
]
Metric = Annotated[
    list[str] | None,
    Option(metavar="M", help="Add file.py:function, module:function or a metric. Repeatable."),
]
Pairs = Annotated[
    Literal["paired", "unpaired"] | None,
    Option(help="For VITON-HD and DressCode: each person's own garment, or the one listed."),
]
Balance = Annotated[
    str | None,
    Option(metavar="AXIS", help="Require slices of equal size on this axis, and weigh by it."),
]
AllowUnbalanced = Annotated[
    bool, Option("--allow-unbalanced", help="Accept unequal slices, and show each one's weight.")
]
BatchSize = Annotated[
    int, Option(metavar="N", help="The most images in one pass of a network; at most 2 on a CPU.")
]
Device = Annotated[str, Option(metavar="D", help="auto, cpu, mps, cuda or cuda:N.")]
Executor = Annotated[
    Literal["local", "ray"], Option(help="Work in this process, or on a Ray cluster.")
]
Address = Annotated[
    str | None,
    Option(
        metavar="HOST:PORT|auto",
        help="The Ray cluster to join. By default, one is started on this machine.",
    ),
]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace whatever run the folder holds.")]
Json = Annotated[bool, Option("--json", help="Print JSON instead of tables.")]
