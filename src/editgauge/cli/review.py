"""`editgauge review`."""

import shlex
import sys
from pathlib import Path
from typing import Annotated

from typer import Option, launch

import editgauge
from editgauge.cli import options
from editgauge.cli.output import print_result
from editgauge.cli.streams import say
from editgauge.cli.study import Host


def review(
    run: options.RunFolder,
    sample: Annotated[
        int | None,
        Option(metavar="TASKS", help="How many tasks to draw. Default: about ten minutes' worth."),
    ] = None,
    export: Annotated[
        Path | None, Option(metavar="FILE.csv", help="Write a table to fill in, and open no page.")
    ] = None,
    labels: Annotated[
        Path | None,
        Option(metavar="FILE.csv", help="Read that table, a pass-fail study or a reviewed run."),
    ] = None,
    restart: Annotated[
        bool, Option("--restart", help="First withdraw all labels of the run's pictures.")
    ] = False,
    host: Host = "127.0.0.1",
    port: Annotated[
        int | None, Option(metavar="N", help="Default: 8751, or else any free port.")
    ] = None,
    json: options.Json = False,
) -> None:
    """Label a random sample by eye, and get each system's usable rate by your own standard.

    \b
    Examples:
      editgauge review runs/today
      editgauge review runs/today --sample 100 --export labels.csv
      editgauge review runs/today --labels labels.csv
    """
    from editgauge.study.review.result import review_report

    def show(link: str) -> None:
        print(link, file=sys.stderr if json else sys.stdout, flush=True)
        print("Open that link. Each answer is saved at once, and Ctrl+C stops.", file=sys.stderr)
        if sys.stdout.isatty():
            launch(link)

    found = editgauge.review(
        run,
        sample=sample,
        export=export,
        labels=labels,
        restart=restart,
        host=host,
        port=port,
        on_ready=show,
        progress=sys.stderr.isatty(),
    )
    print_result(found, review_report(found), "json" if json else "text")
    if export and found.unlabelled:
        command = shlex.join(["editgauge", "review", str(run), "--labels", str(export)])
        say(f"\nWrite yes or no under usable, from the top. Then run: {command}", to=sys.stderr)
