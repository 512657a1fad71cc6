"""The records of a comparison of two systems."""

from typing import Literal

from editgauge.core.column import Column
from editgauge.core.record import Record
from editgauge.results.summary.records import Difference, ProtocolId

COMPARISON_FORMAT = 1

USABLE = Column(name="usable", description="The share of outputs that the reviewer would use")

RowVerdict = Literal["better", "no worse", "worse", "inconclusive"]
Outcome = Literal["pass", "regression", "inconclusive"]

_EXIT_STATUS: dict[Outcome, int] = {"pass": 0, "regression": 1, "inconclusive": 3}


class ComparisonRow(Difference):
    """One metric on one slice, or on the whole suite.

    Attributes:
        axis: With `slice`, the tasks that it covers; both None for the whole suite.
        verdict: `worse` is significantly behind after correction, and by more than the margin.
            `no worse` has an interval that rules out a loss past the `tolerance`. `better` has one
            too, and is significantly ahead by more than the margin.
        more_tasks: About how many more tasks would settle an inconclusive row, if that can be told.
        tolerance: The margin, or a wider loss that is small beside the baseline's spread.
        suspect: This slice loses more than noise explains, without proof, so it holds up a pass.
        unscored: How many of its tasks lack a score of either system, through no fault of the task.
        worst_case: The difference with those scores at their least favourable to the candidate.
            None if there are none, or if the metric has no such bound.
        hinges_on_unscored: With the scores that are missing, this row could hold up a pass.
    """

    metric: str
    axis: str | None
    slice: str | None
    verdict: RowVerdict
    more_tasks: int | None
    tolerance: float | None = None
    suspect: bool = False
    unscored: int = 0
    worst_case: float | None = None
    hinges_on_unscored: bool = False


class LostTask(Record):
    """A task on which the baseline is accepted and the candidate is not, with both `quality`s."""

    task: str
    baseline: float
    candidate: float
    reasons: tuple[str, ...]


class ComparisonData(Record):
    """A candidate against a baseline, paired by task.

    Attributes:
        baseline: Its name, with its run's if the candidate has the same name.
        margin: The loss that is tolerated, in each metric's own units.
        strict: Whether a pass needs every slice to be no worse, and not only the totals.
        columns: The metrics compared.
        outcome: The decision.
        verdict: The decision and its reason, in a sentence.
        findings: Sentences on what the totals hide.
        warnings: Sentences on missing outputs and on tasks that were left out.
        rows: For each metric, the total and then the slices. They are one family of tests.
        lost: The tasks that went from accepted to rejected, the largest fall first. With several
            seeds, a task is accepted if at least half of them are.
        gained: How many went the other way.
        reviewed: The usable rates by the reviewer's standard, if both systems are reviewed. It then
            decides the total, and its `more_tasks` are tasks to review.
        reviewed_slices: The same for each slice that has enough labels, as one family of tests.
            One that is worse makes a regression.
    """

    format_version: int = COMPARISON_FORMAT
    suite: str
    protocol: ProtocolId
    baseline: str
    candidate: str
    margin: float
    strict: bool
    columns: tuple[Column, ...]
    outcome: Outcome
    verdict: str
    findings: tuple[str, ...]
    warnings: tuple[str, ...]
    rows: tuple[ComparisonRow, ...]
    lost: tuple[LostTask, ...] = ()
    gained: int = 0
    reviewed: ComparisonRow | None = None
    reviewed_slices: tuple[ComparisonRow, ...] = ()

    @property
    def exit_status(self) -> int:
        """That of `editgauge compare`: 0 for a pass, 1 for a regression, 3 if inconclusive."""
        return _EXIT_STATUS[self.outcome]
