"""The engine for edits that come one by one, behind `Scorer`, `inspect` and the service."""

import logging
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from threading import RLock
from typing import Any

from editgauge.backends.backbones.devices import check_batch_size, check_device_name
from editgauge.backends.backbones.registry import require_extras
from editgauge.core.cache.store import Cache, MemoryCache
from editgauge.core.digests import digest_array
from editgauge.core.errors import InputError, Problem
from editgauge.core.text import clean
from editgauge.images.resize import resize_mask, same_aspect
from editgauge.images.transparency import read_reference, read_source
from editgauge.metrics.flags.panels import result_panel
from editgauge.metrics.protocols.model import Network, Protocol
from editgauge.metrics.scene import Scene
from editgauge.metrics.standard.distribution import SetMetric
from editgauge.scoring.engine.arrays import as_file, as_image, as_mask
from editgauge.scoring.engine.forks import end_opencv_threads_at_forks
from editgauge.scoring.engine.jobs import Job, Outcome
from editgauge.scoring.engine.loop import Engine
from editgauge.scoring.engine.result import Result, result_of
from editgauge.scoring.engine.scenes import RecentScenes
from editgauge.scoring.models import require_downloaded
from editgauge.suites.model import InMemory, Task
from editgauge.suites.settings import label_key

log = logging.getLogger(__name__)

PICTURES = ("source", "mask", "reference", "truth")
TEXTS = ("label", "instruction", "surface")

_SAMPLE = Path(__file__).parents[2] / "demo"


