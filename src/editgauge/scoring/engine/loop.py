"""The scoring loop: jobs in, readings out, a bounded chunk of decoded images at a time."""

import math
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import cache as cache_results
from functools import partial
from itertools import chain, groupby, zip_longest
from pathlib import Path
from typing import Any, Generic

from editgauge.core.cache.store import Cache
from editgauge.core.digests import digest_array, digest_bytes, digest_data, digest_file
from editgauge.core.errors import Problem
from editgauge.core.types import Image
from editgauge.images.files import Encoded
from editgauge.images.threads import image_threads
from editgauge.metrics.base import Case, Reading
from editgauge.metrics.flags.checks import FLAGS_VERSION, output_flags
from editgauge.metrics.flags.origin import origin_flags
from editgauge.metrics.flags.panels import result_panel
from editgauge.metrics.flags.pasted_back import pasted_back_flags
from editgauge.metrics.protocols.model import MetricSet, Network
from editgauge.metrics.scene import Scene
from editgauge.scoring.engine.deciding import decided
from editgauge.scoring.engine.features import Answers, FeatureStore, Request
from editgauge.scoring.engine.jobs import Derived, Job, Outcome, Tag, UnreadableOutput
from editgauge.scoring.engine.judging import Judging
from editgauge.scoring.engine.measuring import Measurement
from editgauge.scoring.engine.regions import find_region
from editgauge.scoring.engine.scenes import RecentScenes
from editgauge.suites.model import Task
from editgauge.suites.pixels import require_unchanged

_CHUNK_PIXELS = 16_000_000
_READING_VERSION = 5  # Raised when a cached reading of the same metrics must not be used.

Observer = Callable[[Outcome[Any], Scene, Image], None]
"""Is shown each picture while it is decoded, on any thread, with its job and its cache key."""


@dataclass
class _Work(Generic[Tag]):
    """A job that needs its pixels: its reading is in no cache, or it has metrics beside that."""

    outcome: Outcome[Tag]
    scene: Scene
    cached: bool
    standard: list[Measurement] = field(default_factory=list)
    own: list[Measurement] = field(default_factory=list)


