"""The tables of a report: which there are, and those of per-output scores."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from editgauge.core.column import Column
from editgauge.core.wording import quantity
from editgauge.results.documents.layout import (
    EMPTY,
    Cell,
    Field,
    Report,
    Table,
    interval_cell,
    name_field,
    number_field,
    plain,
    slice_name,
)
from editgauge.results.report.agreement import known_agreement
from editgauge.results.report.rejection_tables import rejection_tables
from editgauge.results.report.review_tables import USABLE_NOTE, review_findings, usable_field
from editgauge.results.report.set_tables import set_tables
from editgauge.results.report.systems import system_name, system_names
from editgauge.results.report.track_tables import track_tables
from editgauge.results.summary.records import Estimate, Summary, SystemSummary, decimals
from editgauge.results.verdict import NEEDS_REVIEW

REVIEW_NOTE = "Review: the share of outputs whose verdict is too close to trust."


def build_report(summary: Summary) -> Report:
    """Lay out the leaderboard, the other scores, the slices and then the set-level distances."""
    primary = summary.primary_column
    others = [
        column
        for column in summary.columns
        if column not in (primary, *_leaderboard_extras(summary, primary))
    ]
    tables = [leaderboard_table(summary)]
    tables += rejection_tables(summary, each=1)
    tables += track_tables(summary, primary)
    if others:
        tables.append(_other_scores(summary, primary, others))
    # A protocol with just two scores is read as a pair; with more, the tables would bury the lead.
    sliced = [primary, *others] if len(others) == 1 else [primary]
    tables += [slice_table(summary, axis, column) for axis in _axes(summary) for column in sliced]
    tables += set_tables(summary)
    return Report(
        title=report_title(summary),
        tables=tuple(tables),
        warnings=tuple(map(plain, summary.warnings)),
        verdict=plain(summary.verdict),
        findings=tuple(
            map(
                plain,
                review_findings(
                    summary.reviewed, primary.name, before_fit=summary.calibrated_on_suite
                ),
            )
        ),
    )


def report_title(summary: Summary) -> str:
    """Name the suite, its size and the protocol."""
    protocol, tasks = summary.protocol, quantity(summary.n, "task")
    return plain(f"{summary.suite}: {tasks}, protocol {protocol.name} v{protocol.version}")


def _leaderboard_extras(summary: Summary, primary: Column) -> list[Column]:
    """Return the columns that join the primary one on the leaderboard."""
    return [c for c in summary.columns if (primary.name, c.name) == ("quality", "accepted")]


def _axes(summary: Summary) -> list[str]:
    axes = [*summary.by, *([summary.balance] if summary.balance else [])]
    # One distance over a mixed set hides its failing slices, so it never stands without them.
    if not axes and any(system.set_scores for system in summary.systems):
        axes = list(summary.axes)
    return list(dict.fromkeys(axes))


def leaderboard_table(summary: Summary) -> Table:
    """Lay out each system's primary score, coverage and ranks."""
    primary = summary.primary_column
    systems = summary.systems
    means = [system.scores[primary.name] for system in systems]
    fields = [Field(_heading(primary), tuple(_mean(mean, primary) for mean in means))]
    notes = ["Means over tasks, with 95% intervals. Coverage is the share of outputs scored."]
    if summary.reviewed:
        fields.insert(0, usable_field([system.reviewed for system in systems]))
        notes.append(USABLE_NOTE)
    if summary.weighted_by is not None:
        weighted = (_mean(system.slice_weighted[primary.name], primary) for system in systems)
        fields.append(Field(Cell("slice-weighted"), tuple(weighted)))
        notes.append(plain(f"Slice-weighted: every {summary.weighted_by} slice counts equally."))
    for column in _leaderboard_extras(summary, primary):
        rates = (_mean(system.scores[column.name], column) for system in systems)
        fields.append(Field(_heading(column), tuple(rates)))
    if NEEDS_REVIEW in summary.columns:
        shares = (Cell(_percent(system.scores[NEEDS_REVIEW.name].mean)) for system in systems)
        fields.append(Field(Cell("review"), tuple(shares)))
        notes.append(REVIEW_NOTE)
    if any(system.anchor for system in systems):
        notes.append("* Anchor: made by editgauge as a yardstick, and not ranked.")
    if summary.floor is not None and primary.name != "quality":
        notes.append(f"Do-nothing floor: identity scores {summary.floor:.3f} on gated.")
    if worse := [plain(system.name) for system in systems if system.worse_than_nothing]:
        notes.append(f"! Worse than doing nothing: {', '.join(worse)}.")
    fields += _counts(means)
    if sum(system.rank is not None for system in systems) > 1:
        fields.append(Field(Cell("ranks"), tuple(map(_rank_range, systems))))
        notes.append(
            "Ranks: those that paired tests leave possible, for all systems at once (95%)."
        )
    if ties := "; ".join(_ties(systems)):
        notes.append(f"Cannot be told apart: {ties}.")
    notes.append(plain(known_agreement(summary)))
    ranks = number_field("#", (system.rank or "" for system in systems))
    direction = "higher" if primary.higher_is_better else "lower"
    direction += f" {plain(primary.name)}" if summary.reviewed else ""
    if summary.reviewed and all(system.anchor or system.reviewed for system in systems):
        direction = "ranked by review: higher usable"
    return Table(
        title=f"Leaderboard ({direction} is better)",
        stub=(ranks, system_names(systems)),
        fields=tuple(fields),
        notes=tuple(notes),
    )