class Inspector:
    """Reading a task or a job is safe on any thread. Calls that run networks take turns.

    Attributes:
        protocol: Without its scores of whole sets.
        lock: Held during those calls.
    """

    def __init__(
        self,
        protocol: Protocol,
        *,
        device: str = "auto",
        batch_size: int = 8,
        cache: Path | None = None,
    ) -> None:
        check_device_name(device)
        check_batch_size(batch_size)
        single = {k: m for k, m in protocol.metrics.items() if not isinstance(m, SetMetric)}
        self.protocol, self.lock = replace(protocol, metrics=single), RLock()
        require_extras(self.protocol.measures.networks, f"The {protocol.rules.name} protocol")
        networks: dict[Network, object] = {}
        self._new_engine = partial(Engine, device=device, batch_size=batch_size, networks=networks)
        store = MemoryCache() if cache is None else Cache(cache)
        self._engine = self._new_engine(store, scenes=RecentScenes())
        end_opencv_threads_at_forks()

    def task(self, given: Mapping[str, Any], places: Mapping[str, str] = {}) -> Task[InMemory]:
        """Decode and check a task's columns. `places` names them in errors, if they are items.

        Raises:
            InputError: One has the wrong form, or the protocol needs one that is missing.
        """
        present = {name: value for name, value in given.items() if value is not None}
        texts, images = {}, dict[str, Any]()
        # The mask first, since it tells what a source's transparency means.
        for name, value in sorted(present.items(), key=lambda item: item[0] != "mask"):
            place = places.get(name, name)
            if name in TEXTS:
                if not isinstance(value, str):
                    raise InputError(Problem(place, f"got a {type(value).__name__}. Give text."))
                texts[name] = (clean if name == "instruction" else label_key)(value) or None
            elif (file := as_file(value, place)) and name == "source" and "mask" in images:
                images[name] = read_source(file, partial(resize_mask, images["mask"]))
            elif file and name == "reference" and "source" in present:
                images[name] = read_reference(file)
            else:
                images[name] = (as_mask if name == "mask" else as_image)(value, place)
        if "reference" in images and "source" not in images:  # As in a manifest.
            images.setdefault("truth", images["reference"])
        fields: dict[str, Any] = texts | {name: InMemory(array) for name, array in images.items()}
        digests = {name: digest_array(array) for name, array in images.items()}
        task: Task[InMemory] = Task("edit", "the edit", digests=digests, **fields)
        if problems := list(self._problems(task, places)):
            raise InputError(*problems)
        return task

    def job(self, number: int, task: Task[InMemory], output: Any, place: str) -> Job[int]:
        """Pair an output with its task. Outcomes come back in the order of their numbers."""
        # A file is left to the engine, since its codec tells whether the source was pasted back.
        image = as_file(output, place) or as_image(output, place)
        return Job(number, task, self.protocol.measures.needed_for(task), image)

    def outcomes(self, jobs: Iterable[Job[int]]) -> list[Outcome[int]]:
        """Score a few jobs in shared passes."""
        with self._running(jobs) as outcomes:
            return sorted(outcomes, key=lambda outcome: outcome.job.tag)

    def results(self, jobs: Iterable[Job[int]], *, maps: bool) -> dict[int, Result]:
        """Score any number, by their own numbers. No picture is kept past its result."""
        with self._running(jobs) as outcomes:
            return {done.job.tag: self._result(done, maps) for done in outcomes}

    def outcome(self, output: Any, given: Mapping[str, Any]) -> Outcome[int]:
        """Score one output on the task with those columns, or raise if it cannot be read."""
        [outcome] = self.outcomes([self.job(0, self.task(given), output, "output")])
        if outcome.failure:
            raise InputError(outcome.failure)
        return outcome

    def result(self, outcome: Outcome[int], *, maps: bool) -> Result:
        """Return an outcome as callers get it."""
        with self.lock, closing(self._engine):
            return self._result(outcome, maps)

    def scene(self, outcome: Outcome[int]) -> Scene:
        """Return the task's inputs, with the region on which that output was judged."""
        with self.lock, closing(self._engine):
            return self._scene(outcome)

    def prepare(self, task: Task[InMemory]) -> None:
        """Measure the source in an output's place, which leaves all of the task's own work done."""
        metrics = self.protocol.measures.needed_for(task)
        if metrics.own:  # Only then a copy, which hashes the shipped heads again.
            metrics = replace(metrics, own={})
        with self.lock:
            list(self._engine.measure([Job(0, task, metrics)]))

    def warm(self) -> None:
        """Load every network and compiled loop, and download nothing."""
        require_downloaded(self.protocol)
        # With a cache of its own, so that no pass is spared. The sample is no caller's business.
        engine, room = self._new_engine(MemoryCache()), "room00.jpg"
        metrics = replace(self.protocol.measures, own={}, judge=None, verdict=None, overall=())
        given = {name: _SAMPLE / name / room for name in ("source", "reference", "truth")}
        images = {name: InMemory(as_image(file, name)) for name, file in given.items()}
        images["mask"] = InMemory(as_mask(_SAMPLE / "mask/room00.png", "mask"))
        digests, fields = {name: name for name in images}, dict[str, Any](images)
        task = Task("sample", "", instruction="Make the floor wood.", digests=digests, **fields)
        with self.lock:
            for network in self.protocol.measures.networks.values():
                engine.load(network)
            if judge := self.protocol.measures.judge:
                self._engine.judging(judge).load()
            list(engine.run([Job(0, task, metrics, _SAMPLE / "outputs/re-rendered" / room)]))

    @contextmanager
    def _running(self, jobs: Iterable[Job[int]]) -> Iterator[Iterator[Outcome[int]]]:
        with self.lock, closing(self._engine.run(jobs)) as outcomes:
            start = time.perf_counter()
            yield outcomes
            log.debug("Scoring took %.2f s.", time.perf_counter() - start)

    def _result(self, outcome: Outcome[int], maps: bool) -> Result:
        scene = self._scene(outcome) if maps and not outcome.failure else None
        return result_of(self.protocol, outcome, scene)

    def _scene(self, outcome: Outcome[int]) -> Scene:
        scene = self._engine.scene(outcome.job.task, outcome.job.metrics)
        if finder := outcome.job.metrics.finder:
            return finder.focus(scene, result_panel(outcome.picture(scene), scene)[0])
        return scene

    def _problems(self, task: Task[InMemory], places: Mapping[str, str]) -> Iterator[Problem]:
        rules = self.protocol.rules
        needed = rules.requires or ([] if task.truth else ["source"])
        if absent := [name for name in needed if not task.has(name)]:
            yield Problem(absent[0], f"is missing, and the {rules.name} protocol needs it.")
            return
        (height, width), frame = task.frame.pixels.shape[:2], task.frame_column
        if task.mask and not same_aspect(shape := task.mask.pixels.shape, (height, width)):
            yield Problem(
                places.get("mask") or (f"mask, for {places[frame]}" if frame in places else "mask"),
                f"is {shape[1]}x{shape[0]} but {frame} is {width}x{height}, another aspect ratio. "
                f"Give it at the {frame}'s size.",
            )
        for metric in (*self.protocol.metrics.values(), *self.protocol.own.values()):
            if text := metric.fault_in(task):
                yield Problem("", text)
