"""The tables of a report, in no particular format.

Every text here is plain, and may come from a user. A renderer escapes it for its own format.
"""

import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from editgauge.analysis.records import Estimate, Summary, SystemSummary
from editgauge.core.run import Column

EMPTY = "–"


@dataclass(frozen=True)
class Cell:
    """A name or a number.

    Attributes:
        interval: The ends of a mean's 95% interval.
        remark: Such as a mean's n and coverage, where they are not those of its row.
        alarming: The reader should not overlook it.
    """

    text: str
    interval: tuple[str, str] | None = None
    remark: str = ""
    alarming: bool = False

    @property
    def details(self) -> tuple[str, ...]:
        """The interval and the remark, as they are written after the text or below it."""
        interval = "[{}, {}]".format(*self.interval) if self.interval else ""
        return tuple(filter(None, [interval, self.remark and f"({self.remark})"]))


@dataclass(frozen=True)
class Field:
    """One column of a table, top to bottom."""

    heading: Cell
    cells: tuple[Cell, ...]
    numeric: bool = True


@dataclass(frozen=True)
class Table:
    """A table, by columns, so that one too wide for its page can be split.

    Attributes:
        stub: The columns that name a row. Every part of a split table repeats them.
        fields: The other columns.
        notes: Sentences to put below it.
    """

    title: str
    stub: tuple[Field, ...]
    fields: tuple[Field, ...]
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Report:
    """A whole report, in reading order."""

    title: str
    tables: tuple[Table, ...]
    warnings: tuple[str, ...]


def build_report(summary: Summary) -> Report:
    """Lay out the leaderboard, the other scores, the slices and then the set-level distances."""
    primary = next(column for column in summary.columns if column.name == summary.primary)
    others = [column for column in summary.columns if column is not primary]
    tables = [_leaderboard(summary, primary)]
    if others:
        tables.append(_other_scores(summary, primary, others))
    # A protocol with just two scores is read as a pair; with more, the tables would bury the lead.
    sliced = [primary, *others] if len(others) == 1 else [primary]
    tables += [_by_slice(summary, axis, column) for axis in _axes(summary) for column in sliced]
    tables += _set_scores(summary)
    protocol = summary.protocol
    tasks = f"{summary.n:,} {'task' if summary.n == 1 else 'tasks'}"
    return Report(
        title=_plain(f"{summary.suite}: {tasks}, protocol {protocol.name} v{protocol.version}"),
        tables=tuple(tables),
        warnings=tuple(map(_plain, summary.warnings)),
    )


def _axes(summary: Summary) -> list[str]:
    axes = [*summary.by, *([summary.balance] if summary.balance else [])]
    # One distance over a mixed set hides its failing slices, so it never stands without them.
    if not axes and any(system.set_scores for system in summary.systems):
        axes = list(summary.axes)
    return list(dict.fromkeys(axes))


def _leaderboard(summary: Summary, primary: Column) -> Table:
    systems = summary.systems
    means = [system.scores[primary.name] for system in systems]
    fields = [Field(_heading(primary), tuple(_mean(mean, primary) for mean in means))]
    notes = ["Means over tasks, with 95% intervals. Coverage is the share of outputs scored."]
    if summary.weighted_by is not None:
        weighted = (_mean(system.slice_weighted[primary.name], primary) for system in systems)
        fields.append(Field(Cell("slice-weighted"), tuple(weighted)))
        notes.append(_plain(f"Slice-weighted: every {summary.weighted_by} slice counts equally."))
    if any(system.anchor for system in systems):
        notes.append("* Anchor: made by editgauge as a yardstick, and not ranked.")
    if summary.floor is not None:
        notes.append(f"Do-nothing floor: identity scores {summary.floor:.3f} on gated.")
    if worse := [_plain(system.name) for system in systems if system.worse_than_nothing]:
        notes.append(f"! Worse than doing nothing: {', '.join(worse)}.")
    ranks = Field(Cell("#"), tuple(Cell(str(system.rank or "")) for system in systems))
    return Table(
        title=f"Leaderboard ({'higher' if primary.higher_is_better else 'lower'} is better)",
        stub=(ranks, _system_names(systems)),
        fields=(*fields, *_counts(means)),
        notes=tuple(notes),
    )


def _other_scores(summary: Summary, primary: Column, others: Sequence[Column]) -> Table:
    systems = summary.systems
    usual = [system.scores[primary.name] for system in systems]
    fields = [
        Field(
            _heading(column),
            tuple(
                _mean(system.scores[column.name], column, usual=(row.n, row.coverage))
                for system, row in zip(systems, usual, strict=True)
            ),
        )
        for column in others
    ]
    notes = ["n and coverage are those of the leaderboard, unless a cell gives its own."]
    if lower := [_plain(column.name) for column in others if not column.higher_is_better]:
        notes.append(f"Lower is better for {', '.join(lower)}.")
    return Table("Other scores", (_system_names(systems),), tuple(fields), tuple(notes))


