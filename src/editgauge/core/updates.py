"""Replacing several files of a folder as one: a reader gets all the old ones, or all the new.

The new files are written into a hidden folder, whose renaming commits them. They then move into
place. If the process dies on the way, readers still find the rest in the hidden folder, and the
next writer finishes the move. An empty file there stands for one that is to be deleted.
"""

import os
import shutil
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from editgauge.core.atomic import explaining_failure, partial_in
from editgauge.core.errors import InputError

_COMMITTED = ".editgauge-update"


def write_together(folder: Path, files: Mapping[str, str | bytes]) -> None:
    """Write all of `files` or none, deleting those that are empty. One writer at a time.

    Raises:
        InputError: A folder has one of the names.
        ResourceError: The folder cannot be written.
    """
    if blocked := [folder / name for name in files if (folder / name).is_dir()]:
        raise InputError(f"{blocked[0]}: is a folder, where a file must go. Move it away.")
    staged = partial_in(folder)
    try:
        with explaining_failure(folder):
            staged.mkdir(parents=True)
            for name, content in files.items():
                with (staged / name).open("wb") as file:
                    file.write(content.encode() if isinstance(content, str) else content)
                    file.flush()
                    os.fsync(file.fileno())
            finish_update(folder)
            staged.rename(folder / _COMMITTED)
            finish_update(folder)
    finally:
        shutil.rmtree(staged, ignore_errors=True)


def finish_update(folder: Path) -> None:
    """Move committed files into place, if there are any."""
    committed = folder / _COMMITTED
    if committed.is_symlink() or not committed.is_dir():
        return
    for file in sorted(committed.iterdir()):
        if file.stat().st_size:
            file.replace(folder / file.name)
        else:
            (folder / file.name).unlink(missing_ok=True)
            file.unlink()
    committed.rmdir()


def read_together(folder: Path, names: Sequence[str]) -> dict[str, bytes]:
    """Return those of the files that exist, all from one update. Every update writes the first."""
    while True:
        before = _identity(folder, names[0])
        files = {name: _read(folder, name) for name in names}
        if _identity(folder, names[0]) == before:
            return {name: content for name, content in files.items() if content is not None}


def _read(folder: Path, name: str) -> bytes | None:
    with suppress(FileNotFoundError, NotADirectoryError):
        return (folder / _COMMITTED / name).read_bytes() or None
    with suppress(FileNotFoundError, NotADirectoryError):
        return (folder / name).read_bytes()
    return None


def _identity(folder: Path, name: str) -> tuple[int, int] | None:
    """Tell one writing of a file from another. Moving it into place changes nothing."""
    for path in (folder / _COMMITTED / name, folder / name):
        with suppress(OSError):
            state = path.stat()
            return state.st_ino, state.st_mtime_ns
    return None
