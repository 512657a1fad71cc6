"""The driver's hold on one worker."""

import logging
from collections.abc import Sequence
from typing import Any

import ray
from ray import exceptions
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from editgauge.core.errors import EditgaugeError, InputError, ResourceError
from editgauge.executors.actor import Actor, Post, Reply
from editgauge.executors.cluster import Seat
from editgauge.executors.streams import Shard, Stream

_STOP_SECONDS = 30


class Died(Exception):
    """The worker's process or node is gone. The message says how."""


class Worker:
    """One actor, with at most one call under way. Ray neither restarts it nor repeats a call.

    Attributes:
        call: What it is doing; None while it is idle.
        stream: What it has been started for.
        shard: What it has in hand.
        in_doubt: It was asked to try its models as it started.
    """

    def __init__(self, seat: Seat) -> None:
        self.seat = seat
        self.stream: Stream[Any, Any] | None = None
        self.shard: Shard[Any] | None = None
        self.in_doubt = False
        actor: Any = ray.remote(Actor)
        self._actor = actor.options(
            num_cpus=seat.cores,
            num_gpus=int(seat.gpu),
            max_restarts=0,
            max_task_retries=0,
            scheduling_strategy=NodeAffinitySchedulingStrategy(seat.node.id, soft=False),
        ).remote(seat.cores)
        self.call: Any = self._actor.ready.remote()

    def start(self, stream: Stream[Any, Any], device: str) -> None:
        """Have it take up a stream's role."""
        self.stream, self.in_doubt = stream, stream.in_doubt
        post = Post(self.seat.node.name, device if self.seat.gpu else "cpu", self.in_doubt)
        self.call = self._actor.start.remote(stream.role, post)

    def run(self, shard: Shard[Any]) -> None:
        """Hand it a shard."""
        self.shard = shard
        self.call = self._actor.run.remote(shard.items)

    def collect(self) -> Sequence[Any]:
        """Return the results of a call that has ended, and pass on what it logged.

        Raises:
            Died: There are none.
            EditgaugeError: The role raised it, so another try would end alike.
        """
        call, self.call = self.call, None
        try:
            reply: Reply = ray.get(call)
        except exceptions.RayTaskError as error:
            raise self._own_error(error, error.cause) from None
        except exceptions.OutOfMemoryError as error:
            raise Died("its node ran out of memory") from error
        except exceptions.RayError as error:
            raise Died("it crashed, was killed or lost its node") from error
        for record in reply.logged:
            if (logger := logging.getLogger(record.name)).isEnabledFor(record.levelno):
                logger.handle(record)
        return reply.results

    def dismiss(self) -> None:
        """End its process, which frees its seat. If it is idle, its role first cleans up."""
        try:
            if self.stream and self.call is None:
                ray.wait([self._actor.stop.remote()], timeout=_STOP_SECONDS)
        finally:
            self.kill()

    def kill(self) -> None:
        """End its process at once."""
        if ray.is_initialized():  # Or else the call would start a new cluster.
            ray.kill(self._actor)

    def _own_error(self, error: Exception, cause: object) -> Exception:
        """Return what a local run would have raised, with the node where that helps."""
        node = f"Node {self.seat.node.name}"
        if isinstance(cause, InputError | MemoryError):
            return cause
        if isinstance(cause, EditgaugeError | OSError):
            text = str(cause)
            return ResourceError(text if text.startswith(node) else f"{node}: {text}")
        if isinstance(cause, exceptions.RaySystemError):
            return ResourceError(
                f"{node}: cannot load the work ({cause.client_exc}). Install there the plugins "
                "and extras that this machine has."
            )
        return error
