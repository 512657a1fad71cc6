"""Asking a vision-language model whether an image carries a watermark."""

import io
import re
from base64 import b64encode
from collections.abc import Generator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import PIL.Image

from editgauge.audit.checks import Findings
from editgauge.core.cache import Cache
from editgauge.core.digests import digest_data
from editgauge.core.images import read_image
from editgauge.study.chat import ChatClient, Unanswered
from editgauge.suites.model import Task

WATERMARK = "watermark"

_COLUMNS = ("source", "reference", "truth")
_SIDE = 1024
_CONCURRENCY = 4
_QUESTION = (
    "Was a watermark, such as a logo, a credit or a web address, laid over this image after it "
    "was made? Lettering that is part of the scene or printed on a garment is no watermark. "
    'Reply with JSON only: {"reason": "...", "answer": "..."}. The answer is "yes" or "no".'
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
            marked = _read_reply(client.ask(_message(images[digest])))
        except Unanswered as cause:
            return digest, str(cause)
        cache.put_json(key, marked)
        return digest, marked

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


def _message(path: Path) -> list[object]:
    picture, jpeg = PIL.Image.fromarray(read_image(path)), io.BytesIO()
    picture.thumbnail((_SIDE, _SIDE))
    picture.save(jpeg, "JPEG", quality=90)
    url = f"data:image/jpeg;base64,{b64encode(jpeg.getvalue()).decode()}"
    return [{"type": "image_url", "image_url": {"url": url}}, {"type": "text", "text": _QUESTION}]


def _read_reply(reply: str) -> bool:
    """Prose is never searched for a likely word: that would turn a refusal into a verdict."""
    reply = reply.lower()
    answers = set(re.findall(r'"answer"\s*:\s*"(\w+)"', reply)) or {reply.strip().strip('."*`')}
    if answers not in ({"yes"}, {"no"}):
        raise Unanswered("its reply is neither yes nor no")
    return answers == {"yes"}
