"""A review's corrected rates, for people."""

from collections.abc import Iterator, Mapping, Sequence

from editgauge.core.wording import list_some, quantity
from editgauge.results.documents.layout import EMPTY, Cell, Field, interval_cell
from editgauge.results.summary.records import ReviewedRate

USABLE_NOTE = (
    "Usable: by the reviewer's standard, from labels of a random sample and the score on the rest."
)


def usable_field(rates: Sequence[ReviewedRate | None]) -> Field:
    """Return the column of corrected rates, which is empty where a system is not reviewed."""
    cells = (interval_cell(r.mean, r.low, r.high, 3) if r else Cell(EMPTY) for r in rates)
    return Field(Cell("usable"), tuple(cells))


def review_findings(
    rates: Mapping[str, ReviewedRate], score: str, *, before_fit: bool
) -> Iterator[str]:
    """Yield a line on how often the score agreed with the reviewer, and one on named faults."""
    verdicts = {name: r.agreement for name, r in rates.items() if r.agreement is not None}
    # A score without verdicts can agree only in its order.
    shares = verdicts or {name: r.auc for name, r in rates.items() if r.auc is not None}
    if shares:
        what = "the verdict" if verdicts else "which of two outputs is the usable one"
        each = list_some(f"{share:.0%} of the time for {name}" for name, share in shares.items())
        when = "Before it was calibrated, " if before_fit else ""
        yield f"{when}{score} agreed with the reviewer on {what}: {each}."
    faults = [(n, fault, name) for name, rate in rates.items() for fault, n in rate.faults.items()]
    if faults:
        n, fault, name = max(faults)
        yield f"The reviewer's commonest fault: {fault}, in {quantity(n, 'output')} of {name}."
