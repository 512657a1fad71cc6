"""The record of how one output was made, which lies beside it as `records/<id>.json`."""

from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from editgauge.core.record import Frozen, parse_stored

RECORD_FORMAT = 1
RECORDS_FOLDER = "records"


class GenerationRecord(Frozen):
    """One request and what came of it.

    Attributes:
        status: `refused`, and `empty` for a reply without an image, are final. `failed` is tried
            again by the next run.
        reason: Why there is no image.
        asked: All that shapes the output: the editor, its version and settings, the track, the
            prompt, the seed and the digests of the inputs that the editor was given.
        prompt: The text that was sent or, if no image came back, the track's prompt.
        seed: None if the editor takes none.
        model: The checkpoint, or the model that the provider says answered.
        settings: What was really used, with defaults filled in.
        file: The output's name, in the folder above the record's.
        width: With `height`, the size in which the editor returned it.
        pasted_back: The source was copied over it outside the mask; None if that is not known.
        created: When it was finished, in UTC.
        seconds: How long the editor took, waits included.
    """

    format_version: int = RECORD_FORMAT
    task: str
    status: Literal["ok", "refused", "empty", "failed"]
    reason: str | None = None
    asked: dict[str, Any]
    prompt: str
    seed: int | None
    model: str | None = None
    revision: str | None = None
    sampler: str | None = None
    settings: dict[str, Any] = Field(default_factory=dict)
    file: str | None = None
    sha256: str | None = None
    width: int | None = None
    height: int | None = None
    pasted_back: bool | None = None
    created: str
    seconds: float
    editgauge: str


def record_path(folder: Path, task: str) -> Path:
    """Return where the record of a task's output in `folder` belongs."""
    return folder / RECORDS_FOLDER / f"{task}.json"


def read_record(path: Path) -> GenerationRecord | None:
    """Return the record at `path`, or None if there is none."""
    if not path.is_file():
        return None
    fix = "Restore it, or delete it and its output to have that made again."
    return parse_stored(GenerationRecord, path.read_bytes(), path, newest=RECORD_FORMAT, fix=fix)