class Engine:
    """Measures pictures. It loads each network at most once, and only for what no cache holds."""

    def __init__(
        self,
        cache: Cache,
        *,
        device: str = "auto",
        batch_size: int = 8,
        scenes: RecentScenes | None = None,
        networks: dict[Network, object] | None = None,
    ) -> None:
        """`scenes` keeps tasks' own work between calls, and `networks` are those loaded so far."""
        self.cache = cache
        self._scene_of = scenes.get if scenes else Scene
        self._features = FeatureStore(cache, device, batch_size, networks)
        self._chunk_size = max(16, 2 * batch_size)
        self.judging = cache_results(lambda judge: Judging(judge, cache, device))

    @property
    def device(self) -> str:
        """Where the networks ran; `none` if none had to."""
        return self._features.device or "none"

    def run(
        self, jobs: Iterable[Job[Tag]], observe: Observer | None = None
    ) -> Generator[Outcome[Tag]]:
        """Yield an outcome for each job, with its totals and its verdict, in no set order."""
        with closing(self.measure(jobs, observe)) as outcomes:
            yield from decided(outcomes, self.judging)

    def measure(
        self, jobs: Iterable[Job[Tag]], observe: Observer | None = None
    ) -> Generator[Outcome[Tag]]:
        """Yield what the metrics read in each job's picture. Each is cached as its chunk ends.

        While the networks run on one chunk, threads decode the next and measure the one before.
        On a CPU, a chunk's passes are queued before the last chunk's end, so that no core waits.
        """
        decoding: list[Future[_Work[Tag]]] = []
        passing: list[_Work[Tag]] = []
        collect: Callable[[], Answers] = dict  # Nothing has been asked yet.
        measuring: list[tuple[Future[_Work[Tag]], Answers]] = []
        with closing(self), image_threads() as pool:
            # Three empty chunks push the last real one through the three stages.
            for step in chain(self._chunks(jobs), [[], [], []]):
                if isinstance(step, Outcome):
                    yield step
                    continue
                ahead = [pool.submit(self._prepare, work, observe) for work in step]
                prepared = [future.result() for future in decoding]
                chunk = [work for work in prepared if work.standard or work.own]
                yield from (_conclude(w, {}) for w in prepared if not (w.standard or w.own))
                asked = (
                    r for w in chunk for m in (*w.standard, *w.own) for r in m.requests.values()
                )
                collect_next = self._features.start(asked)
                answers = collect()
                later = pool.map(partial(_follow_up, answers), passing)
                answers = answers | self._features.answer_now(chain.from_iterable(later))
                behind = [(pool.submit(self._finish, work, answers), answers) for work in passing]
                yield from (_conclude(future.result(), found) for future, found in measuring)
                decoding, passing, collect, measuring = ahead, chunk, collect_next, behind

    def scene(self, task: Task[Any], metrics: MetricSet) -> Scene:
        """Return a task's scene, with the region that the metrics' finder finds in it."""
        find_region(scene := self._scene_of(task), metrics, self._features)
        return scene

    def close(self) -> None:
        """Let go of the threads that `scene` started. It can be used again."""
        self._features.close()

    def load(self, network: Network) -> None:
        """Load all of a network now."""
        with closing(self):
            self._features.load_whole(network)

    def look_up(self, job: Job[Tag]) -> tuple[Outcome[Tag], bool]:
        """Return what is known of a job without decoding it, and whether that is final.

        A user's own metrics and a judge are not counted here.
        """
        digest, output = None, job.output
        if isinstance(output, Path):
            try:
                digest = digest_file(output)
            except (OSError, ValueError) as error:
                cause = getattr(error, "strerror", None) or str(error)
                return Outcome(job, Reading(), failure=Problem(output, cause)), True
        elif isinstance(output, Encoded):
            digest = digest_bytes(output.content)
        elif not isinstance(output, Derived | None):
            digest = digest_array(output)
        content = output.name if isinstance(output, Derived) else digest
        versions = _READING_VERSION, FLAGS_VERSION
        key = digest_data(job.metrics.digest, versions, job.task.content_key, content)
        stored = self.cache.get_json(key)
        return Outcome(job, Reading(**stored or {}), key, digest), stored is not None

    def _chunks(self, jobs: Iterable[Job[Tag]]) -> Iterator[Outcome[Tag] | list[_Work[Tag]]]:
        """Yield the outcomes that take no work as they come, and the other jobs in chunks."""
        chunk: list[_Work[Tag]] = []
        pixels, task, scene = 0, None, None
        for job in jobs:
            outcome, cached = self.look_up(job)
            if outcome.failure or (cached and not job.metrics.own):
                yield outcome
                continue
            if scene is None or task is not job.task:
                scene = self._scene_of(task := job.task)
            find_region(scene, job.metrics, self._features)
            chunk.append(_Work(outcome, scene, cached))
            pixels += math.prod(scene.size)
            if len(chunk) >= self._chunk_size or pixels >= _CHUNK_PIXELS:
                yield _interleaved(chunk)
                chunk, pixels = [], 0
        yield _interleaved(chunk)

    def _prepare(self, work: _Work[Tag], observe: Observer | None) -> _Work[Tag]:
        """Decode the output, turn metrics' needs into requests, and apply those with none."""
        metrics, reading = work.outcome.job.metrics, work.outcome.reading
        try:
            case = _open(work, observe)
        except UnreadableOutput as error:
            return replace(work, outcome=replace(work.outcome, failure=error.problems[0]))
        work.own = [Measurement(m, case, metrics, self._features) for m in metrics.own.values()]
        if work.cached:
            return work
        for metric in metrics.metrics.values():
            measurement = Measurement(metric, case, metrics, self._features)
            if measurement.requests:
                work.standard.append(measurement)
            else:
                reading.update(measurement.take({}))
        return work if work.standard else self._finish(work, {})

    def _finish(self, work: _Work[Tag], answers: Answers) -> _Work[Tag]:
        outcome = work.outcome
        for measurement in work.standard:
            outcome.reading.update(measurement.take(answers))
        if outcome.key and not work.cached:
            require_unchanged(outcome.job.task, "keypoints", "parse", "occluders")
            self.cache.put_json(outcome.key, vars(outcome.reading))
        return replace(work, cached=True, standard=[])


def _open(work: _Work[Any], observe: Observer | None) -> Case:
    """Return the picture to measure, and flag what is odd about one that an editor made."""
    scene, given = work.scene, work.outcome.job.output
    image, flags = work.outcome.picture(scene), None
    if not isinstance(given, Derived | None):
        image, flags = result_panel(image, scene)
    if observe:
        observe(work.outcome, scene, image)
    finder = work.outcome.job.metrics.finder
    scene = finder.focus(scene, image) if finder else scene
    case = Case.of(scene, image)
    if flags is not None and not work.cached:
        file = given if isinstance(given, Path | Encoded) else None
        flags |= pasted_back_flags(image, file, scene) | output_flags(case)
        work.outcome.reading.notes |= flags
        work.outcome.reading.update(origin_flags(case, file))
    return case


def _follow_up(answers: Answers, work: _Work[Any]) -> list[Request]:
    return [request for m in (*work.standard, *work.own) for request in m.follow_up(answers)]


def _conclude(work: _Work[Tag], answers: Answers) -> Outcome[Tag]:
    """Run a user's own metrics on the caller's thread, since they need not be safe on another."""
    for measurement in work.own:
        work.outcome.reading.update(measurement.take(answers))
    return work.outcome


def _interleaved(chunk: list[_Work[Tag]]) -> list[_Work[Tag]]:
    """Let tasks take turns, since threads on one task wait for each other's source-side work."""
    by_task = [list(works) for _, works in groupby(chunk, lambda work: work.scene)]
    return [work for turn in zip_longest(*by_task) for work in turn if work]
