"""What the page's scripts are given: every statistic, ready to draw."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict

from editgauge.results.documents.layout import Table
from editgauge.results.model import Run
from editgauge.results.report.html.cases import case_rows, case_tasks
from editgauge.results.report.html.checkpoints import training_runs
from editgauge.results.report.html.comparisons import page_comparisons
from editgauge.results.report.metric_check_tables import metric_check_tables
from editgauge.results.report.rejection_tables import rejection_tables
from editgauge.results.report.set_tables import set_tables
from editgauge.results.report.track_tables import track_tables
from editgauge.results.summary.records import Summary
from editgauge.results.verdict import alternatives


def _table_sections(run: Run, summary: Summary) -> dict[str, tuple[str, Iterable[Table]]]:
    """Return, by id, the title and the tables of each section that needs no script of its own."""
    return {
        "people": ("People", metric_check_tables(run.metric_check) if run.metric_check else ()),
        "tracks": ("Tracks", track_tables(summary, summary.primary_column)),
        "sets": ("Whole sets", set_tables(summary)),
    }


def page_content(run: Run, summary: Summary) -> dict[str, object]:
    """Return the scripts' `data`."""
    return {
        "summary": summary.model_dump(mode="json"),
        # A list, since JavaScript would reorder an object's keys that look like numbers.
        "parts": [
            {"axis": axis, "tag": tag, "n": part.n}
            for axis in dict.fromkeys([*summary.by, *summary.axes])
            for tag, part in summary.axes[axis].items()
        ],
        "dimensions": _dimensions(run),
        "comparisons": page_comparisons(run, summary),
        "training_runs": list(training_runs(s.name for s in summary.systems).items()),
        "rejection_tables": [asdict(table) for table in rejection_tables(summary, each=3)],
        "table_sections": [
            {"id": name, "title": title, "tables": [asdict(table) for table in tables]}
            for name, (title, tables) in _table_sections(run, summary).items()
        ],
        "protocol": run.info.protocol,
        "provenance": list(_provenance(run)),
        "tasks": case_tasks(run, summary),
        "cases": case_rows(run, summary),
        "seeded": [system.name for system in run.info.systems if len(system.seeds) > 1],
        "pictured": bool(run.gallery.pictures),
    }


def _dimensions(run: Run) -> list[str]:
    """Return the parts of `quality`, or of `overall`, or else the scores that end at 1."""
    parts = [
        name for name in alternatives(run.info.protocol.get("quality", ())) if name in run.scores
    ]
    return (
        parts
        or list(run.info.protocol.get("overall", ()))
        or [
            column.name
            for column in run.info.columns
            if column.high == 1 and column.higher_is_better and not column.all_or_nothing
        ]
    )


def _provenance(run: Run) -> Iterator[tuple[str, str]]:
    """Yield terms and their values. Folders are left out, since the page is made to be sent."""
    info = run.info
    yield "Scored", info.created
    yield "Suite", f"{info.suite.name}, digest {info.suite.digest[:16]}"
    name, version = info.protocol["name"], info.protocol["version"]
    yield "Protocol", f"{name} v{version}, digest {info.protocol_digest[:16]}"
    for model, revision in info.weights.items():
        yield "Weights", f"{model} at {revision[:12]}"
    yield "Device", "none: no network had to run" if info.device == "none" else info.device
    if info.packages:
        yield "Packages", ", ".join(f"{name} {version}" for name, version in info.packages.items())
    for system in info.systems:
        seeds = len(system.seeds) > 1 and f"{len(system.seeds)} seeds"
        family = system.family and f"family {system.family}"
        if facts := [f for f in (family, system.track and f"track {system.track}", seeds) if f]:
            yield system.name, ", ".join(facts)
