"""A suite's outputs as the engine's jobs, and its outcomes as rows."""

from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any, NamedTuple

from editgauge.core.digests import digest_data, digest_file
from editgauge.metrics.base import Reading
from editgauge.metrics.protocols.model import MetricSet
from editgauge.results.model import OUTPUT_DIGEST_LENGTH, Status
from editgauge.scoring.anchors import ANCHORS
from editgauge.scoring.engine.jobs import Job, Outcome
from editgauge.scoring.engine.loop import Engine, Observer
from editgauge.suites.model import Suite, System, sees_reference


class RowKey(NamedTuple):
    """One row of `scores.csv`. The system "" stands for the task's inputs, which have no row."""

    task: str
    system: str = ""
    seed: int = 0


@dataclass(frozen=True)
class Row:
    """What is known of one output. Where the status is not ok, the note `status` says why.

    Attributes:
        outcome: None if there was no output to give the engine.
    """

    key: RowKey
    status: Status
    reading: Reading
    outcome: Outcome[RowKey] | None = None


@dataclass(frozen=True)
class Rows:
    """The rows that a run is to have.

    Attributes:
        of_inputs: What to measure on a task's inputs, given what is measured on its outputs.
    """

    suite: Suite
    systems: Sequence[System]
    anchors: Sequence[str]
    metrics: MetricSet
    of_inputs: Callable[[MetricSet], MetricSet] | None = None

    def __len__(self) -> int:
        return sum(1 for _ in self._jobs()) + sum(1 for _ in self._absent())

    def judge_calls(self, engine: Engine) -> int:
        """Return how many calls a model judge has yet to answer."""
        if self.metrics.judge is None:
            return 0
        judging = engine.judging(self.metrics.judge)
        found = (engine.look_up(job)[0] for job in self._jobs() if job.metrics.judge)
        return len({judging.key(o) for o in found if not (o.failure or judging.known(o))})

    def score(self, engine: Engine, observe: Observer | None = None) -> Generator[Row]:
        """Yield every row, in no set order."""
        if judge := self.metrics.judge:
            engine.judging(judge).asker.announce(
                self.judge_calls(engine), at_most=judge.only_doubtful
            )
        yield from self._absent()
        with closing(engine.run(self._jobs(), observe)) as outcomes:
            for outcome in outcomes:
                if outcome.failure:
                    reading = Reading(notes={"status": outcome.failure})
                    yield Row(outcome.job.tag, "unreadable", reading, outcome)
                else:
                    yield Row(outcome.job.tag, "ok", outcome.reading, outcome)

    def _jobs(self) -> Iterator[Job[RowKey]]:
        """Tasks are the outer loop, so that source-side work is done once."""
        for task in self.suite.tasks:
            needed = self.metrics.needed_for(task)
            if self.of_inputs:
                yield Job(RowKey(task.id), task, self.of_inputs(needed))
            for name in self.anchors:
                if task.has(*ANCHORS[name].requires):
                    output = ANCHORS[name].output
                    yield Job(RowKey(task.id, name), task, needed, output, is_judged=False)
            for key, system in self._outputs([task.id]):
                if file := system.files.get((task.id, key.seed)):
                    # Tracks are compared by the words, which is all that each of them was given.
                    metrics = self.metrics if system.track else needed
                    yield Job(key, task, metrics, file, sees_reference(system.track))

    def _absent(self) -> Iterator[Row]:
        for key, system in self._outputs(task.id for task in self.suite.tasks):
            if refusal := system.refusals.get((key.task, key.seed)):
                yield Row(key, "refused", Reading(notes={"status": refusal}))
            elif (key.task, key.seed) not in system.files:
                yield Row(key, "missing", Reading(notes={"status": "no file has the task's id"}))

    def _outputs(self, tasks: Iterable[str]) -> Iterator[tuple[RowKey, System]]:
        for task in tasks:
            for system in self.systems:
                yield from ((RowKey(task, system.name, seed), system) for seed in system.seeds)


def digest_outputs(digests: Mapping[tuple[str, int], str]) -> str:
    """Return one digest for a system, given that of its file for each task id and seed."""
    return digest_data(sorted(digests.items()))


def describe_outputs(digests: Mapping[tuple[str, int], str]) -> dict[str, Any]:
    """Return the `digest` and `outputs` that a run records of a system with those files."""
    by_seed: dict[int, dict[str, str]] = {}
    for (task, seed), digest in sorted(digests.items()):
        by_seed.setdefault(seed, {})[task] = digest[:OUTPUT_DIGEST_LENGTH]
    return {"digest": digest_outputs(digests), "outputs": by_seed}


def digest_system(system: System) -> str:
    """Return what a run would record of a system's outputs as they are now."""
    return digest_outputs({key: digest_file(file) for key, file in system.files.items()})