def _rank_range(system: SystemSummary) -> Cell:
    return Cell("–".join(map(str, dict.fromkeys(system.rank_range or ()))))


def _ties(systems: Sequence[SystemSummary]) -> Iterator[str]:
    """Name each tie once, from the side of the system that ranks higher."""
    order = [system.name for system in systems if system.rank is not None]
    for system in (system for system in systems if system.tied_with):
        below = order[order.index(system.name) + 1 :]
        tied = [name for name in below if name in system.tied_with]
        if len(tied) > 3 and tied == below[: len(tied)]:
            yield plain(f"{system.name} from the next {len(tied)}")
        elif tied:
            yield plain(f"{system.name} from {', '.join(tied)}")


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
    if lower := [plain(column.name) for column in others if not column.higher_is_better]:
        notes.append(f"Lower is better for {', '.join(lower)}.")
    return Table("Other scores", (system_names(systems),), tuple(fields), tuple(notes))


def slice_table(summary: Summary, axis: str, column: Column) -> Table:
    """Lay out one score with a row per slice and a column per system."""
    slices = summary.axes[axis]
    stub = [
        name_field(axis, (slice_name(tag) for tag in slices)),
        number_field("n", (part.n for part in slices.values())),
    ]
    notes = ["n is the slice's and coverage is 100%, unless a cell gives its own."]
    if axis == summary.balance and len({part.n for part in slices.values()}) > 1:
        weights = tuple(Cell(f"{part.weight:.1%}") for part in slices.values())
        stub.append(Field(Cell("weight"), weights))
        notes.append("Unbalanced: each slice has the weight shown in every whole-set figure.")
    fields = [
        Field(
            system_name(system),
            tuple(
                _mean(system.slices[axis][tag][column.name], column, usual=(part.n, 1.0))
                for tag, part in slices.items()
            ),
        )
        for system in summary.systems
    ]
    name = " ".join([_heading(column).text, *_heading(column).details])
    return Table(f"{name} by {plain(axis)}", tuple(stub), tuple(fields), tuple(notes))


def _heading(column: Column) -> Cell:
    remarks = filter(None, [plain(column.unit), "experimental" if column.experimental else ""])
    return Cell(plain(column.name), remark=", ".join(remarks))


def _counts(means: Sequence[Estimate]) -> tuple[Field, Field]:
    shares = (Cell(_percent(mean.coverage), alarming=(mean.coverage or 0) < 1) for mean in means)
    return (
        number_field("n", (mean.n for mean in means)),
        Field(Cell("coverage"), tuple(shares)),
    )


def _mean(mean: Estimate, column: Column, *, usual: tuple[int, float | None] | None = None) -> Cell:
    """Write a mean, with its n and coverage if they differ from the `usual` ones of its row."""
    odd = mean.mean is not None and usual not in (None, (mean.n, mean.coverage))
    remark = f"n={mean.n}, {_percent(mean.coverage)}" if odd else ""
    return replace(interval_cell(mean.mean, mean.low, mean.high, decimals(column)), remark=remark)


def _percent(share: float | None) -> str:
    if share is None:
        return EMPTY
    # One missing output in a thousand must not read as 100%, nor one scored as 0%.
    return f"{share if share in (0, 1) else min(max(share, 0.01), 0.99):.0%}"
