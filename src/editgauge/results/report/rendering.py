"""A run or a comparison in each of the formats."""

import pandas as pd

from editgauge.core.errors import InputError, suggest
from editgauge.core.paths import PathLike
from editgauge.results.comparison.records import Comparison
from editgauge.results.comparison.tables import comparison_report
from editgauge.results.documents.html import write_html
from editgauge.results.documents.latex import write_latex
from editgauge.results.documents.markdown import write_markdown
from editgauge.results.files import as_run
from editgauge.results.model import Run
from editgauge.results.report.html import to_html
from editgauge.results.report.tables import build_report
from editgauge.results.report.tidy import to_tidy_csv
from editgauge.results.sharing import without_local_paths, without_pictures
from editgauge.results.summary.means import summarize
from editgauge.suites.tables.writing import to_csv

FORMATS = ("html", "md", "csv", "latex", "json")

_WRITERS = {"html": write_html, "md": write_markdown, "latex": write_latex}


def render(run: Run | Comparison | PathLike, format: str, *, pictures: bool = True) -> str:
    """Return the report of a run, of a run's folder, or of a comparison.

    Args:
        format: `html`, `md`, `csv`, `latex` or `json`. A run's `html` is the whole interactive
            page, and its `json` is `summary.json`.
        pictures: Whether the page holds pictures, with their instructions and file names.

    Raises:
        InputError: There is no such format, or the folder holds no run.

    Example:
        >>> editgauge.render("runs/today", "md")
    """
    if format not in FORMATS:
        raise InputError(f"There is no report format '{format}'. {suggest(format, FORMATS)}")
    if isinstance(run, Comparison):
        if format == "json":
            return run.model_dump_json(indent=2) + "\n"
        if format == "csv":
            rows = filter(None, [run.reviewed, *run.reviewed_slices, *run.rows])
            return to_csv(pd.DataFrame([row.model_dump() for row in rows]))
        return _WRITERS[format](comparison_report(run))
    run = without_local_paths(as_run(run) if pictures else without_pictures(as_run(run)))
    summary = summarize(run)
    if format == "json":
        return summary.model_dump_json(indent=2) + "\n"
    if format == "csv":
        return to_tidy_csv(summary)
    return to_html(run, summary) if format == "html" else _WRITERS[format](build_report(summary))
