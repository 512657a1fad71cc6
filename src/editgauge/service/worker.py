"""The one thread that runs the networks, and the bounded queue before it."""

import gc
import logging
import math
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from threading import Condition, Thread

from editgauge.core.errors import InputError
from editgauge.scoring.engine.inspector import Inspector
from editgauge.scoring.engine.jobs import Job
from editgauge.scoring.engine.result import Result
from editgauge.service.memory import give_back_memory
from editgauge.service.monitoring import Monitor
from editgauge.service.refusals import busy

log = logging.getLogger(__name__)

_MAX_BYTES = 512 * 2**20  # Of the uploads in hand, and their pixels.
_LINGER = 0.25  # Seconds that a batch waits for requests that are being read.
_LOADING_SECONDS = 5


@dataclass(eq=False)
class Ticket:
    """One request's place. A job without an output asks only that its task be prepared."""

    held_bytes: int = 0
    job: Job[int] | None = None
    maps: bool = False
    answer: Future[Result | None] = field(default_factory=Future)


class Worker:
    """Scores whatever is waiting as one batch, again and again.

    Attributes:
        is_ready: The models are warm.
    """

    def __init__(self, inspector: Inspector, *, max_requests: int, max_batch: int) -> None:
        self.inspector, self.is_ready = inspector, False
        self._max_requests, self._max_batch = max_requests, max_batch
        self._tickets: set[Ticket] = set()
        self._waiting: list[Ticket] = []
        self._changed = Condition()
        self._is_stopping, self._seconds_each = False, 1.0
        self._failure: Exception | None = None
        self.monitor = Monitor(inspector.protocol.rules, lambda: len(self._tickets))

    @contextmanager
    def running(self, on_failure: Callable[[], None]) -> Iterator[None]:
        """Warm the models and work meanwhile. If they do not load, that is raised at the end."""
        thread = Thread(target=self._work, args=(on_failure,), daemon=True)
        thread.start()
        try:
            yield
        finally:
            with self._changed:
                self._is_stopping = True
                self._changed.notify()
            thread.join()
        if self._failure:
            raise self._failure

    @contextmanager
    def admit(self) -> Iterator[Ticket]:
        """Hold a place for a request. If that leaves before its turn, its work is dropped."""
        with self._changed:
            if not self.is_ready:
                raise busy("The models are still loading.", _LOADING_SECONDS)
            if len(self._tickets) >= self._max_requests:
                raise busy("The queue is full.", self._seconds_to_wait())
            self._tickets.add(ticket := Ticket())
        try:
            yield ticket
        finally:
            with self._changed:
                ticket.answer.cancel()
                self._tickets.remove(ticket)
                self._waiting = [other for other in self._waiting if other is not ticket]
                self._changed.notify()

    def hold(self, ticket: Ticket, more_bytes: int) -> None:
        """Count memory that a request is about to take."""
        with self._changed:
            held = sum(other.held_bytes for other in self._tickets)
            if held + more_bytes > _MAX_BYTES and held > ticket.held_bytes:
                raise busy("The pictures in hand fill the memory.", self._seconds_to_wait())
            ticket.held_bytes += more_bytes

    def submit(self, ticket: Ticket, job: Job[int], *, maps: bool) -> Future[Result | None]:
        """Queue a request that has been read."""
        with self._changed:
            ticket.job, ticket.maps = job, maps
            self._waiting.append(ticket)
            self._changed.notify()
        return ticket.answer

    def _seconds_to_wait(self) -> int:
        return max(1, math.ceil(self._seconds_each * min(len(self._tickets), self._max_batch)))

    def _work(self, on_failure: Callable[[], None]) -> None:
        try:
            self.inspector.warm()
        except Exception as error:
            self._failure = error
            on_failure()
            return
        give_back_memory()
        gc.freeze()  # The libraries' objects stay, so each collection takes milliseconds.
        self.is_ready = True
        log.info("Ready.")
        while not self._is_stopping:
            self._work_on(self._next_batch())
            give_back_memory()

    def _next_batch(self) -> list[Ticket]:
        with self._changed:
            self._changed.wait_for(lambda: self._waiting or self._is_stopping)
            self._changed.wait_for(lambda: all(each.job for each in self._tickets), _LINGER)
            batch = self._waiting[: self._max_batch]
            del self._waiting[: self._max_batch]
            return [ticket for ticket in batch if ticket.answer.set_running_or_notify_cancel()]

    def _work_on(self, batch: Sequence[Ticket]) -> None:
        jobs = {ticket: ticket.job for ticket in batch if ticket.job}
        # Somebody waits for a verdict, while a preparation runs beside an editor.
        if edits := {ticket: job for ticket, job in jobs.items() if job.output is not None}:
            start = time.perf_counter()
            self._score(edits)
            self._seconds_each = (time.perf_counter() - start) / len(edits)
            self.monitor.batch_sizes.observe(len(edits))
        for ticket, job in jobs.items():
            if job.output is None:
                with _answering_failure(ticket):
                    self.inspector.prepare(job.task)
                    ticket.answer.set_result(None)

    def _score(self, edits: dict[Ticket, Job[int]]) -> None:
        jobs = [replace(job, tag=number) for number, job in enumerate(edits.values())]
        try:
            outcomes = self.inspector.outcomes(jobs)
        except Exception as error:
            if len(edits) == 1:
                next(iter(edits)).answer.set_exception(error)
                return
            for ticket, job in edits.items():  # So that the edit at fault fails alone.
                self._score({ticket: job})
            return
        for ticket, outcome in zip(edits, outcomes, strict=True):
            with _answering_failure(ticket):
                if outcome.failure:
                    raise InputError(outcome.failure)
                ticket.answer.set_result(self.inspector.result(outcome, maps=ticket.maps))


@contextmanager
def _answering_failure(ticket: Ticket) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        ticket.answer.set_exception(error)
