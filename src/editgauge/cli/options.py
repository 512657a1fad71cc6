"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

import editgauge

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
Votes = Annotated[
    Path,
    Argument(metavar="STUDY|VOTES.csv", help="A study's folder, or a table of votes or ratings."),
]
VoteColumns = Annotated[
    list[str] | None,
    Option(metavar="OURS=THEIRS", help="The table's header for one of our columns; repeatable."),
]
Out = Annotated[Path, Option("--out", metavar="RUN", help="The folder for the run's files.")]
Protocol = Annotated[
    str | None,
    Option(metavar="NAME|FILE", help="The protocol to follow. By default, what the suite implies."),
]
Metric = Annotated[
    list[str] | None,
    Option(metavar="M", help="Add file.py:function, module:function or a metric. Repeatable."),
]
Judge = Annotated[
    str | None, Option(metavar="MODEL", help="Add a vision-language model's grade, as `judge`.")
]
JudgeUrl = Annotated[
    str | None,
    Option(metavar="URL", help="Its OpenAI-compatible endpoint. Without one, it runs here."),
]
JudgeDoubtful = Annotated[
    bool,
    Option("--judge-doubtful", help="Ask it only about verdicts that need review, to settle them."),
]
JudgeCalls = Annotated[
    int, Option(metavar="N", min=0, help="The most calls to a model judge. 0 only counts them.")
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
    int, Option(metavar="N", help="The most images in one pass of a network; at most 4 on a CPU.")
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
Full = Annotated[bool, Option("--full", help="Print every table, and not one screen.")]
Json = Annotated[bool, Option("--json", help="Print JSON instead of tables.")]


def judges(
    model: str | None, url: str | None, calls: int, doubtful: bool = False
) -> list["editgauge.metrics.Metric"]:
    """Return the judge that the flags ask for, if any."""
    if model:
        judge = editgauge.metrics.Judge
        return [judge(model=model, base_url=url, max_calls=calls, only_doubtful=doubtful)]
    if url:
        raise editgauge.InputError(
            "--judge-url: needs --judge, with the model's name there. For the judge of a protocol "
            "file, set EDITGAUGE_JUDGE_URL."
        )
    if doubtful:
        raise editgauge.InputError(
            "--judge-doubtful: needs --judge. For the judge of a protocol file, set "
            "`only_doubtful = true` there."
        )
    return []


def headers(choices: list[str]) -> dict[str, str]:
    """Return what each OURS=THEIRS says."""
    headers, problems = {}, []
    for choice in choices:
        ours, _, theirs = choice.partition("=")
        if not (ours and theirs):
            problems.append(f"--column {choice}: is not OURS=THEIRS. Write it as in task=uid.")
        elif ours in headers:
            problems.append(f"--column {choice}: {ours} was already given. Keep one.")
        headers[ours] = theirs
    if problems:
        raise editgauge.InputError(*problems)
    return headers
