"""Reports of a run, for people and for programs."""

from collections.abc import Callable

from editgauge.core.errors import InputError, suggest
from editgauge.documents.markdown import write_markdown
from editgauge.report.html import to_html
from editgauge.report.latex import to_latex
from editgauge.report.tables import build_report
from editgauge.report.tidy import to_tidy_csv
from editgauge.runs.model import Run
from editgauge.runs.summary.means import summarize
from editgauge.runs.summary.records import Summary

__all__ = ["FORMATS", "render"]


def _to_json(summary: Summary) -> str:
    return summary.model_dump_json(indent=2) + "\n"


FORMATS: dict[str, Callable[[Summary], str]] = {
    "md": lambda summary: write_markdown(build_report(summary)),
    "csv": to_tidy_csv,
    "latex": to_latex,
    "json": _to_json,
}
"""The renderer of each format that needs only the summary."""


def render(run: Run, format: str) -> str:
    """Return a run's report as `html`, `md`, `csv`, `latex` or `json` (as in `summary.json`).

    Raises:
        InputError: There is no such format.
    """
    if format == "html":
        return to_html(run, summarize(run))
    if format not in FORMATS:
        hint = suggest(format, ["html", *FORMATS])
        raise InputError(f"There is no report format '{format}'. {hint}")
    return FORMATS[format](summarize(run))
