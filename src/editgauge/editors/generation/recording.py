"""Asking an editor for one output, and writing down what came of it."""

import io
import time
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import PIL.Image

from editgauge.core.digests import digest_bytes
from editgauge.core.errors import InputError
from editgauge.core.version import __version__
from editgauge.editors.base import Edit, EditFunction, Editor, Failure, NoImage, Refusal, Request
from editgauge.images.files import Encoded, encode_png, read_image
from editgauge.suites.generation_records import GenerationRecord, redacted

_SUFFIXES = {"JPEG": "jpg", "MPO": "jpg"}
_LONGEST_REASON = 2000


@dataclass(frozen=True)
class OutputSpec:
    """What is known of an output before the editor answers.

    Attributes:
        task: Its id, which also names the file.
        asked: As in `GenerationRecord`.
    """

    task: str
    editor: Editor
    asked: dict[str, Any]


def attempt(
    edit: EditFunction, request: Request, spec: OutputSpec
) -> tuple[GenerationRecord, bytes | None]:
    """Return the record, and the image's file if there is one. Nothing is stored."""
    start = time.perf_counter()
    try:
        answer = edit(request)
        seconds = time.perf_counter() - start
        image = answer.image if isinstance(answer.image, bytes) else encode_png(answer.image)
        facts = _image_fields(image, spec.task) | _answer_fields(answer)
    except (Refusal, Failure) as error:
        return record_without_image(spec, error, time.perf_counter() - start), None
    return _record(spec, seconds, {"status": "ok", **facts}), image


def record_without_image(
    spec: OutputSpec, cause: Refusal | Failure, seconds: float
) -> GenerationRecord:
    """Return the record of a request that gave no image. It names the model that was asked."""
    final = "empty" if isinstance(cause, NoImage) else "refused"
    settings = spec.asked["settings"]
    facts = {key: str(settings[key]) for key in ("model", "revision") if settings.get(key)}
    facts["status"] = final if isinstance(cause, Refusal) else "failed"
    facts["reason"] = str(cause).encode(errors="replace").decode()
    record = _record(spec, seconds, facts)
    # Cut last, since a part of a key would not be recognised.
    return record.model_copy(update={"reason": str(record.reason)[:_LONGEST_REASON]})


def _record(spec: OutputSpec, seconds: float, facts: dict[str, Any]) -> GenerationRecord:
    seed = spec.asked["seed"] if spec.editor.takes_seed() else None
    record = GenerationRecord(
        task=spec.task,
        asked=spec.asked,
        created=datetime.now(UTC).isoformat(timespec="seconds"),
        seconds=round(seconds, 3),
        editgauge=__version__,
        **{"prompt": spec.asked["prompt"], "seed": seed, **facts},
    )
    return redacted(record, spec.editor.model_dump(mode="json", exclude_none=True))


def _image_fields(content: bytes, task: str) -> dict[str, Any]:
    try:
        height, width = read_image(Encoded(content, "its output")).shape[:2]
    except InputError as error:
        raise Failure(str(error)) from error
    format = str(PIL.Image.open(io.BytesIO(content)).format)
    return {
        "file": f"{task}.{_SUFFIXES.get(format, format.lower())}",
        "sha256": digest_bytes(content),
        "width": width,
        "height": height,
    }


def _answer_fields(answer: Edit) -> dict[str, Any]:
    facts = {
        "model": answer.model,
        "revision": answer.revision,
        "sampler": answer.sampler,
        "settings": dict(answer.settings),
        "pasted_back": answer.pasted_back,
    }
    if answer.prompt:
        facts["prompt"] = answer.prompt
    return facts if answer.seeded else facts | {"seed": None}
