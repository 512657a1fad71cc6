"""Printing results: data to stdout, everything else to stderr."""

import sys
from typing import TYPE_CHECKING

import editgauge

if TYPE_CHECKING:
    from pydantic import BaseModel

    from editgauge.report.layout import Report


def print_run(run: "editgauge.Run", *, as_json: bool) -> None:
    """Print a run's leaderboard and slices, its warnings, and where it was written."""
    from rich.console import Console

    from editgauge.analysis.summary import summarize
    from editgauge.core.runfiles import REPORT_PAGE
    from editgauge.report.text import print_summary

    if as_json:
        sys.stdout.write(editgauge.render(run, "json"))
        print_warnings(summarize(run).warnings)
    else:
        print_summary(summarize(run), Console(), warnings_to=Console(stderr=True))
    if run.path:
        print(f"\nWrote {run.path}. Open {run.path / REPORT_PAGE} in a browser.", file=sys.stderr)


def print_result(record: "BaseModel", report: "Report", format: str, *, level: int = 1) -> None:
    """Print a result as `json`, as `text`, or as `md` with its title at that level."""
    from rich.console import Console

    from editgauge.report.markdown import write_markdown
    from editgauge.report.text import print_report

    if format == "json":
        print(record.model_dump_json(indent=2))
        print_warnings(report.warnings)
    elif format == "md":
        sys.stdout.write(write_markdown(report, level=level))
    else:
        print_report(report, Console(), warnings_to=Console(stderr=True))


def print_warnings(warnings: tuple[str, ...]) -> None:
    """Print each warning on a line of stderr."""
    for warning in warnings:
        print(f"Warning: {warning}", file=sys.stderr)
