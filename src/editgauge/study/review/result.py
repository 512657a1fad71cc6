"""What `review` returns, and how people read it."""

from editgauge.core.record import Record
from editgauge.core.wording import quantity
from editgauge.results.documents.layout import Report, Table, name_field, number_field, plain
from editgauge.results.report.review_tables import USABLE_NOTE, review_findings, usable_field
from editgauge.results.summary.records import ReviewedRate


class ReviewResult(Record):
    """Where a run's review stands.

    Attributes:
        systems: The corrected usable rate of each system that has one.
        verdict: What those show, in a sentence.
        score: The primary score, which stands in for the labels on the other tasks.
        calibrated_on_suite: The score was fitted on this suite, so it is used as it was before.
        sample: How many tasks have been drawn.
        unlabelled: How many of their outputs have no label yet.
        warnings: Among them, every label that does not count, and why.
    """

    systems: dict[str, ReviewedRate]
    verdict: str
    score: str
    calibrated_on_suite: bool
    sample: int
    unlabelled: int
    warnings: tuple[str, ...]


def review_report(result: ReviewResult) -> Report:
    """Lay out the corrected rates, and how often the score agreed with the reviewer."""
    rates = list(result.systems.values())
    table = Table(
        title="Usable outputs, with 95% intervals",
        stub=(name_field("system", result.systems),),
        fields=(usable_field(rates), number_field("n", (rate.n for rate in rates))),
        notes=(USABLE_NOTE,),
    )
    left = f", with {quantity(result.unlabelled, 'output')} to label" if result.unlabelled else ""
    findings = review_findings(result.systems, result.score, before_fit=result.calibrated_on_suite)
    return Report(
        title=f"Review of {quantity(result.sample, 'task')}{left}",
        tables=(table,) if rates else (),
        warnings=tuple(map(plain, result.warnings)),
        verdict=plain(result.verdict),
        findings=tuple(map(plain, findings)),
    )
