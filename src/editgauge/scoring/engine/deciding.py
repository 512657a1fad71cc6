"""From what was measured to a verdict, with a model judge's part in it."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from typing import Any

from editgauge.core.column import JUDGE, NOT_NEEDED
from editgauge.metrics.base import Reading
from editgauge.metrics.judge.grades import USABLE
from editgauge.metrics.judge.metric import Judge
from editgauge.metrics.protocols.columns import add_totals
from editgauge.results.verdict import NEEDS_REVIEW, settle, take_reasons
from editgauge.scoring.engine.jobs import Outcome, Tag
from editgauge.scoring.engine.judging import Judging

_NOT_DOUBTFUL = "it is asked only about verdicts that need review"
_QUEUED_PER_CALL = 4  # So that the judge is never idle, and few pictures wait in memory.


def decided(
    outcomes: Iterable[Outcome[Tag]], judging_of: Callable[[Judge], Judging]
) -> Iterator[Outcome[Tag]]:
    """Complete each outcome. Those that wait for a judge do not hold up the others."""
    waiting: deque[tuple[Outcome[Tag], Judge, Callable[[], Reading]]] = deque()
    begun: set[Judging] = set()
    with ExitStack() as rounds:
        for outcome in outcomes:
            if outcome.failure or not (judge := _total_unless_judged(outcome)):
                yield outcome
                continue
            if (judging := judging_of(judge)) not in begun:
                begun.add(judging)
                rounds.enter_context(judging.asker.asking())
            waiting.append((outcome, judge, judging.ask(outcome)))
            if len(waiting) > _QUEUED_PER_CALL * judge.concurrency:
                yield _judged(*waiting.popleft())
        yield from (_judged(*each) for each in waiting)


def _total_unless_judged(outcome: Outcome[Any]) -> Judge | None:
    """Return the judge, if it is to be asked. Totals that may count its grade wait for it."""
    judge = outcome.job.metrics.judge
    if judge and not judge.only_doubtful:
        return judge
    _total(outcome)
    if judge and not outcome.reading.scores.get(NEEDS_REVIEW.name):
        outcome.reading.notes[JUDGE] = _NOT_DOUBTFUL
        return None
    return judge


def _judged(outcome: Outcome[Tag], judge: Judge, answer: Callable[[], Reading]) -> Outcome[Tag]:
    reading, said = outcome.reading, answer()
    reasons = take_reasons(said.notes)
    reading.update(said)
    if not judge.only_doubtful:
        reading.notes |= reasons
        _total(outcome)
    elif JUDGE in said.scores:
        settle(reading.scores, reading.notes, said.scores[JUDGE] >= USABLE, reasons)
    return outcome


def _total(outcome: Outcome[Any]) -> None:
    job, reading = outcome.job, outcome.reading
    reading.notes |= dict.fromkeys(job.metrics.left_out, NOT_NEEDED)
    add_totals(reading, job.metrics.overall)
    if job.metrics.verdict:
        job.metrics.verdict.add_to(reading.scores, reading.notes, job.answers_for_reference)
    else:
        take_reasons(reading.notes)
