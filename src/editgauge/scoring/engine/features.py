"""Answering metrics' needs: from the cache where possible, else in shared, batched passes."""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from editgauge.backends.backbones.devices import resolve_device
from editgauge.backends.backbones.registry import BACKBONES
from editgauge.core.cache.store import Cache
from editgauge.core.digests import digest_array, digest_data
from editgauge.core.errors import InputError, ResourceError
from editgauge.core.types import Floats, Image
from editgauge.core.wording import option
from editgauge.metrics.protocols.model import Network

if TYPE_CHECKING:
    from editgauge.backends.backbones.batching import BatchRunner

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Request:
    """One input for one feature. Requests with equal keys have equal answers."""

    key: str
    network: Network
    feature: str
    content: Image | tuple[str, ...]
    shared: bool  # Other outputs will ask for it too.


Answers = dict[str, Floats]
"""By request key."""

_Started = list[tuple[list[Request], Iterable[Floats]]]


class FeatureStore:
    """Holds the networks, each loaded only when a feature of it is in no cache."""

    def __init__(
        self,
        cache: Cache,
        device: str,
        batch_size: int,
        networks: dict[Network, object] | None = None,
    ) -> None:
        self.device: str | None = None
        self.cache = cache
        self._wanted_device = device
        self._batch_size = batch_size
        self._networks = {} if networks is None else networks
        self._asked: set[str] = set()
        self._latest: Answers = {}

    def close(self) -> None:
        """Let go of threads and features until the next `start`. The networks stay loaded."""
        if self.device:
            self._runner.close()
        self._asked, self._latest = set(), {}

    def request(
        self, network: Network, feature: str, content: Image | tuple[str, ...], *, shared: bool
    ) -> Request:
        """Key an input by its content, so that equal pictures collapse whoever asks."""
        digest = content if isinstance(content, tuple) else digest_array(content)
        key = digest_data(network.backbone, network.fingerprint, feature, digest)
        return Request(key, network, feature, content, shared)

    def start(self, requests: Iterable[Request]) -> Callable[[], Answers]:
        """Begin the passes that no cache spares, and return a function that waits for the answers.

        Call those functions in the order in which they were returned.
        """
        distinct = {r.key: r for r in sorted(requests, key=lambda request: request.shared)}
        # A task can span two chunks, and the cache may be read-only.
        repeated, self._asked = self._asked & distinct.keys(), set(distinct)
        begun = self._begin(request for key, request in distinct.items() if key not in repeated)
        return partial(self._collect, repeated, *begun)

    def answer_now(self, requests: Iterable[Request]) -> Answers:
        """Run passes out of turn."""
        return self._wait(*self._begin({request.key: request for request in requests}.values()))

    def _begin(self, distinct: Iterable[Request]) -> tuple[Answers, _Started]:
        cached = {}
        misses = defaultdict(list)
        for request in distinct:
            if (known := self.cache.get_array(request.key)) is None:
                misses[request.network, request.feature, np.shape(request.content)].append(request)
            else:
                cached[request.key] = known
        return cached, [(alike, self._compute(alike)) for alike in misses.values()]

    def _collect(self, repeated: set[str], cached: Answers, started: _Started) -> Answers:
        self._latest = self._wait(cached | {key: self._latest[key] for key in repeated}, started)
        return self._latest

    def _wait(self, answers: Answers, started: _Started) -> Answers:
        for alike, found in started:
            with self._explaining_failure(alike[0].network):
                for request, answer in zip(alike, found, strict=True):
                    answers[request.key] = answer
                    if request.shared or answer.nbytes <= self.cache.largest_output_feature:
                        self.cache.put_array(request.key, answer)
        return answers

    def _compute(self, alike: Sequence[Request]) -> Iterable[Floats]:
        run = partial(self._run, alike[0].network, alike[0].feature)
        if isinstance(alike[0].content, tuple):
            texts = [run(list(request.content)) for request in alike]
            return (np.stack([*rows]) for rows in texts)
        return run([request.content for request in alike])

    def load_whole(self, network: Network) -> None:
        """Load a network, with the parts that would wait for their first use."""
        self._runner.load(getattr(self._loaded(network), "load_parts", lambda: None))

    def _loaded(self, network: Network) -> object:
        if network not in self._networks:
            log.debug("Loading %s.", network.weights.model)
            runner, load = self._runner, BACKBONES[network.backbone].load
            self._networks[network] = runner.load(partial(load, network.weights, runner.device))
        return self._networks[network]

    @cached_property
    def _runner(self) -> "BatchRunner":
        from editgauge.backends.backbones.batching import BatchRunner

        self.device = resolve_device(self._wanted_device)
        return BatchRunner(self.device, self._batch_size)

    def _run(self, network: Network, feature: str, inputs: Sequence[Any]) -> Iterator[Floats]:
        if (extract := getattr(self._loaded(network), feature, None)) is None:
            raise InputError(
                f"A metric needs '{feature}', which is no feature of {network.backbone}."
            )
        with self._explaining_failure(network):
            return self._runner.start(extract, inputs, half=network.half)

    @contextmanager
    def _explaining_failure(self, network: Network) -> Iterator[None]:
        try:
            yield
        except RuntimeError as error:
            raise ResourceError(
                f"{network.weights.model}: failed on {self.device}: {error}\nFree some memory or "
                f"choose another {option('device')}, and run it again: finished work is kept."
            ) from error
