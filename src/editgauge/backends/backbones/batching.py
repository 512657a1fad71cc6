"""Running a network's feature over many inputs, as fast as the device allows."""

import logging
import math
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from functools import partial
from itertools import chain
from typing import Any, TypeVar

import numpy as np
import torch

from editgauge.backends.backbones.devices import is_out_of_memory
from editgauge.backends.backbones.precision import full_precision
from editgauge.core.pools import Pool
from editgauge.core.types import Floats, Image

log = logging.getLogger(__name__)

T = TypeVar("T")
Extract = Callable[[Sequence[Any]], Floats]
_Answer = Callable[[Sequence[Any]], list[Floats]]

_MAX_WORKERS = 8
_CPU_BATCH = 4  # Larger ones gain nothing there.


def upload(images: Sequence[Image], device: str | torch.device) -> torch.Tensor:
    """Stack images on a device. They travel as bytes, and to a GPU from pinned memory."""
    batch = torch.from_numpy(np.stack(images))
    if torch.device(device).type == "cuda":
        return batch.pin_memory().to(device, non_blocking=True)
    return batch.to(device)


class BatchRunner:
    """Batches inputs for one device. Close it to give PyTorch its threads back.

    On a CPU, batches run side by side on a share of the cores each, since networks this small
    keep several cores busy only part of the time.
    """

    def __init__(self, device: str, batch_size: int) -> None:
        self.device = device
        self._batch_size = min(batch_size, _CPU_BATCH) if device == "cpu" else batch_size
        self._fitting: dict[Extract, int] = {}
        self._pool: Pool | None = None
        self._begun: list[Future[list[Floats]]] = []

    def load(self, load: Callable[[], T]) -> T:
        """Load a network or a part of one, and leave the caller's random numbers as they were."""
        pool = self._started()
        with torch.random.fork_rng(devices=[]):
            # After a fork, the caller's thread would wait for ever for OpenMP's lost threads.
            return pool.submit(load).result() if self._workers > 1 else load()

    def close(self) -> None:
        """Stop after the batches that are under way. It can be started again."""
        if self._pool:
            self._pool.close()
            torch.set_num_threads(self._threads)
        self._pool, self._begun = None, []

    def start(self, extract: Extract, inputs: Sequence[Any], *, half: bool) -> Iterator[Floats]:
        """Return each input's answer as it comes.

        Several workers begin at once. A single one, as on a GPU, runs a batch when it is asked for.
        """
        pool = self._started()
        answer = partial(self._answer, extract, half)
        first_use = extract not in self._fitting
        size = self._fitting.setdefault(extract, self._batch_size)
        early: list[Floats] = []
        if first_use and self._workers > 1:
            # Alone, because a network may load a part of itself on first use.
            early = pool.submit(answer, inputs[:1]).result()
        elif len(inputs) == 1 and self._workers > 1 and self._is_idle():
            return self._alone(answer, inputs)
        size = min(size, math.ceil(len(inputs) / self._workers)) or 1
        batches = [inputs[start : start + size] for start in range(len(early), len(inputs), size)]
        if self._workers == 1:
            return chain.from_iterable(map(answer, batches))
        begun = [pool.submit(answer, batch) for batch in batches]
        self._begun = [*(each for each in self._begun if not each.done()), *begun]
        return chain(early, chain.from_iterable(each.result() for each in begun))

    def _is_idle(self) -> bool:
        return all(each.done() for each in self._begun)

    def _alone(self, answer: _Answer, inputs: Sequence[Any]) -> Iterator[Floats]:
        """Give one input all the cores, unless other work has begun by the time it is asked for."""

        def on_all_cores(inputs: Sequence[Any]) -> list[Floats]:
            torch.set_num_threads(self._threads)
            try:
                return answer(inputs)
            finally:
                self._share_cores()

        work = on_all_cores if self._is_idle() else answer
        yield from self._started().submit(work, inputs).result()

    def _started(self) -> Pool:
        if self._pool is None:
            self._threads = torch.get_num_threads()
            self._workers = min(self._threads, _MAX_WORKERS) if self.device == "cpu" else 1
            self._pool = Pool(self._workers, initializer=self._share_cores)
        return self._pool

    def _share_cores(self) -> None:
        torch.get_num_threads()  # A thread's first call would otherwise undo the next line.
        torch.set_num_threads(self._threads // self._workers)

    def _answer(self, extract: Extract, half: bool, batch: Sequence[Any]) -> list[Floats]:
        """Answer a batch, in ever smaller parts while they do not fit in memory."""
        answers: list[Floats] = []
        while part := batch[len(answers) :][: self._fitting[extract]]:
            try:
                kind = torch.device(self.device).type
                with (
                    torch.inference_mode(),
                    torch.autocast(kind, torch.float16, enabled=half),
                    full_precision(kind),
                ):
                    found = np.asarray(extract(part))
            except (RuntimeError, MemoryError) as error:
                if len(part) == 1 or not is_out_of_memory(error):
                    raise
                self._fitting[extract] = len(part) // 2
                log.info("Out of memory: going on with batches of %d.", len(part) // 2)
            else:
                answers += list(found.astype(np.float32) if half else found)
        return answers
