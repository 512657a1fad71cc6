"""The scoring loop: jobs in, readings out, a bounded chunk of decoded images at a time."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Future
from contextlib import closing, contextmanager
from dataclasses import dataclass
from itertools import chain, groupby, zip_longest

from editgauge.cache.store import Cache
from editgauge.core.digests import digest_data, digest_file
from editgauge.core.errors import InputError
from editgauge.core.types import Image
from editgauge.engine.features import Answers, FeatureStore, Request
from editgauge.images.files import read_image
from editgauge.images.resize import resize_image
from editgauge.images.threads import image_threads
from editgauge.metrics.base import (
    Case,
    CaseView,
    Metric,
    Need,
    NotMeasurable,
    Reading,
    TextNeed,
)
from editgauge.metrics.flags.checks import OutputChecks
from editgauge.metrics.flags.panels import result_panel
from editgauge.metrics.flags.pasted_back import pasted_back_flags
from editgauge.metrics.input_features import InputFeatures
from editgauge.metrics.scene import Scene
from editgauge.protocols.model import Protocol
from editgauge.runs.model import Status
from editgauge.scoring.anchors import ANCHORS
from editgauge.scoring.jobs import Job, digest_task
from editgauge.scoring.pictures import MAX_CASES, input_pictures, output_picture
from editgauge.suites.model import Suite

_CHUNK_PIXELS = 16_000_000
_READING_VERSION = 4  # Raised when a cached reading of the same protocol must not be used.


@dataclass(frozen=True)
class Outcome:
    """What became of a job. Where the status is not ok, the note `status` says why.

    Attributes:
        key: Where the cache holds the reading; None if there was no file to read.
        digest: That of the output's file, if it has one.
    """

    job: Job
    status: Status
    reading: Reading
    key: str | None = None
    digest: str | None = None


@dataclass(frozen=True)
class _Work:
    """A job whose reading is in no cache."""

    job: Job
    key: str
    digest: str | None
    scene: Scene
    pictured: bool

    def outcome(self, status: Status, reading: Reading) -> Outcome:
        return Outcome(self.job, status, reading, self.key, self.digest)


@dataclass(frozen=True)
class _Waiting:
    """A decoded output, what is known of it so far, and the metrics that wait for features."""

    work: _Work
    case: Case
    reading: Reading
    requests: list[tuple[Metric, Mapping[str, Request]]]

    def asks(self) -> Iterator[Request]:
        return (request for _, named in self.requests for request in named.values())


def _interleaved(chunk: list[_Work]) -> list[_Work]:
    """Let tasks take turns, since threads on one task wait for each other's source-side work."""
    by_task = [list(works) for _, works in groupby(chunk, lambda work: work.scene)]
    return [work for turn in zip_longest(*by_task) for work in turn if work]


@contextmanager
def _noting_reason(metric: Metric, reading: Reading) -> Iterator[None]:
    try:
        yield
    except NotMeasurable as reason:
        reading.notes |= {column.name: str(reason) for column in metric.columns}


