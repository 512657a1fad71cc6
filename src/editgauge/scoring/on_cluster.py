"""The scoring loop on a cluster: the driver settles what is cached, and workers take the rest."""

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path

from editgauge.backbones.devices import resolve_device
from editgauge.backbones.registry import BACKBONES
from editgauge.cache.store import Cache
from editgauge.core.digests import digest_data
from editgauge.core.errors import EditgaugeError
from editgauge.engine.loop import Outcome, Scorer
from editgauge.executors.actor import WorkerContext
from editgauge.executors.cluster import Cluster
from editgauge.executors.inspection import require_files
from editgauge.executors.streams import Lost, Stream
from editgauge.metrics.base import Reading
from editgauge.protocols.model import Protocol
from editgauge.scoring.jobs import Job
from editgauge.suites.files import files_of
from editgauge.suites.model import Suite

log = logging.getLogger(__name__)

_LARGEST_SHARD = 256
_SHARDS_PER_WORKER = 4  # So that a slow worker holds up the end by little.


@dataclass(frozen=True)
class Miss:
    """A job that is not in the cache, and its file's digest as the driver sees it."""

    job: Job
    digest: str | None


class ClusterScorer(Scorer):
    """A `Scorer` whose misses run on a cluster. With none, the cluster is never touched."""

    def __init__(
        self, suite: Suite, protocol: Protocol, cache: Cache, cluster: Cluster, *, batch_size: int
    ) -> None:
        super().__init__(suite, protocol, cache, device=cluster.device, batch_size=batch_size)
        self._cluster = cluster
        # Each job carries its own task.
        self._workload = _Scoring(
            replace(suite, tasks=()), protocol, cache.folder.absolute(), batch_size
        )
        self._devices: set[str] = set()

    @property
    def device(self) -> str:
        """Where the workers' networks ran; `none` if none had to."""
        return ", ".join(sorted({*self._devices, super().device} - {"none"})) or "none"

    def score(self, jobs: Iterable[Job]) -> Iterator[Outcome]:
        """Yield an outcome for each job, in no set order."""
        misses, broken = [], []
        for job in jobs:
            found = self._look_up(job)
            if isinstance(found, Outcome):
                yield found
            elif self._cache.get_json(_broken_key(found[0])):
                broken.append(job)
            else:
                misses.append(Miss(job, found[1]))
        # A worker has found these unreadable and lived, so they are not worth starting a cluster.
        yield from super().score(broken)
        if misses:
            yield from self._score_remotely(misses)

    def _score_remotely(self, misses: Sequence[Miss]) -> Iterator[Outcome]:
        gpus = bool(self._protocol.weights)
        slots = self._cluster.slots(gpus=gpus)
        from editgauge.executors.pool import Pool  # Imports Ray, which `slots` has set up.

        size = min(_LARGEST_SHARD, len(misses) // (_SHARDS_PER_WORKER * len(slots)))
        name = f"the networks of the protocol {self._protocol.rules.name}"
        stream = Stream(name, self._workload, shards_by_task(misses, size))
        with closing(Pool(self._cluster, [stream], _files(misses), gpus=gpus).run()) as results:
            for miss, result in results:
                if isinstance(result, Lost):
                    yield _given_up(miss, result)
                    continue
                outcome, device = result
                self._devices.add(device)
                self._keep(outcome)
                yield replace(outcome, job=miss.job)
        if slots[0].gpu and "cpu" in self._devices:
            log.warning("A worker held a GPU that its PyTorch cannot use, and ran on the CPU.")

    def _keep(self, outcome: Outcome) -> None:
        """Put a reading in this machine's cache, which the worker's node may not share."""
        if outcome.key is None:
            return
        if outcome.status != "ok":
            self._cache.put_json(_broken_key(outcome.key), True)
        elif self._cache.get_json(outcome.key) is None:
            self._cache.put_json(outcome.key, vars(outcome.reading))


def shards_by_task(misses: Iterable[Miss], size: int) -> Iterator[list[Miss]]:
    """Group jobs by about `size`, never parting a task's, so that its inputs are worked on once."""
    shard: list[Miss] = []
    for _, of_task in groupby(misses, lambda miss: miss.job.task.id):
        shard += of_task
        if len(shard) >= size:
            yield shard
            shard = []
    if shard:
        yield shard


@dataclass(frozen=True)
class _Scoring:
    """A worker's workload: the local loop, whose networks stay loaded from shard to shard."""

    suite: Suite
    protocol: Protocol
    cache: Path
    batch_size: int

    @contextmanager
    def start(
        self, context: WorkerContext
    ) -> Iterator[Callable[[Sequence[Miss]], list[tuple[Outcome, str]]]]:
        if context.needs_health_check:
            self._try_networks(context.device)
        cache = Cache(self.cache)
        scorer = Scorer(
            self.suite, self.protocol, cache, device=context.device, batch_size=self.batch_size
        )

        def score(misses: Sequence[Miss]) -> list[tuple[Outcome, str]]:
            require_files(_files(misses), context.node)
            jobs = [miss.job for miss in misses]
            outcomes = {id(outcome.job): outcome for outcome in scorer.score(jobs)}
            return [(outcomes[id(job)], scorer.device) for job in jobs]

        yield score

    def _try_networks(self, device: str) -> None:
        """Die now if loading is what kills. A mere error comes again if the network is needed."""
        for name, weights in self.protocol.weights.items():
            with suppress(EditgaugeError):
                BACKBONES[name].load(weights, resolve_device(device))


def _broken_key(key: str) -> str:
    return digest_data("unreadable", key)


def _files(misses: Sequence[Miss]) -> Mapping[Path, str]:
    tasks = {miss.job.task.id: miss.job.task for miss in misses}
    inputs = {file: digest for task in tasks.values() for file, digest in files_of(task).items()}
    return {m.job.file: m.digest for m in misses if m.job.file and m.digest} | inputs


def _given_up(miss: Miss, lost: Lost) -> Outcome:
    """Record it without a key: nothing is cached, so the next run tries again."""
    job = miss.job
    reason = f"{job.file or job.task.place}: {lost.reason}"
    if job.describes:
        log.warning("%s. The task's inputs are left undescribed.", reason)
    return Outcome(job, "unreadable", Reading(notes={"status": reason}), digest=miss.digest)
