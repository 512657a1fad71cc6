"""What a bundle holds, and under which names."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from editgauge.core.record import Frozen
from editgauge.runs.gallery import Gallery
from editgauge.runs.model import Run
from editgauge.suites.model import System
from editgauge.suites.outputs import SYSTEM_FILE

BUNDLE_FORMAT = 1
INDEX_FILE = "bundle.json"
RUN_FOLDER = "run"
SUITE_FOLDER = "suite"


class Index(Frozen):
    """The content of `bundle.json`.

    Attributes:
        editgauge: The version that wrote the bundle. The run records those that scored it.
        inputs: The suite's images are included.
        outputs: The systems' images are included.
        systems: Each system's folder in the bundle.
        studies: Each study's folder.
    """

    format_version: int = BUNDLE_FORMAT
    created: str
    editgauge: str
    inputs: bool
    outputs: bool
    systems: dict[str, str]
    studies: tuple[str, ...]


def folder_names(names: Sequence[str], below: str) -> list[str]:
    """Give each name a folder that any file system can hold, and that no other has."""
    plain = (re.sub(r"[^\w.-]+", "_", name, flags=re.ASCII).strip(".")[:80] for name in names)
    return [f"{below}/{number:02}-{name}" for number, name in enumerate(plain, start=1)]


def system_files(system: System, *, images: bool) -> Iterator[tuple[str, Path]]:
    """Yield a system's settings, its generation records and, if asked, its images, with names."""
    if (system.path / SYSTEM_FILE).is_file():
        yield SYSTEM_FILE, system.path / SYSTEM_FILE
    for pattern in ("records/*.json", "seed*/records/*.json"):
        yield from ((f.relative_to(system.path).as_posix(), f) for f in system.path.glob(pattern))
    for (task, seed), file in system.files.items() if images else ():
        yield f"{'' if system.seeds == (0,) else f'seed-{seed}/'}{task}{file.suffix}", file


def portable(run: Run, folders: Mapping[str, str], *, pictures: bool) -> Run:
    """Return the run with the bundle's paths in place of this machine's."""
    info = run.info
    suite_path = Path(info.suite.path)
    moves = {s.path: f"../{folders[s.name]}" for s in info.systems if s.path}
    moves[str(suite_path if suite_path.is_dir() else suite_path.parent)] = f"../{SUITE_FOLDER}"
    paths = re.compile("|".join(map(re.escape, sorted(moves, key=len, reverse=True))))

    def moved(text: str) -> str:
        return paths.sub(lambda found: moves[found[0]], text)

    changes = {
        "suite": info.suite.model_copy(update={"path": f"../{SUITE_FOLDER}"}),
        "systems": tuple(
            s.model_copy(update={"path": s.path and f"../{folders[s.name]}"}) for s in info.systems
        ),
        "warnings": tuple(map(moved, info.warnings)),
    }
    return replace(
        run,
        info=info.model_copy(update=changes),
        notes=run.notes.assign(text=run.notes["text"].map(moved)),
        gallery=run.gallery if pictures else Gallery(),
    )
