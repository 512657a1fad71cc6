"""Making a run's gallery, within a budget, while the images are at hand."""

from base64 import b64decode, b64encode
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import islice

from editgauge.core.cache import Cache
from editgauge.core.digests import digest_data
from editgauge.core.errors import InputError
from editgauge.core.gallery import Gallery, PictureKey
from editgauge.core.images import image_size, read_image
from editgauge.core.run import Run
from editgauge.core.thumbnails import (
    THUMBNAIL_SIDE,
    THUMBNAIL_VERSION,
    encode_image,
    encode_mask,
    fitted,
)
from editgauge.metrics.scene import Scene
from editgauge.metrics.strips import result_panel
from editgauge.scoring.anchors import ANCHORS
from editgauge.scoring.jobs import Job, digest_task
from editgauge.scoring.loop import Outcome, thread_pool
from editgauge.scoring.worst import RowKey, worst_first
from editgauge.suites.model import Suite

MOST_CASES = 1_500
MOST_BYTES = 24_000_000

_BATCH = 32

_Files = Mapping[str, bytes]
"""By kind."""


class Illustrator:
    """Notes where each output is, and afterwards pictures the worst. Pictures are cached."""

    def __init__(self, suite: Suite, cache: Cache) -> None:
        self._suite = suite
        self._cache = cache
        self._tasks = {task.id: task for task in suite.tasks}
        self._scored: dict[RowKey, tuple[Job, str]] = {}

    def watch(self, outcomes: Iterable[Outcome]) -> Iterator[Outcome]:
        """Pass the loop's results on."""
        for outcome in outcomes:
            job = outcome.job
            if outcome.key and outcome.status == "ok" and not job.describes:
                self._scored[job.task.id, job.system, job.seed] = job, outcome.key
            yield outcome

    def gallery(self, run: Run, earlier: Run | None = None) -> Gallery:
        """Return the run's gallery. Systems kept from an earlier run keep its pictures."""
        kept: dict[RowKey, dict[str, bytes]] = defaultdict(dict)
        for key, picture in (earlier.gallery.pictures if earlier else {}).items():
            kept[key.task, key.system, key.seed][key.kind] = picture
        ok = run.scores[run.scores["status"] == "ok"]
        scored = set(zip(ok["task"].tolist(), ok["system"].tolist(), ok["seed"], strict=True))
        # A picture that the earlier run did not keep cannot be made now, so it takes no turn.
        rows = [r for r in worst_first(run) if r in self._scored or r in kept or r not in scored]
        usable = {row: files for row, files in kept.items() if row in scored}
        with thread_pool() as pool:
            pictures = within_budget(self._cases(rows, usable, pool))
        instructions = {t.id: t.instruction for t in self._suite.tasks if t.instruction}
        return Gallery(instructions, pictures)

    def _cases(
        self, rows: list[RowKey], kept: Mapping[RowKey, _Files], pool: ThreadPoolExecutor
    ) -> Iterator[dict[PictureKey, bytes]]:
        """Yield each row's pictures with its task's, a batch at a time so that few are wasted."""
        inputs: dict[str, _Files] = {}
        for start in range(0, len(rows), _BATCH):
            batch = rows[start : start + _BATCH]
            tasks = list({task for task, _, _ in batch} - inputs.keys())
            inputs |= zip(tasks, pool.map(self._of_task, tasks), strict=True)
            for row, files in zip(batch, pool.map(partial(self._of_row, kept), batch), strict=True):
                case = {PictureKey(row[0], "", 0, k): file for k, file in inputs[row[0]].items()}
                yield case | {PictureKey(*row, kind): file for kind, file in files.items()}

    def _of_task(self, name: str) -> _Files:
        scene = Scene(self._suite, self._tasks[name])
        return self._cached(digest_task(self._suite, scene.task), partial(_draw_inputs, scene))

    def _of_row(self, kept: Mapping[RowKey, _Files], row: RowKey) -> _Files:
        if row not in self._scored:
            return kept.get(row, {})
        job, key = self._scored[row]
        files = self._cached(key, partial(_draw_output, job, Scene(self._suite, job.task)))
        # Read again, since holding every output's maps would make memory grow with the suite.
        maps = (self._cache.get_json(key) or {}).get("maps", {})
        return {**files, **{f"map:{column}": b64decode(text) for column, text in maps.items()}}

    def _cached(self, content: str, draw: Callable[[], _Files]) -> _Files:
        key = digest_data("thumbnails", THUMBNAIL_VERSION, content)
        if (texts := self._cache.get_json(key)) is not None:
            return {kind: b64decode(text) for kind, text in texts.items()}
        try:
            files = draw()
        except InputError:
            # The file went away after it was scored. The scores stand, and the page notes the gap.
            return {}
        self._cache.put_json(key, {kind: b64encode(file).decode() for kind, file in files.items()})
        return files


def within_budget(cases: Iterable[Mapping[PictureKey, bytes]]) -> dict[PictureKey, bytes]:
    """Return the pictures of as many whole cases as fit. Equal pictures are stored once."""
    pictures: dict[PictureKey, bytes] = {}
    distinct: set[bytes] = set()
    spent = 0
    for case in islice(cases, MOST_CASES):
        new = set(case.values()) - distinct
        spent += sum(map(len, new))
        if spent > MOST_BYTES:
            break
        distinct |= new
        pictures |= case
    return pictures


def _draw_inputs(scene: Scene) -> _Files:
    task, size = scene.task, fitted(*scene.size)
    files = {
        column: encode_image(getattr(scene, column), size)
        for column in ("source", "truth")
        if task.has(column)
    }
    if task.has("source", "reference"):
        height, width = scene.reference.shape[:2]
        size = fitted(height, width, THUMBNAIL_SIDE * 2 // 3)
        files["reference"] = encode_image(scene.reference, size)
    if task.mask:
        files["mask"] = encode_mask(scene.mask)
    return files


def _draw_output(job: Job, scene: Scene) -> _Files:
    """Show what was scored: the result panel alone, in the frame's shape."""
    if job.file is None:
        output = ANCHORS[job.system].make(scene)
    else:
        output, _ = result_panel(read_image(job.file), scene)
    return {"output": encode_image(output, fitted(*image_size(job.task.frame)))}
