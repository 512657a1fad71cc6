"""Reports of a run, for people and for programs."""

from collections.abc import Callable

from editgauge.analysis.summary import Summary, summarize
from editgauge.core.errors import InputError, suggest
from editgauge.core.run import Run
from editgauge.report.latex import to_latex
from editgauge.report.markdown import to_markdown
from editgauge.report.tidy import to_tidy_csv

__all__ = ["FORMATS", "render"]


def _to_json(summary: Summary) -> str:
    return summary.model_dump_json(indent=2) + "\n"


FORMATS: dict[str, Callable[[Summary], str]] = {
    "md": to_markdown,
    "csv": to_tidy_csv,
    "latex": to_latex,
    "json": _to_json,
}
"""The renderer of each format."""


def render(run: Run, format: str) -> str:
    """Return a run's report as `md`, `csv`, `latex` or `json` (the content of `summary.json`).

    Raises:
        InputError: There is no such format.
    """
    if format not in FORMATS:
        raise InputError(f"There is no report format '{format}'. {suggest(format, FORMATS)}")
    return FORMATS[format](summarize(run))