class Scorer:
    """Scores the outputs of one suite under one protocol."""

    def __init__(
        self, suite: Suite, protocol: Protocol, cache: Cache, *, device: str, batch_size: int
    ) -> None:
        self._features = FeatureStore(protocol, cache, device, batch_size)
        self._suite = suite
        self._protocol = protocol
        self._metrics = tuple(protocol.metrics.values())
        self._cache = cache
        self._chunk_size = max(16, 2 * batch_size)
        # The first rows are pictured while their pixels are at hand. A small run's gallery then
        # decodes nothing again, and a large run wastes little.
        self._pictures_left = MAX_CASES

    @property
    def device(self) -> str:
        """Where the networks ran; `none` if none had to."""
        return self._features.device or "none"

    def score(self, jobs: Iterable[Job]) -> Iterator[Outcome]:
        """Yield an outcome for each job, in no set order. Each is cached as its chunk ends.

        While the networks run on one chunk, threads decode the next and measure the one before.
        On a CPU, a chunk's passes are queued before the last chunk's end, so that no core waits.
        """
        decoding: list[Future[Outcome | _Waiting]] = []
        passing: list[_Waiting] = []
        collect: Callable[[], Answers] = dict  # Nothing has been asked yet.
        measuring: list[Future[Outcome]] = []
        with closing(self._features), image_threads() as pool:
            # Three empty chunks push the last real one through the three stages.
            for step in chain(self._chunks(jobs), [[], [], []]):
                if isinstance(step, Outcome):
                    yield step
                    continue
                ahead = [pool.submit(self._prepare, work) for work in step]
                prepared = [future.result() for future in decoding]
                chunk = [row for row in prepared if isinstance(row, _Waiting)]
                yield from (row for row in prepared if isinstance(row, Outcome))
                collect_next = self._features.start(r for row in chunk for r in row.asks())
                answers = collect()
                behind = [pool.submit(self._finish, row, answers) for row in passing]
                yield from (future.result() for future in measuring)
                decoding, passing, collect, measuring = ahead, chunk, collect_next, behind

    def _chunks(self, jobs: Iterable[Job]) -> Iterator[Outcome | list[_Work]]:
        """Yield the outcomes that take no work as they come, and the other jobs in chunks."""
        chunk: list[_Work] = []
        pixels, scene = 0, None
        for job in jobs:
            found = self._look_up(job)
            if isinstance(found, Outcome):
                yield found
                continue
            if scene is None or scene.task is not job.task:
                scene = Scene(self._suite, job.task)
            chunk.append(_Work(job, *found, scene, pictured=self._pictures_left > 0))
            self._pictures_left -= not job.describes
            pixels += math.prod(scene.size)
            if len(chunk) >= self._chunk_size or pixels >= _CHUNK_PIXELS:
                yield _interleaved(chunk)
                chunk, pixels = [], 0
        yield _interleaved(chunk)

    def _look_up(self, job: Job) -> Outcome | tuple[str, str | None]:
        """Settle a job without decoding anything, or return its cache key and its file's digest."""
        digest = None
        if job.describes:
            output = f"inputs {InputFeatures.version}"
        elif job.anchor:
            output = f"{job.system} {ANCHORS[job.system].version}"
        elif job.refusal:
            return Outcome(job, "refused", Reading(notes={"status": job.refusal}))
        elif job.file is None:
            return Outcome(job, "missing", Reading(notes={"status": "no file has the task's id"}))
        else:
            try:
                output = digest = digest_file(job.file)
            except OSError as error:
                reason = f"{job.file}: {error.strerror}"
                return Outcome(job, "unreadable", Reading(notes={"status": reason}))
        task = digest_task(self._suite, job.task)
        key = digest_data(
            self._protocol.digest, _READING_VERSION, OutputChecks.version, task, output
        )
        cached = self._cache.get_json(key)
        if cached is None:
            return key, digest
        return Outcome(job, "ok", Reading(**cached), key, digest)

    def _prepare(self, work: _Work) -> Outcome | _Waiting:
        """Decode the output, turn metrics' needs into requests, and apply those with none."""
        job, scene = work.job, work.scene
        metrics, reading = self._metrics, Reading()
        if job.describes:
            output = getattr(scene, job.task.frame_column)
            metrics = (InputFeatures(beside=metrics),)
        elif job.file is None:
            output = ANCHORS[job.system].make(scene)
        else:
            try:
                output = read_image(job.file)
            except InputError as error:
                return work.outcome("unreadable", Reading(notes={"status": str(error)}))
            output, flags = result_panel(output, scene)
            reading.notes |= flags | pasted_back_flags(output, job.file, scene)
            metrics = (*metrics, OutputChecks())
        if work.pictured:
            self._picture(work, output)
        case = Case(scene, resize_image(output, *scene.size), (output.shape[0], output.shape[1]))
        waiting = _Waiting(work, case, reading, [])
        for metric in metrics:
            with _noting_reason(metric, reading):
                if absent := [column for column in metric.requires if not job.task.has(column)]:
                    raise NotMeasurable(f"the task has no {absent[0]}")
                if requests := {k: self._ask(case, n) for k, n in metric.needs(scene).items()}:
                    waiting.requests.append((metric, requests))
                else:
                    reading.update(metric.measure(case, {}))
        return waiting if waiting.requests else self._finish(waiting, {})

    def _picture(self, work: _Work, output: Image) -> None:
        job = work.job
        if job.describes:
            input_pictures(work.scene, self._cache)
        elif not (job.anchor and ANCHORS[job.system].repeats):
            output_picture(work.key, work.scene, lambda: output, self._cache)

    def _ask(self, case: Case, need: Need | TextNeed) -> Request:
        if isinstance(need, TextNeed) or need.of != "output":
            return case.scene.once(self._ask_of_task, need)
        if isinstance(need.view, CaseView):
            view = need.view.of_case(case)
        else:
            view = need.view(case.scene, case.output)
        return self._features.request(need.backbone, need.feature, view, shared=False)

    def _ask_of_task(self, scene: Scene, need: Need | TextNeed) -> Request:
        if isinstance(need, TextNeed):
            return self._features.request(need.backbone, "text", need.texts, shared=True)
        view = need.view(scene, getattr(scene, need.of))
        return self._features.request(need.backbone, need.feature, view, shared=True)

    def _finish(self, row: _Waiting, answers: Answers) -> Outcome:
        for metric, requests in row.requests:
            features = {name: answers[request.key] for name, request in requests.items()}
            with _noting_reason(metric, row.reading):
                row.reading.update(metric.measure(row.case, features))
        self._cache.put_json(row.work.key, vars(row.reading))
        return row.work.outcome("ok", row.reading)
