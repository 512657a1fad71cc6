"""The scoring loop on a cluster: the driver settles what is cached, and workers take the rest."""

import logging
from collections.abc import Callable, Collection, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path
from typing import Any

from editgauge.backends.backbones.devices import resolve_device
from editgauge.backends.backbones.registry import BACKBONES
from editgauge.backends.executors.cluster import Cluster
from editgauge.backends.executors.inspection import require_files
from editgauge.backends.executors.streams import Lost, Stream, WorkerContext
from editgauge.core.cache.store import Cache
from editgauge.core.digests import digest_data
from editgauge.core.errors import EditgaugeError
from editgauge.metrics.protocols.model import MetricSet, Network
from editgauge.scoring.engine.jobs import Job, Outcome, Tag
from editgauge.scoring.engine.loop import Engine, Observer
from editgauge.suites.files import files_of

log = logging.getLogger(__name__)

_LARGEST_SHARD = 256
_SHARDS_PER_WORKER = 4  # So that a slow worker holds up the end by little.


Miss = Outcome[Any]
"""A job that is not in the cache, with its key and its file's digest as the driver sees them."""


class ClusterEngine(Engine):
    """An `Engine` whose misses run on a cluster. With none, the cluster is never touched."""

    def __init__(self, cache: Cache, cluster: Cluster, *, batch_size: int) -> None:
        super().__init__(cache, device=cluster.device, batch_size=batch_size)
        self._cluster = cluster
        self._batch_size = batch_size
        self._devices: set[str] = set()

    @property
    def device(self) -> str:
        """Where the workers' networks ran; `none` if none had to."""
        return ", ".join(sorted({*self._devices, super().device} - {"none"})) or "none"

    def measure(
        self, jobs: Iterable[Job[Tag]], observe: Observer | None = None
    ) -> Generator[Outcome[Tag]]:
        """Do as an `Engine` does. A user's own metrics run here."""
        misses, here = [], []
        for job in jobs:
            found, final = self.look_up(job)
            # A file that a worker found unreadable, and lived, is not worth starting a cluster.
            if final or self.cache.get_json(_broken_key(found)):
                here.append(job)
            else:
                misses.append(found)
        for outcome in self._run_remotely(misses, observe) if misses else ():
            if outcome.job.metrics.own and not outcome.failure:
                here.append(outcome.job)
            else:
                yield outcome
        yield from super().measure(here, observe)

    def _run_remotely(self, misses: Sequence[Miss], observe: Observer | None) -> Iterator[Miss]:
        sets = {id(miss.job.metrics): miss.job.metrics for miss in misses}
        shipped = {key: replace(metrics, own={}, judge=None) for key, metrics in sets.items()}
        networks = _networks(shipped.values())
        slots = self._cluster.slots(gpus=bool(networks))
        from editgauge.backends.executors.pool import Pool  # Imports Ray, which `slots` has set up.

        jobs = {miss.job.tag: miss.job for miss in misses}
        sent = [replace(m, job=replace(m.job, metrics=shipped[id(m.job.metrics)])) for m in misses]
        size = min(_LARGEST_SHARD, len(misses) // (_SHARDS_PER_WORKER * len(slots)))
        workload = _Scoring(
            [*shipped.values()], self.cache.folder.absolute(), self._batch_size, observe
        )
        stream = Stream("the protocol's networks", workload, shards_by_task(sent, size))
        pool = Pool(self._cluster, [stream], _files(misses), gpus=bool(networks))
        with closing(pool.run()) as results:
            for miss, result in results:
                if isinstance(result, Lost):
                    outcome = _given_up(miss, result)
                else:
                    outcome, device = result
                    self._devices.add(device)
                    self._keep(outcome)
                yield replace(outcome, job=jobs[miss.job.tag])
        if slots[0].gpu and "cpu" in self._devices:
            log.warning("A worker held a GPU that its PyTorch cannot use, and ran on the CPU.")

    def _keep(self, outcome: Outcome[Any]) -> None:
        """Put a reading in this machine's cache, which the worker's node may not share."""
        if outcome.failure:
            self.cache.put_json(_broken_key(outcome), True)
        elif outcome.key and self.cache.get_json(outcome.key) is None:
            self.cache.put_json(outcome.key, vars(outcome.reading))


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

    metrics: Collection[MetricSet]
    cache: Path
    batch_size: int
    observe: Observer | None

    @contextmanager
    def start(
        self, context: WorkerContext
    ) -> Iterator[Callable[[Sequence[Miss]], list[tuple[Outcome[Any], str]]]]:
        if context.needs_health_check:
            self._try_networks(context.device)
        engine = Engine(Cache(self.cache), device=context.device, batch_size=self.batch_size)

        def score(misses: Sequence[Miss]) -> list[tuple[Outcome[Any], str]]:
            require_files(_files(misses), context.node)
            jobs = [miss.job for miss in misses]
            outcomes = {outcome.job: outcome for outcome in engine.measure(jobs, self.observe)}
            return [(outcomes[job], engine.device) for job in jobs]

        yield score

    def _try_networks(self, device: str) -> None:
        """Die now if loading is what kills. A mere error comes again if the network is needed."""
        for network in _networks(self.metrics):
            with suppress(EditgaugeError):
                BACKBONES[network.backbone].load(network.weights, resolve_device(device))


def _networks(sets: Iterable[MetricSet]) -> set[Network]:
    return {network for metrics in sets for network in metrics.networks.values()}


def _broken_key(outcome: Outcome[Any]) -> str:
    return digest_data("unreadable", outcome.key)


def _files(misses: Sequence[Miss]) -> Mapping[Path, str]:
    tasks = {miss.job.task.id: miss.job.task for miss in misses}
    inputs = {file: digest for task in tasks.values() for file, digest in files_of(task).items()}
    outputs = {
        m.job.output: m.digest for m in misses if isinstance(m.job.output, Path) and m.digest
    }
    return outputs | inputs


def _given_up(miss: Miss, lost: Lost) -> Outcome[Any]:
    """Record it without a key: nothing is cached, so the next run tries again."""
    job = miss.job
    reason = f"{job.output if isinstance(job.output, Path) else job.task.place}: {lost.reason}"
    if job.output is None:
        log.warning("%s. The task's inputs are left undescribed.", reason)
    return replace(miss, key=None, failure=reason)
