"""The one table of a run that a paper prints."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import pandas as pd

from editgauge.core.errors import InputError, suggest
from editgauge.core.paths import PathLike
from editgauge.core.text import listed
from editgauge.core.wording import harmless, quantity
from editgauge.results.documents.latex import write_latex_table
from editgauge.results.documents.layout import EMPTY, Table, name_field, plain, slice_name
from editgauge.results.documents.markdown import write_markdown_table
from editgauge.results.files import as_run
from editgauge.results.model import Run
from editgauge.results.report.paper_layout import (
    PARTIAL_MARK,
    PaperColumn,
    partly_scored,
    whole_suite_value,
)
from editgauge.results.report.review_tables import USABLE_NOTE
from editgauge.results.report.set_tables import SET_DIGITS
from editgauge.results.report.tables import report_title
from editgauge.results.summary.means import summarize
from editgauge.results.summary.records import Summary, decimals
from editgauge.suites.tables.writing import to_csv

_FORMATS = ("md", "latex", "csv")
_MATREPLACE = ("correctness", "preservation", "structure", "harmony", "overall", "gated")
_USABLE = "usable"
_PASS_RATE = "pass_rate"
_FLOOR_MARK = "‡"
_ANCHOR = "anchor"
_HEADINGS = {"fd_dinov2": "FD-DINOv2", _PASS_RATE: "pass rate"} | {
    name: name.upper() for name in ("ssim", "psnr", "fid", "kid")
}


def paper_table(
    run: Run | PathLike, format: str = "md", *, metrics: str | Sequence[str] = ()
) -> str:
    """Return one table with a row per system, and the protocol in its caption.

    A `matreplace` run gets its four dimensions, `overall` and `gated`. A `paired` run gets the
    Fréchet distance, SSIM for each category, and the pass rate of a pass-fail study that was
    added to it. Any other run gets its primary score, over all tasks and by its first axis.

    Args:
        run: The run, or its folder.
        format: `md`, `latex` or `csv`.
        metrics: The scores to show instead: columns, set scores or `pass_rate`.

    Raises:
        InputError: There is no such format or score, or the folder holds no run.

    Example:
        >>> editgauge.paper_table("runs/today", "latex")
    """
    if format not in _FORMATS:
        raise InputError(f"A paper's table has no format '{format}'. Choose md, latex or csv.")
    run = as_run(run)
    summary = summarize(run)
    chosen = list(dict.fromkeys(listed(metrics)))
    scores = chosen or _usual_scores(run, summary)
    by_slice = _is_paired(run) or not (chosen or _is_matreplace(run))
    axis = summary.weighted_by if by_slice else None
    columns = [column for score in scores for column in _columns(run, summary, score, axis)]
    tracks = {s.name: _ANCHOR if s.anchor else s.track or "" for s in run.info.systems}
    # The sort is stable, so each track stays best first. Systems without a track follow them.
    systems = sorted(summary.systems, key=lambda s: (s.anchor, not tracks[s.name], tracks[s.name]))
    tracks = {system.name: tracks[system.name] for system in systems}
    partial = partly_scored(run, scores)
    under = [s.name for s in systems if s.worse_than_nothing and summary.primary == "gated"]
    if format == "csv":
        return _csv(summary, tracks, columns, partial, under)
    notes = _notes(run, summary, scores, axis, partial, under)
    table = _table(summary, tracks, columns, partial, under, tuple(map(plain, notes)))
    return write_latex_table(table) if format == "latex" else write_markdown_table(table)


def _is_matreplace(run: Run) -> bool:
    """Go by the scores, since version 1 of `material` and users' own protocols have them too."""
    has_scores = set(_MATREPLACE) <= set(run.scores) and run.info.primary == "gated"
    return has_scores and run.info.protocol["name"] not in ("tryon", "edit")


def _is_paired(run: Run) -> bool:
    return run.info.primary == "ssim" and bool(run.info.set_columns)


def _pass_rates(run: Run) -> dict[str, float | None]:
    rates = run.metric_check.pass_rates if run.metric_check else {}
    return {name: rate.value for name, rate in rates.items()}


def _usual_scores(run: Run, summary: Summary) -> list[str]:
    if _is_matreplace(run):
        return list(_MATREPLACE)
    if _is_paired(run):
        distances = [column.name for column in run.info.set_columns if column.kind == "frechet"]
        return [*distances, "ssim", *([_PASS_RATE] if _pass_rates(run) else [])]
    return [*([_USABLE] if summary.reviewed else []), run.info.primary]


