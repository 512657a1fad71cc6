"""Running one editor over the outputs that its folder lacks."""

import hashlib
import io
import logging
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import closing
from datetime import UTC, datetime
from functools import partial
from itertools import islice
from typing import Any

import PIL.Image

from editgauge.core.errors import InputError
from editgauge.core.images import decode_image, encode_png
from editgauge.core.records import GenerationRecord
from editgauge.core.version import __version__
from editgauge.editors.base import Context, Edit, EditFunction, Failure, NoImage, Refusal
from editgauge.generation.calls import Calls
from editgauge.generation.folders import Slot, store
from editgauge.generation.requests import make_request
from editgauge.generation.systems import Entry
from editgauge.suites.model import Suite

log = logging.getLogger(__name__)

MOST_FAILURES_IN_A_ROW = 10
"""After these, the system is taken to be broken, and its other outputs are left for later."""

_SUFFIXES = {"JPEG": "jpg", "MPO": "jpg"}
_LONGEST_REASON = 2000


def fill_slots(
    entry: Entry, suite: Suite, slots: Sequence[Slot], calls: Calls, *, device: str
) -> Generator[GenerationRecord]:
    """Make and store each output, and yield its record.

    Raises:
        EditgaugeError: The run must stop. Requests under way are finished and stored first.
    """
    failures = 0

    def worth_trying() -> Iterator[Slot]:
        for slot in slots:
            if failures < MOST_FAILURES_IN_A_ROW:
                yield slot

    with entry.editor.start(Context(entry.folder, device, calls.count, calls.wait)) as edit:
        fill, threads = partial(fill_slot, edit, entry, suite), entry.editor.threads()
        if threads > 1 or entry.editor.hosted:
            records = _in_threads(fill, worth_trying(), threads, calls)
        else:
            records = (fill(slot) for slot in worth_trying())
        with closing(records):
            for record in records:
                failures = failures + 1 if record.status == "failed" else 0
                yield record


def _in_threads(
    fill: Callable[[Slot], GenerationRecord], slots: Iterator[Slot], threads: int, calls: Calls
) -> Generator[GenerationRecord]:
    """Keep `threads` requests under way. Ctrl-C lets them finish, since they are paid for."""
    running: set[Future[GenerationRecord]] = set()
    with ThreadPoolExecutor(threads) as pool:
        try:
            while True:
                running |= {pool.submit(fill, s) for s in islice(slots, threads - len(running))}
                if not running:
                    return
                done, running = wait(running, return_when=FIRST_COMPLETED)
                yield from (future.result() for future in done)
        except BaseException:
            calls.stopping.set()
            if not all(future.done() for future in running):
                log.info("Stopping. The requests under way are finished and stored first.")
            raise


def fill_slot(edit: EditFunction, entry: Entry, suite: Suite, slot: Slot) -> GenerationRecord:
    request = make_request(entry, suite, slot.task, slot.seed)
    facts: dict[str, Any] = {"prompt": request.prompt, "seed": slot.seed}
    image, start = None, time.perf_counter()
    try:
        answer = edit(request)
        seconds = time.perf_counter() - start
        image = answer.image if isinstance(answer.image, bytes) else encode_png(answer.image)
        facts |= _of_image(image, slot.task.id) | _of_answer(answer, facts) | {"status": "ok"}
    except (Refusal, Failure) as error:
        seconds, image = time.perf_counter() - start, None
        final = "empty" if isinstance(error, NoImage) else "refused"
        facts["status"] = final if isinstance(error, Refusal) else "failed"
        facts["reason"] = str(error)[-_LONGEST_REASON:].encode(errors="replace").decode()
    record = GenerationRecord(
        task=slot.task.id,
        asked=slot.asked,
        created=datetime.now(UTC).isoformat(timespec="seconds"),
        seconds=round(seconds, 3),
        editgauge=__version__,
        **facts,
    )
    store(slot, record, image)
    return record


def _of_image(content: bytes, task: str) -> dict[str, Any]:
    try:
        height, width = decode_image(content, "its output").shape[:2]
    except InputError as error:
        raise Failure(str(error)) from error
    format = str(PIL.Image.open(io.BytesIO(content)).format)
    return {
        "file": f"{task}.{_SUFFIXES.get(format, format.lower())}",
        "sha256": hashlib.sha256(content).hexdigest(),
        "width": width,
        "height": height,
    }


def _of_answer(answer: Edit, asked: dict[str, Any]) -> dict[str, Any]:
    return {
        "prompt": answer.prompt or asked["prompt"],
        "seed": asked["seed"] if answer.seeded else None,
        "model": answer.model,
        "revision": answer.revision,
        "sampler": answer.sampler,
        "settings": dict(answer.settings),
        "pasted_back": answer.pasted_back,
    }
