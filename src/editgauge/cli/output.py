"""Printing results: data to stdout, everything else to stderr."""

import sys

import editgauge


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


def print_warnings(warnings: tuple[str, ...]) -> None:
    """Print each warning on a line of stderr."""
    for warning in warnings:
        print(f"Warning: {warning}", file=sys.stderr)