def _by_slice(summary: Summary, axis: str, column: Column) -> Table:
    slices = summary.axes[axis]
    stub = [
        Field(Cell(_plain(axis)), tuple(Cell(_slice_name(tag)) for tag in slices), numeric=False),
        Field(Cell("n"), tuple(Cell(str(part.n)) for part in slices.values())),
    ]
    notes = ["n is the slice's and coverage is 100%, unless a cell gives its own."]
    if axis == summary.balance and len({part.n for part in slices.values()}) > 1:
        weights = tuple(Cell(f"{part.weight:.1%}") for part in slices.values())
        stub.append(Field(Cell("weight"), weights))
        notes.append("Unbalanced: each slice has the weight shown in every whole-set figure.")
    fields = [
        Field(
            _system_name(system),
            tuple(
                _mean(system.slices[axis][tag][column.name], column, usual=(part.n, 1.0))
                for tag, part in slices.items()
            ),
        )
        for system in summary.systems
    ]
    name = " ".join([_heading(column).text, *_heading(column).details])
    return Table(f"{name} by {_plain(axis)}", tuple(stub), tuple(fields), tuple(notes))


def _set_scores(summary: Summary) -> Iterator[Table]:
    every = [(system, score) for system in summary.systems for score in system.set_scores]
    for metric in dict.fromkeys(score.metric for _, score in every):
        systems = [system for system, score in every if score.metric == metric]
        scores = [score for _, score in every if score.metric == metric]
        stub = [_system_names(systems)]
        if any(score.axis for score in scores):
            parts = (
                f"{_plain(score.axis)}: {_slice_name(score.slice or '')}" if score.axis else "all"
                for score in scores
            )
            stub.append(Field(Cell("slice"), tuple(map(Cell, parts)), numeric=False))
        fields = [
            Field(Cell(_plain(metric)), tuple(Cell(_number(score.value, 2)) for score in scores)),
            Field(Cell("n"), tuple(Cell(str(score.n)) for score in scores)),
        ]
        if any(score.floor is not None for score in scores):
            floors = tuple(Cell(_number(score.floor, 2)) for score in scores)
            fields.append(Field(Cell("real against real"), floors))
        yield Table(
            title=f"{_plain(metric)} (lower is better)",
            stub=tuple(stub),
            fields=tuple(fields),
            notes=("One distance can hide a failing slice. Read it with the slices' rows.",),
        )


def _system_names(systems: Sequence[SystemSummary]) -> Field:
    return Field(Cell("system"), tuple(map(_system_name, systems)), numeric=False)


def _system_name(system: SystemSummary) -> Cell:
    mark = " *" if system.anchor else " !" if system.worse_than_nothing else ""
    return Cell(_plain(system.name) + mark, alarming=system.worse_than_nothing)


def _slice_name(tag: str) -> str:
    return _plain(tag) or "(untagged)"


def _heading(column: Column) -> Cell:
    remarks = filter(None, [_plain(column.unit), "experimental" if column.experimental else ""])
    return Cell(_plain(column.name), remark=", ".join(remarks))


def _counts(means: Sequence[Estimate]) -> tuple[Field, Field]:
    shares = (Cell(_percent(mean.coverage), alarming=(mean.coverage or 0) < 1) for mean in means)
    return (
        Field(Cell("n"), tuple(Cell(str(mean.n)) for mean in means)),
        Field(Cell("coverage"), tuple(shares)),
    )


def _mean(mean: Estimate, column: Column, *, usual: tuple[int, float | None] | None = None) -> Cell:
    """Write a mean, with its n and coverage if they differ from the `usual` ones of its row."""
    digits = 2 if column.unit else 3
    interval = None
    if mean.low is not None and mean.high is not None:
        interval = _number(mean.low, digits), _number(mean.high, digits)
    odd = mean.mean is not None and usual not in (None, (mean.n, mean.coverage))
    remark = f"n={mean.n}, {_percent(mean.coverage)}" if odd else ""
    return Cell(_number(mean.mean, digits), interval, remark)


def _number(value: float | None, digits: int) -> str:
    return EMPTY if value is None else f"{value:z.{digits}f}"


def _percent(share: float | None) -> str:
    if share is None:
        return EMPTY
    # One missing output in a thousand must not read as 100%, nor one scored as 0%.
    return f"{share if share in (0, 1) else min(max(share, 0.01), 0.99):.0%}"


def _plain(text: str) -> str:
    """Spell out control characters, which would break a row or command the terminal."""
    return "".join(
        ascii(char)[1:-1] if unicodedata.category(char) in ("Cc", "Zl", "Zp") else char
        for char in text
    )
