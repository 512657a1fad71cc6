"""The tables of `best`."""

from editgauge.core.wording import quantity
from editgauge.documents.layout import (
    Cell,
    Field,
    Report,
    Table,
    interval_cell,
    number_field,
    plain,
)
from editgauge.selection.records import Selection

_UNSOLVED_SHOWN = 10


def selection_report(selection: Selection) -> Report:
    """Lay out what tries are worth, and name the tasks that none solved."""
    yields, unsolved = selection.yields, selection.unsolved
    shares = (interval_cell(each.share, each.low, each.high, 2) for each in yields)
    table = Table(
        title="Tasks with an accepted output",
        stub=(number_field("tries", (each.tries for each in yields)),),
        fields=(Field(Cell("share"), tuple(shares)),),
        notes=("The score that chooses also judges, so look at what it chose.",),
    )
    named = [f"None for {c.task}: {'; '.join(c.reasons)}." for c in unsolved[:_UNSOLVED_SHOWN]]
    if len(unsolved) > len(named):
        named.append(f"The JSON form lists all {len(unsolved):,} such tasks.")
    tasks = quantity(len(selection.chosen) + len(unsolved), "task")
    return Report(
        title=plain(f"{selection.system}: best of {len(yields)}"),
        tables=(table,),
        warnings=(),
        verdict=f"There is an accepted output for {len(selection.chosen):,} of {tasks}.",
        findings=tuple(map(plain, named)),
    )
