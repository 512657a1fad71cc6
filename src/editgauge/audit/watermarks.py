"""Asking a vision-language model whether an image carries a watermark."""

import io
from collections.abc import Generator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import PIL.Image

from editgauge.audit.checks import Findings
from editgauge.cache.store import Cache
from editgauge.clients.chat import ChatClient, Unanswered
from editgauge.clients.messages import REPLY_FORM, Part, picture_part, stated_answer, text_part
from editgauge.core.digests import digest_data
from editgauge.images.files import read_image
from editgauge.suites.model import Task

WATERMARK = "watermark"

_COLUMNS = ("source", "reference", "truth")
_SIDE = 1024
_CONCURRENCY = 4
_QUESTION = (
    "Was a watermark, such as a logo, a credit or a web address, laid over this image after it "
    "was made? Lettering that is part of the scene or printed on a garment is no watermark. "
    f'{REPLY_FORM} The answer is "yes" or "no".'
)


def images_to_judge(tasks: Sequence[Task]) -> dict[str, Path]:
    """Return each distinct image, by digest."""
    return {t.digests[c]: getattr(t, c) for t in tasks for c in _COLUMNS if t.has(c)}


def ask_about(
    images: Mapping[str, Path], client: ChatClient, model: str, cache: Cache
) -> Generator[tuple[str, bool | str]]:
    """Yield each digest with whether its image is marked, or else why there is no answer."""

    def ask(digest: str) -> tuple[str, bool | str]:
        key = digest_data(_QUESTION, _SIDE, model, digest)
        if isinstance(known := cache.get_json(key), bool):
            return digest, known
        try:
            answer = stated_answer(client.ask(_message(images[digest])).text, ("yes", "no"))
        except Unanswered as cause:
            return digest, str(cause)
        if answer is None:
            return digest, "its reply is neither yes nor no"
        cache.put_json(key, answer == "yes")
        return digest, answer == "yes"

    pool = ThreadPoolExecutor(_CONCURRENCY)
    try:
        yield from pool.map(ask, images)
    finally:
        pool.shutdown(cancel_futures=True)


def note_watermarks(
    task: Task, answers: Mapping[str, bool | str], model: str, findings: Findings
) -> None:
    """Record what the judge said of a task's images. An unanswered one is never a pass."""
    said = {column: answers[task.digests[column]] for column in _COLUMNS if task.has(column)}
    if marked := [column for column, answer in said.items() if answer is True]:
        findings.failed[WATERMARK] = f"on the {' and '.join(marked)} (model-labelled by {model})"
    elif causes := [answer for answer in said.values() if isinstance(answer, str)]:
        findings.skip([WATERMARK], f"the judge gave no answer: {causes[0]}")


def _message(path: Path) -> list[Part]:
    picture, jpeg = PIL.Image.fromarray(read_image(path)), io.BytesIO()
    picture.thumbnail((_SIDE, _SIDE))
    picture.save(jpeg, "JPEG", quality=90)
    return [picture_part(jpeg.getvalue()), text_part(_QUESTION)]
