"""What a study can show: its tasks, and each picture under the digest of its bytes."""

from pathlib import Path
from typing import Annotated

from pydantic import Field, StringConstraints

from editgauge.core.atomic import write_atomically
from editgauge.core.digests import digest_bytes
from editgauge.core.errors import InputError
from editgauge.core.record import Record, parse_stored
from editgauge.core.text import read_text

MATERIALS_FILE = "materials.json"
MATERIALS_FORMAT = 1
PICTURES_FOLDER = "pictures"

INTACT, WRECKED = "check:intact", "check:wrecked"
"""The two pictures of an attention check, which stand where systems' names do."""
CARD = "check:card"
"""Likewise, a card that says what to answer. No picture is sure to pass every rubric."""
NO_FILE = "none"
"""Stands for the digest of an output that is missing."""

Digest = Annotated[str, StringConstraints(pattern="^[0-9a-f]{64}$")]


class TaskMaterials(Record):
    """One task's words and pictures.

    Attributes:
        inputs: By role: `source`, `reference` or `mask`.
        outputs: By system. A task that can serve as a check also has `INTACT` and `WRECKED`.
        files: By system, the SHA-256 of the file that was blinded, or `NO_FILE`. Empty in a study
            that version 0.1 made.
        known_good: `INTACT` is the task's truth.
    """

    instruction: str | None
    slices: dict[str, str]
    inputs: dict[str, Digest]
    outputs: dict[str, Digest]
    files: dict[str, str] = Field(default_factory=dict)
    known_good: bool = False


class Materials(Record):
    """The content of `materials.json`.

    Attributes:
        seed: Decides the assignment.
        checks: Tasks that only serve as attention checks, in a study that version 0.1 made.
        queue: In a review, the tasks and systems that its one rater gets, in order.
    """

    format_version: int = MATERIALS_FORMAT
    suite: str
    seed: int
    systems: tuple[str, ...]
    axes: tuple[str, ...]
    tasks: dict[str, TaskMaterials]
    checks: dict[str, TaskMaterials] = Field(default_factory=dict)
    queue: tuple[tuple[str, str], ...] = ()

    def task(self, name: str) -> TaskMaterials:
        """Return a task of the suite, or one that only serves as a check."""
        return self.tasks.get(name) or self.checks[name]

    @property
    def pictures(self) -> set[str]:
        """The digest of every picture."""
        every = (*self.tasks.values(), *self.checks.values())
        return {
            digest for task in every for digest in (*task.inputs.values(), *task.outputs.values())
        }

    @property
    def sources(self) -> dict[str, str]:
        """For each task, a name that tasks with one source share."""
        return {
            name: task.inputs.get("source") or task.inputs.get("reference") or name
            for name, task in self.tasks.items()
        }

    @property
    def roles(self) -> set[str]:
        """What at least one task can show beside its outputs."""
        roles = {role for task in self.tasks.values() for role in task.inputs}
        worded = any(task.instruction for task in self.tasks.values())
        return roles | {"instruction"} if worded else roles


def read_materials(folder: Path) -> Materials:
    """Return the materials of the study in `folder`."""
    path = folder / MATERIALS_FILE
    if not path.is_file():
        raise InputError(
            f"{folder}: is not a study: it has no {MATERIALS_FILE}. Make one with "
            "`editgauge study new`."
        )
    fix = "Restore it from a copy."
    return parse_stored(Materials, read_text(path)[0], path, newest=MATERIALS_FORMAT, fix=fix)


def save_picture(folder: Path, picture: bytes) -> str:
    """Store a picture in the study, and return its digest."""
    digest = digest_bytes(picture)
    write_atomically(picture_path(folder, digest), picture)
    return digest


def load_picture(folder: Path, digest: str) -> bytes:
    """Return a stored picture, unless it has changed since."""
    path, fix = picture_path(folder, digest), "Restore it from a copy, or make a new study."
    try:
        picture = path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}. {fix}") from error
    if digest_bytes(picture) != digest:
        raise InputError(f"{path}: has changed since the study was made. {fix}")
    return picture


def picture_path(folder: Path, digest: str) -> Path:
    """Return where the study in `folder` keeps a picture."""
    return folder / PICTURES_FOLDER / f"{digest}.jpg"
