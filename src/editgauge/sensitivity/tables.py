"""The table of `sensitivity`."""

from editgauge.core.wording import list_some
from editgauge.documents.layout import (
    Cell,
    Field,
    Report,
    Table,
    interval_cell,
    name_field,
    number,
    number_field,
    plain,
)
from editgauge.sensitivity.rankings import Ranking, Sensitivity


def sensitivity_report(found: Sensitivity) -> Report:
    """Lay out each variation's tau, and every system's rank under it."""
    own, *others = rankings = list(found.rankings.values())
    fields = [
        number_field("tasks", (ranking.n for ranking in rankings)),
        Field(
            Cell("Kendall's tau"),
            (Cell(""), *(interval_cell(r.tau, r.low, r.high, 2) for r in others)),
        ),
    ]
    for system in own.means:
        ranks = [_rank(ranking, system) for ranking in rankings]
        cells = tuple(Cell(number(rank, 0), strong=rank != ranks[0]) for rank in ranks)
        fields.append(Field(Cell(plain(system)), cells))
    table = Table(
        "Ranks under other choices",
        (name_field("ranked by", found.rankings),),
        tuple(fields),
        notes=(
            f"Tau compares each ranking with that by {found.primary}: 1 is the same order. "
            "95% intervals resample sources.",
            *(f"Not tried. {plain(reason)}" for reason in found.skipped),
        ),
    )
    return Report("Sensitivity of the ranking", (table,), (), _verdict(found))


def _verdict(found: Sensitivity) -> str:
    (_, own), *others = found.rankings.items()
    leader = next(iter(own.means))
    if _rank(own, leader) is None:
        return plain(f"No system has a {found.primary} score.")
    if not others:
        return "No variation could be tried."
    if level := [name for name in own.means if name != leader and _rank(own, name) == 1]:
        return plain(f"{leader} is level with {list_some(level)} on {found.primary}: none leads.")
    if unseated := [name for name, ranking in others if _rank(ranking, leader) != 1]:
        return plain(f"{leader} leads on {found.primary}, but not with: {'; '.join(unseated)}.")
    return plain(f"{leader} leads under every variation that was tried.")


def _rank(ranking: Ranking, system: str) -> int | None:
    if (mean := ranking.means[system]) is None:
        return None
    return 1 + list(ranking.means.values()).index(mean)
