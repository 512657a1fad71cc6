"""`editgauge study`."""

import sys
from json import dumps
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option, Typer

import editgauge
from editgauge.cli import options
from editgauge.cli.output import print_result

Host = Annotated[
    str, Option(metavar="ADDRESS", help="Where to listen. 0.0.0.0 lets other machines in.")
]

app = Typer(
    help="Run a blind study with people under a written protocol, and check metrics against it.",
    no_args_is_help=True,
    rich_markup_mode=None,
)


@app.command()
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
        left = "".join(f"\n  {problem.removeprefix(f'{protocol}: ')}" for problem in error.problems)
        print(f"Left to do in that file:{left}", file=sys.stderr)
    else:
        print(
            f"The protocol is complete: {plan.votes} votes, with power {plan.power:.2f} for an "
            f"effect of {plan.effect:g}. Read it before anyone votes.",
            file=sys.stderr,
        )
    print(f"Then run: editgauge study serve {study}", file=sys.stderr)


@app.command()
def serve(
    study: Annotated[Path, Argument(help="A folder that `study new` wrote.")],
    host: Host = "127.0.0.1",
    port: Annotated[int, Option(metavar="N", help="0 takes any free port.")] = 8750,
    json: Annotated[bool, Option("--json", help="Print the links as one line of JSON.")] = False,
) -> None:
    """Serve a study, and print each rater's link and the organiser's."""
    editgauge.serve_study(study, host=host, port=port, on_ready=_print_json if json else None)


def _print_json(links: dict[str, str]) -> None:
    print(dumps(links), flush=True)


@app.command()
def add_rater(
    study: Annotated[Path, Argument(help="The study's folder.")],
    replace: Annotated[
        str | None, Option(metavar="RATER", help="End this rater's link, and hand on their items.")
    ] = None,
) -> None:
    """Add or replace a rater in a study that is under way. Earlier votes stand."""
    print(editgauge.add_rater(study, replace=replace))
    print("Their link is on the organiser's page, and `study serve` prints it.", file=sys.stderr)


@app.command()
def judge(
    study: Annotated[Path, Argument(help="The study's folder.")],
    base_url: Annotated[str, Option(metavar="URL", help="An OpenAI-compatible endpoint.")],
    model: Annotated[str, Option(metavar="NAME", help="A vision-language model that it serves.")],
    concurrency: Annotated[int, Option(metavar="N", help="The most requests at once.")] = 4,
    judge_calls: options.JudgeCalls = 1000,
    retry_failures: Annotated[
        bool, Option("--retry-failures", help="Ask again where the reply could not be read.")
    ] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Only count the requests.")] = False,
    json: options.Json = False,
) -> None:
    """Put the study's items to a model, in both orders, under the same protocol.

    The pictures are sent to the endpoint, with the key in EDITGAUGE_JUDGE_KEY. The answers are
    model-labelled, and never pooled with people's.

    \b
    Example:
      editgauge study judge studies/a --base-url http://127.0.0.1:8000/v1 --model my-vlm
    """
    done = editgauge.judge_study(
        study,
        base_url=base_url,
        model=model,
        concurrency=concurrency,
        max_calls=judge_calls,
        retry_failures=retry_failures,
        dry_run=dry_run,
        progress=True,
    )
    if json:
        print(done.model_dump_json(indent=2))
        return
    print(f"{done.sent} of {done.needed} requests {'would be' if dry_run else 'were'} sent.")
    print(f"{done.model}: {done.answered} model-labelled answers, {done.failures} failures.")
    if not dry_run and (left := done.needed - done.answered - done.failures) > 0:
        print(f"{left} were not asked, because of --judge-calls. Run the command again for them.")
    if done.same_in_both_orders is not None:
        print(f"It gave the same answer in both orders on {done.same_in_both_orders:.0%} of items.")


@app.command()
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


@app.command()
def export(
    study: Annotated[Path, Argument(help="The study's folder.")],
    out: Annotated[Path, Option(metavar="DIR", help="A new folder for the files.")],
    pictures: Annotated[
        bool, Option("--pictures", help="Add the pictures that the raters saw.")
    ] = False,
) -> None:
    """Write the protocol, every answer and the results, with the raters anonymised."""
    print(editgauge.export_study(study, out, pictures=pictures))
