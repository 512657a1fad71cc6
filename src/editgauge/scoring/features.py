"""Answering metrics' needs: from the cache where possible, else in shared, batched passes."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from editgauge.backbones.devices import resolve_device
from editgauge.backbones.registry import BACKBONES
from editgauge.core.cache import Cache
from editgauge.core.digests import digest_array, digest_data
from editgauge.core.errors import ResourceError
from editgauge.core.types import Floats, Image
from editgauge.scoring.protocol import Protocol

if TYPE_CHECKING:
    from editgauge.backbones.passes import Passes

# An output's scores are cached, so its bulky features would seldom be read again.
_LARGEST_OUTPUT_FEATURE = 64 * 1024


@dataclass(frozen=True, eq=False)
class Request:
    """One input for one feature. Requests with equal keys have equal answers."""

    key: str
    backbone: str
    feature: str
    content: Image | tuple[str, ...]
    shared: bool  # Other outputs will ask for it too.


class FeatureStore:
    """Holds the networks, each loaded only when a feature of it is in no cache."""

    def __init__(self, protocol: Protocol, cache: Cache, device: str, batch_size: int) -> None:
        self.device: str | None = None
        self._protocol = protocol
        self._cache = cache
        self._wanted_device = device
        self._batch_size = batch_size
        self._networks: dict[str, object] = {}
        self._latest: dict[str, Floats] = {}
        self._passes: Passes | None = None

    def rest(self) -> None:
        """Let go of threads and features until the next `fetch`. The networks stay loaded."""
        if self._passes:
            self._passes.close()
        self._passes, self._latest = None, {}

    def request(
        self, backbone: str, feature: str, content: Image | tuple[str, ...], *, shared: bool
    ) -> Request:
        """Key an input by its content, so that equal pictures collapse whoever asks."""
        digest = content if isinstance(content, tuple) else digest_array(content)
        key = digest_data(backbone, self._protocol.fingerprints[backbone], feature, digest)
        return Request(key, backbone, feature, content, shared)

    def fetch(self, requests: Iterable[Request]) -> dict[str, Floats]:
        """Return every request's answer, by key."""
        distinct = {r.key: r for r in sorted(requests, key=lambda request: request.shared)}
        answers = {}
        misses = defaultdict(list)
        for key, request in distinct.items():
            # A task can span two chunks, and the cache may be read-only.
            known = self._latest[key] if key in self._latest else self._cache.get_array(key)
            if known is None:
                misses[request.backbone, request.feature, np.shape(request.content)].append(request)
            else:
                answers[key] = known
        for (backbone, feature, _), alike in misses.items():
            for request, answer in zip(alike, self._compute(backbone, feature, alike), strict=True):
                answers[request.key] = answer
                if request.shared or answer.nbytes <= _LARGEST_OUTPUT_FEATURE:
                    self._cache.put_array(request.key, answer)
        self._latest = answers
        return answers

    def _compute(self, backbone: str, feature: str, alike: Sequence[Request]) -> Iterable[Floats]:
        if isinstance(alike[0].content, tuple):
            return [np.stack([*self._run(backbone, feature, list(r.content))]) for r in alike]
        return self._run(backbone, feature, [request.content for request in alike])

    def _run(self, backbone: str, feature: str, inputs: Sequence[Any]) -> Iterator[Floats]:
        from editgauge.backbones.passes import Passes

        self.device = self.device or resolve_device(self._wanted_device)
        self._passes = self._passes or Passes(self.device, self._batch_size)
        weights = self._protocol.weights[backbone]
        if backbone not in self._networks:
            self._networks[backbone] = BACKBONES[backbone].load(weights, self.device)
        extract = getattr(self._networks[backbone], feature)
        try:
            yield from self._passes.run(extract, inputs, half=self._protocol.is_half(backbone))
        except RuntimeError as error:
            raise ResourceError(
                f"{weights.model}: failed on {self.device}: {error}\nFree some memory or choose "
                "another --device, and run the command again: finished work is kept."
            ) from error