def _columns(run: Run, summary: Summary, score: str, axis: str | None) -> Iterator[PaperColumn]:
    """Yield the columns of one score. Only a per-output score is split by the slices of `axis`."""
    name, systems = plain(_HEADINGS.get(score, score)), summary.systems
    whole = {system.name: whole_suite_value(system, score) for system in systems}
    per_output = {column.name: column for column in summary.columns}
    per_set = {column.name: column for column in summary.set_columns}
    if column := per_output.get(score):
        style = decimals(column), column.higher_is_better
        if not (axis and _is_paired(run)):
            yield PaperColumn(name, whole, *style, "all" if axis else "")
        for tag in summary.axes[axis] if axis else ():
            means = {s.name: s.slices[axis or ""][tag][score].mean for s in systems}
            yield PaperColumn(name, means, *style, slice_name(tag))
    elif of_set := per_set.get(score):
        higher = of_set.kind in ("precision", "recall")
        yield PaperColumn(name, whole, SET_DIGITS[of_set.kind], higher, "all" if axis else "")
    elif score == _USABLE and summary.reviewed:
        yield PaperColumn(name, {n: rate.mean for n, rate in summary.reviewed.items()}, 2, True)
    elif score != _PASS_RATE:
        hint = suggest(score, [*per_output, *per_set, _PASS_RATE])
        raise InputError(f"The run has no score '{score}'. {hint}")
    elif rates := _pass_rates(run):
        yield PaperColumn(name, rates, 2, True)
    else:
        raise InputError(
            "The run has no pass rates. Add a pass-fail study to it with "
            "`editgauge study analyze STUDY --run RUN`."
        )


def _table(
    summary: Summary,
    tracks: dict[str, str],
    columns: Sequence[PaperColumn],
    partial: dict[str, int],
    under: Sequence[str],
    notes: tuple[str, ...],
) -> Table:
    names = list(tracks)
    has_tracks = bool(set(tracks.values()) - {"", _ANCHOR})
    labels = {n: f"{n} (anchor)" if tracks[n] == _ANCHOR and not has_tracks else n for n in names}
    marked = (labels[n] + PARTIAL_MARK * (n in partial) + _FLOOR_MARK * (n in under) for n in names)
    stub = [name_field("system", marked)]
    if has_tracks:
        stub.append(name_field("track", (track or EMPTY for track in tracks.values())))
    contests = [
        [name for name in names if tracks[name] == track and name not in partial]
        for track in set(tracks.values()) - {_ANCHOR}
    ]
    return Table(
        title=f"{report_title(summary)} of editgauge (digest {summary.protocol.digest[:12]})",
        stub=tuple(stub),
        fields=tuple(column.field(names, contests) for column in columns),
        notes=notes,
        group_starts=tuple(
            row for row, (a, b) in enumerate(pairwise(tracks.values()), start=1) if a != b
        ),
    )


def _notes(
    run: Run,
    summary: Summary,
    scores: Sequence[str],
    axis: str | None,
    partial: dict[str, int],
    under: Sequence[str],
) -> Iterator[str]:
    columns = [column for column in summary.columns if column.name in scores]
    if axis and columns:
        sizes = (f"{slice_name(tag)} {part.n:,}" for tag, part in summary.axes[axis].items())
        yield f"Tasks by {axis}: {', '.join(sizes)}."
    for of_set in summary.set_columns:
        if of_set.name in scores:
            name = _HEADINGS.get(of_set.name, of_set.name)
            yield f"{name} compares all outputs with the {of_set.real} images."
    if _USABLE in scores and summary.reviewed:
        yield USABLE_NOTE
    if _PASS_RATE in scores and (study := run.metric_check):
        counts = f"{quantity(study.raters, 'rater')} on {quantity(study.tasks, 'task')}"
        asked = f", who were asked: {study.question}" if study.question else "."
        yield f"The pass rate is from {counts}{asked}"
    if experimental := [column.name for column in columns if column.experimental]:
        yield f"Experimental: {', '.join(experimental)}."
    if sum(not system.anchor for system in summary.systems) > 1:
        within = " within a track" if any(s.track for s in run.info.systems) else ""
        yield f"Bold is the best figure{within}, and is no test of significance."
    if any(system.anchor for system in summary.systems):
        yield "Anchors are baselines that editgauge makes."
    if partial:
        gaps = ", ".join(f"{name} on {quantity(n, 'task')}" for name, n in partial.items())
        yield f"{PARTIAL_MARK}Lacks an output or a score, and is never bold: {gaps}."
    if under:
        yield f"{_FLOOR_MARK}Below the do-nothing floor, identity's gated of {summary.floor:.3f}."


def _csv(
    summary: Summary,
    tracks: dict[str, str],
    columns: Sequence[PaperColumn],
    partial: dict[str, int],
    under: Sequence[str],
) -> str:
    """Give full precision, with columns in place of the marks and the caption."""
    rows = [
        {"system": name, "track": track}
        | {c.name + (c.part and f" ({c.part})"): c.values.get(name) for c in columns}
        | {"partly_scored": name in partial, "worse_than_nothing": name in under}
        | {"protocol": f"{summary.protocol.name} v{summary.protocol.version}"}
        | {"protocol_digest": summary.protocol.digest}
        for name, track in tracks.items()
    ]
    return harmless(to_csv(pd.DataFrame(rows)))
