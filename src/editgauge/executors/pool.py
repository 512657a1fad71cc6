"""Keeping a cluster's seats busy until the work is done, whichever workers die."""

import logging
import time
from collections import Counter
from collections.abc import Generator, Sequence
from typing import Generic

import ray

from editgauge.core.errors import ResourceError
from editgauge.executors.cluster import Cluster, Node, Seat
from editgauge.executors.inspection import Files, inspect_nodes
from editgauge.executors.streams import Item, Lost, Result, Stream
from editgauge.executors.workers import Died, Worker

log = logging.getLogger(__name__)

_MOST_FAILED_STARTS = 2
_LOOK_AROUND_SECONDS = 5
_PATIENCE_SECONDS = 30


class Pool(Generic[Item, Result]):
    """Runs streams on a cluster. A worker has one shard at a time, which bounds what is in flight.

    Args:
        files: What every node must see. A sample is checked before the node gets any work.
        gpus: False for work that could not use one.
    """

    def __init__(
        self,
        cluster: Cluster,
        streams: Sequence[Stream[Item, Result]],
        files: Files,
        *,
        gpus: bool = True,
    ) -> None:
        self._cluster = cluster
        self._streams = streams
        self._files = files
        self._gpus = gpus
        self._seats: list[Seat] = []
        self._looked = 0.0
        self._inspected: set[Node] = set()
        self._workers: dict[Seat, Worker] = {}
        self._failed_starts: Counter[Seat] = Counter()

    def run(self) -> Generator[tuple[Item, Result | Lost]]:
        """Yield every item once, with its result, in no set order.

        Raises:
            EditgaugeError: A node is unfit, none is left, or a role failed or cannot start.
        """
        try:
            self._look_around()
            kind = "GPU" if self._seats[0].gpu else "CPU"
            nodes = len(self._inspected)
            log.info("Ray: room for %d %s worker(s) on %d node(s).", len(self._seats), kind, nodes)
            self._assign()
            while self._workers:
                yield from self._collect(self._wait())
                self._assign()
        finally:
            for worker in self._workers.values():
                worker.kill()

    def _look_around(self) -> None:
        """Notice the nodes that have left or joined."""
        self._seats = self._cluster.seats(gpus=self._gpus)
        if new := {seat.node for seat in self._seats} - self._inspected:
            inspect_nodes(sorted(new, key=lambda node: node.name), self._files)
            self._inspected |= new
        self._looked = time.monotonic()

    def _unserved(self) -> Stream[Item, Result] | None:
        """Return a stream that could use one more worker."""
        served = {worker.stream for worker in self._workers.values()}
        open_to_more = (s for s in self._streams if not (s.exclusive and s in served))
        return next((stream for stream in open_to_more if stream.has_work()), None)

    def _assign(self) -> None:
        """Give idle workers work, fill empty seats while there is more, and free the others."""
        for worker in [worker for worker in self._workers.values() if worker.call is None]:
            if worker.stream and worker.stream.has_work():
                worker.run(worker.stream.take())
            elif worker.stream is None and (stream := self._unserved()):
                worker.start(stream, self._cluster.device)
            else:
                self._workers.pop(worker.seat).dismiss()
        if self._unserved():
            if time.monotonic() - self._looked > _LOOK_AROUND_SECONDS:
                self._look_around()
            self._workers |= {s: Worker(s) for s in self._seats if s not in self._workers}
        else:
            for worker in list(self._workers.values()):
                if worker.stream is None or not (worker.shard or worker.stream.has_work()):
                    self._workers.pop(worker.seat).dismiss()

    def _wait(self) -> Worker | None:
        """Return a worker whose call has ended, or None when it is time to look for new nodes."""
        by_call = {worker.call: worker for worker in self._workers.values()}
        ended, _ = ray.wait(list(by_call), timeout=_PATIENCE_SECONDS)
        if not ended and not any(worker.stream for worker in by_call.values()):
            log.info("Waiting for Ray to start a worker. `ray status` shows what holds the nodes.")
        return by_call[ended[0]] if ended else None

    def _collect(self, worker: Worker | None) -> list[tuple[Item, Result | Lost]]:
        if worker is None:
            return []
        try:
            results = worker.collect()
        except Died as death:
            return self._bury(worker, str(death))
        if worker.shard:
            items, worker.shard = worker.shard.items, None
            return list(zip(items, results, strict=True))
        if worker.stream:
            self._failed_starts[worker.seat] = 0
            worker.stream.in_doubt &= not worker.in_doubt
        return []

    def _bury(self, worker: Worker, cause: str) -> list[tuple[Item, Result | Lost]]:
        """Put a dead worker's shard back. Its seat is filled again if its node still stands."""
        seat, stream, shard = worker.seat, worker.stream, worker.shard
        self._workers.pop(seat).kill()  # It may only be cut off, and must not go on writing.
        self._look_around()
        if stream and shard:
            lost = stream.put_back(shard, cause)
            sequel = "One output is given up" if lost else "Its work is tried again"
            log.warning("A worker on %s died: %s. %s.", seat.node.name, cause, sequel)
            return [(shard.items[0], lost)] if lost else []
        self._failed_starts[seat] += 1
        if self._failed_starts[seat] >= _MOST_FAILED_STARTS and seat in self._seats:
            doing = f"loading {stream.name}" if stream else "starting"
            raise ResourceError(
                f"Node {seat.node.name}: a worker died {_MOST_FAILED_STARTS} times while {doing}: "
                f"{cause}. Check the node's free memory and Ray's logs there, then run the command "
                "again: finished work is kept."
            )
        return []
