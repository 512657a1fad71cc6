"""`editgauge study analyze`."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Option

import editgauge
from editgauge.cli import options
from editgauge.cli.output import print_result


def analyze(
    study: options.Votes,
    column: options.VoteColumns = None,
    reference: Annotated[
        str | None,
        Option(metavar="SYSTEM", help="Give strengths as differences from this system's."),
    ] = None,
    run: Annotated[
        Path | None,
        Option("--run", metavar="RUN", help="Check this run's metrics against the people."),
    ] = None,
    scores: Annotated[
        Path | None,
        Option(metavar="FILE", help="Check your own scores too: task, system, then a column each."),
    ] = None,
    lower_is_better: Annotated[
        list[str] | None, Option(metavar="COLUMN", help="Of --scores; repeatable.")
    ] = None,
    baselines: Annotated[
        bool | None,
        Option(help="Check SigLIP2 similarities too. Default: if the run used that model."),
    ] = None,
    format: Annotated[
        Literal["text", "md", "json"], Option(help="md is fit for a document.")
    ] = "text",
    json: options.Json = False,
) -> None:
    """Rank or rate the systems, with intervals, agreement and a methods paragraph.

    A table of votes has the columns rater, task, a, b and winner (a, b or tie). One of ratings
    has rater, task, system and value (pass, fail or a number).

    \b
    Examples:
      editgauge study analyze studies/occlusion --run runs/today
      editgauge study analyze ratings.csv --column task=uid --column value=SC
    """

    from editgauge.study.analysis.tables import study_report

    results = editgauge.analyze_study(
        study,
        columns=options.headers(column or []),
        reference=reference,
        run=run,
        scores=scores,
        lower_is_better=lower_is_better or (),
        baselines=baselines,
    )
    print_result(results, study_report(results), "json" if json else format)
