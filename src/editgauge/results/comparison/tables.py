"""The tables of `compare`."""

from collections.abc import Sequence

from editgauge.core.column import Column
from editgauge.core.wording import quantity
from editgauge.results.comparison.data import USABLE, ComparisonData, ComparisonRow
from editgauge.results.comparison.rules import holds_up
from editgauge.results.documents.layout import (
    EMPTY,
    Cell,
    Field,
    Report,
    Table,
    name_field,
    number,
    number_field,
    plain,
    slice_name,
)
from editgauge.results.summary.records import Difference, decimals

_LOST_SHOWN = 10


def comparison_report(comparison: ComparisonData) -> Report:
    """Lay out the verdict, the findings, the totals and then each metric's slices."""
    columns = {column.name: column for column in comparison.columns}
    totals = [row for row in comparison.rows if row.axis is None]
    names = name_field("metric", [column_title(columns[row.metric]) for row in totals])
    title = "Overall, by the score alone" if comparison.reviewed else "Overall"
    tables = [Table(title, (names,), _fields(totals, columns), _legend(comparison))]
    if row := comparison.reviewed:
        note = (
            "From the reviewer's labels of n random tasks, and the score on the rest. No worse: "
            f"the interval rules out a loss of more than {row.tolerance:g}."
        )
        stub, fields = name_field("metric", [row.metric]), _fields([row], {row.metric: USABLE})
        tables.insert(0, Table("By review", (stub,), fields, (note,)))
    if comparison.lost:
        tables.append(_lost(comparison))
    sliced = [(USABLE, comparison.reviewed_slices)]
    sliced += [
        (c, tuple(r for r in comparison.rows if r.metric == c.name)) for c in columns.values()
    ]
    for column, own in sliced:
        # Of the reviewer's slices, only one that is worse holds up a pass.
        strict = comparison.strict and column is not USABLE
        for axis in dict.fromkeys(row.axis for row in own if row.axis is not None):
            if rows := [row for row in own if row.axis == axis]:
                table = Table(
                    title=f"{column_title(column)} by {plain(axis)}",
                    stub=(name_field(axis, [slice_name(row.slice or "") for row in rows]),),
                    fields=_fields(rows, {column.name: column}),
                    folded=not any(holds_up(row, strict) for row in rows),
                )
                tables.append(table)
    protocol = comparison.protocol
    return Report(
        title=plain(
            f"{comparison.candidate} against {comparison.baseline} on {comparison.suite}, "
            f"protocol {protocol.name} v{protocol.version}"
        ),
        tables=tuple(tables),
        warnings=tuple(map(plain, comparison.warnings)),
        verdict=plain(comparison.verdict),
        findings=tuple(map(plain, comparison.findings)),
    )


def _lost(comparison: ComparisonData) -> Table:
    shown = comparison.lost[:_LOST_SHOWN]
    notes = [plain(f"{task.task}: {'; '.join(task.reasons)}.") for task in shown if task.reasons]
    if len(comparison.lost) > len(shown):
        notes.append(f"The JSON form lists all {len(comparison.lost):,}.")
    return Table(
        title=f"Accepted before, rejected now: {quantity(len(comparison.lost), 'task')}",
        stub=(name_field("task", (task.task for task in shown)),),
        fields=(
            number_field("baseline", (number(task.baseline, 3) for task in shown)),
            number_field("candidate", (number(task.candidate, 3) for task in shown)),
        ),
        notes=(*notes, f"Rejected before, accepted now: {comparison.gained:,}."),
    )


def _interval_looks_decisive(row: ComparisonRow) -> bool:
    return row.verdict == "inconclusive" and (row.low or 0) * (row.high or 0) > 0


def _legend(comparison: ComparisonData) -> tuple[str, ...]:
    tests, margin = len(comparison.rows), comparison.margin
    corrected = f", corrected for {tests} tests," if tests > 1 else ""
    totals = (row for row in comparison.rows if row.axis is None)
    tolerances = " and ".join(dict.fromkeys(f"{row.tolerance or margin:g}" for row in totals))
    notes = [
        "Differences are candidate minus baseline, paired by task, with 95% intervals.",
        f"Worse: significantly behind{corrected} and by more than {margin:g}.",
        f"No worse: the interval rules out a loss of more than {tolerances}.",
    ]
    if any(row.more_tasks for row in comparison.rows):
        notes.append("Needs: about how many more tasks would settle it.")
    if any(_interval_looks_decisive(row) for row in comparison.rows):
        notes.append("Intervals are not corrected, so one that excludes 0 can be inconclusive.")
    if lower := [plain(c.name) for c in comparison.columns if not c.higher_is_better]:
        notes.append(f"Lower is better for {', '.join(lower)}.")
    return tuple(notes)


def _fields(rows: Sequence[ComparisonRow], columns: dict[str, Column]) -> tuple[Field, ...]:
    def means(heading: str, values: Sequence[float | None]) -> Field:
        digits = (decimals(columns[row.metric]) for row in rows)
        return Field(Cell(heading), tuple(map(Cell, map(number, values, digits))))

    return (
        number_field("n", (row.n for row in rows)),
        means("baseline", [row.baseline for row in rows]),
        means("candidate", [row.candidate for row in rows]),
        Field(Cell("difference"), tuple(difference_cell(row, columns[row.metric]) for row in rows)),
        Field(Cell("verdict"), tuple(map(_verdict, rows)), numeric=False),
    )


def _verdict(row: ComparisonRow) -> Cell:
    remark = f"needs {row.more_tasks:,}" if row.more_tasks else ""
    if row.unscored and row.verdict == "inconclusive" and not remark:
        remark = f"{row.unscored:,} unscored"
    worse = row.verdict == "worse" or row.suspect
    return Cell(row.verdict, remark=remark, alarming=worse, strong=worse)


def difference_cell(record: Difference, column: Column) -> Cell:
    """Write a difference and its interval, with their signs."""

    def signed(value: float) -> str:
        return f"{value:+z.{decimals(column)}f}"

    if record.difference is None:
        return Cell(EMPTY)
    if record.low is None or record.high is None:
        return Cell(signed(record.difference))
    return Cell(signed(record.difference), (signed(record.low), signed(record.high)))


def column_title(column: Column) -> str:
    """Write a column's name, with its unit."""
    return plain(f"{column.name} ({column.unit})" if column.unit else column.name)
