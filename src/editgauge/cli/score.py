"""`editgauge score`."""

from typing import Annotated

from typer import Argument, Option

import editgauge
from editgauge.cli import options
from editgauge.cli.output import print_run


def score(
    suite: options.Suite,
    outputs: Annotated[list[str], Argument(help=options.OUTPUTS_HELP)],
    out: options.Out,
    protocol: options.Protocol = None,
    metric: options.Metric = None,
    judge: options.Judge = None,
    judge_url: options.JudgeUrl = None,
    judge_doubtful: options.JudgeDoubtful = False,
    judge_calls: options.JudgeCalls = 1000,
    pairs: options.Pairs = None,
    by: Annotated[
        list[str] | None, Option(metavar="AXIS", help="Show this axis; repeatable. Default: all.")
    ] = None,
    balance: options.Balance = None,
    allow_unbalanced: options.AllowUnbalanced = False,
    anchors: Annotated[bool, Option(help="Also score the source, a paste and the truth.")] = True,
    device: options.Device = "auto",
    batch_size: options.BatchSize = 8,
    half: Annotated[bool, Option("--half", help="Run the networks in float16, on a GPU.")] = False,
    executor: options.Executor = "local",
    address: options.Address = None,
    overwrite: options.Overwrite = False,
    json: options.Json = False,
    full: options.Full = False,
) -> None:
    """Score systems' outputs on a suite, and rank them by slice.

    The same command again resumes; with one more system, it scores only that one.

    \b
    Example:
      editgauge score tasks.csv outputs/v1 candidate=outputs/v2 --out runs/today
    """
    from editgauge.metrics.judge.metric import capping_judges

    judges = options.judges(judge, judge_url, judge_calls, judge_doubtful)
    with capping_judges(judge_calls):
        run = editgauge.score(
            suite,
            outputs,
            out=out,
            protocol=protocol,
            metrics=[*(metric or ()), *judges],
            pairs=pairs,
            by=by or (),
            balance=balance,
            allow_unbalanced=allow_unbalanced,
            anchors=anchors,
            device=device,
            batch_size=batch_size,
            half=half,
            executor=executor,
            address=address,
            overwrite=overwrite,
            progress=True,
        )
    print_run(run, as_json=json, full=full)
