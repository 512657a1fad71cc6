"""`Scorer`: verdicts for a program that holds its images in memory."""

import logging
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Self

from editgauge.core.errors import InputError, Problem
from editgauge.core.paths import PathLike
from editgauge.metrics.base import Metric
from editgauge.metrics.own import MetricSpecs
from editgauge.metrics.protocols.files import load_protocol
from editgauge.metrics.protocols.model import Protocol
from editgauge.scoring.engine.arrays import as_file, is_batch
from editgauge.scoring.engine.inspector import Inspector
from editgauge.scoring.engine.jobs import Job
from editgauge.scoring.engine.result import Result, failed

log = logging.getLogger(__name__)

_Settings = tuple[Protocol, MetricSpecs, str, int, Path | None]


class Scorer:
    """Scores edits one by one or in batches, with the numbers that `score` would give.

    An image is a path, a file's bytes, a PIL image, or an RGB (not BGR) array or tensor. That is
    H×W×C or C×H×W, with or without a leading axis of 1, and `uint8` or float from 0 to 1. A mask
    may also be H×W, and `bool` or any integer.

    Each network loads once, when it is first needed. A call leaves thread counts, random state and
    autograd as they were. Threads may share a scorer, and their calls take turns, each on all the
    cores. A copy, such as a spawned worker gets, loads its own networks and has its own cap on a
    judge's calls.

    Args:
        protocol: A built-in protocol's name or a TOML file. Scores of whole sets are left out.
        metrics: Your own, as for `score`.
        device: `auto`, `cpu`, `mps`, `cuda` or `cuda:N`.
        batch_size: The most images in one pass of a network.
        cache: A folder in which to keep results. Without one, recent ones are kept in memory.

    Example:
        >>> scorer = editgauge.Scorer("material")
        >>> scorer("edit.png", source="room.png", mask="floor.png", label="wood").scores
    """

    def __init__(
        self,
        protocol: PathLike,
        *,
        metrics: MetricSpecs = (),
        device: str = "auto",
        batch_size: int = 8,
        cache: PathLike | None = None,
    ) -> None:
        if not isinstance(cache, str | os.PathLike | None):
            raise InputError(Problem("cache", f"got {cache!r}. Give a folder's path, or None."))
        specs = [metrics] if isinstance(metrics, str | Metric) or callable(metrics) else [*metrics]
        folder = None if cache is None else Path(cache).expanduser().absolute()
        self.__setstate__((load_protocol(protocol), specs, device, batch_size, folder))

    def __getstate__(self) -> _Settings:
        """Return what it was built from. Networks, locks and connections are made anew."""
        return self._settings

    def __setstate__(self, settings: _Settings) -> None:
        protocol, metrics, device, batch_size, cache = self._settings = settings
        whole, self._process = protocol.adding(metrics), os.getpid()
        self._built = Inspector(whole, device=device, batch_size=batch_size, cache=cache)

    def __repr__(self) -> str:
        rules = self._built.protocol.rules
        return f"<Scorer: {rules.name} v{rules.version}>"

    @property
    def _inspector(self) -> Inspector:
        """A fork keeps the networks, unless it came while another thread was using them."""
        if self._process != os.getpid():
            self._process = os.getpid()
            if self._built.lock.acquire(blocking=False):
                self._built.lock.release()
            else:
                self.__setstate__(self._settings)
        return self._built

    def warm(self) -> Self:
        """Load the models now, so that the first edit is as quick as any. Nothing is downloaded.

        Raises:
            ResourceError: At once, if one is not on this machine. `download_models` fetches them.
        """
        self._inspector.warm()
        return self

    def prepare(
        self,
        *,
        source: Any = None,
        mask: Any = None,
        reference: Any = None,
        label: str | None = None,
        instruction: str | None = None,
        surface: str | None = None,
        truth: Any = None,
    ) -> None:
        """Work on a task while its editor does. Pass the same arguments again with the output."""
        images = {"source": source, "mask": mask, "reference": reference, "truth": truth}
        texts = {"label": label, "instruction": instruction, "surface": surface}
        self._inspector.prepare(self._inspector.task(images | texts))

    def __call__(
        self,
        output: Any,
        *,
        source: Any = None,
        mask: Any = None,
        reference: Any = None,
        label: str | None = None,
        instruction: str | None = None,
        surface: str | None = None,
        truth: Any = None,
        maps: bool = False,
    ) -> Result:
        """Score one edit. The keywords are a task's columns; give those that you have.

        With `maps`, the result has the region and each dimension's map too.

        Raises:
            InputError: An argument has the wrong form, or the protocol needs one that is missing.
        """
        images = {"source": source, "mask": mask, "reference": reference, "truth": truth}
        texts = {"label": label, "instruction": instruction, "surface": surface}
        inspector = self._inspector
        return inspector.result(inspector.outcome(output, images | texts), maps=maps)

    def batch(
        self,
        outputs: Any,
        *,
        source: Any = None,
        mask: Any = None,
        reference: Any = None,
        label: str | Sequence[str | None] | None = None,
        instruction: str | Sequence[str | None] | None = None,
        surface: str | Sequence[str | None] | None = None,
        truth: Any = None,
        maps: bool = False,
    ) -> list[Result]:
        """Score many edits in shared passes, and return their results in order.

        An edit with a bad picture of its own gets a result with an `error`, and a logged warning.

        Args:
            outputs: A list of images, or an array or tensor with one more axis in front.
            source: Like every other column, either one for all the outputs, or one for each.

        Raises:
            InputError: An argument that all the edits share is wrong or missing.
        """
        if not is_batch(outputs):
            text = "is no batch. Give a list of images, or an array or tensor with four axes."
            raise InputError(Problem("outputs", text))
        given = {"source": source, "mask": mask, "reference": reference, "truth": truth}
        given |= {"label": label, "instruction": instruction, "surface": surface}
        each, inspector = _per_output(given, len(outputs)), self._inspector
        # A problem names an argument, or the path that it holds.
        common = {p for k in given.keys() - each for p in (k, str(as_file(given[k], k)))}
        results: dict[int, Result] = {}

        def jobs() -> Iterator[Job[int]]:
            shared = None if each else inspector.task(given)
            for index, output in enumerate(outputs):
                own = {name: values[index] for name, values in each.items()}
                places = {name: f"{name}[{index}]" for name in each}
                try:
                    task = shared or inspector.task(given | own, places)
                    yield inspector.job(index, task, output, f"outputs[{index}]")
                except InputError as error:
                    if any(problem.place in common for problem in error.problems):
                        raise
                    results[index] = failed(inspector.protocol, str(error))

        results.update(inspector.results(jobs(), maps=maps))
        for error in filter(None, (result.error for result in results.values())):
            log.warning("An edit of the batch was not scored. %s", error)
        return [results[index] for index in range(len(outputs))]


def _per_output(given: dict[str, Any], count: int) -> dict[str, list[Any]]:
    """Return the arguments that hold a value for each output."""
    each = {k: list(v) for k, v in given.items() if is_batch(v, of_masks=k == "mask", count=count)}
    if problems := [
        Problem(name, f"has {len(values)} items for {count} outputs. Give as many.")
        for name, values in each.items()
        if len(values) != count
    ]:
        raise InputError(*problems)
    return each
