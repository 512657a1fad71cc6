"""Finding the file that a manifest names, though it was written on another kind of computer."""

import os
from collections import defaultdict
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path

from editgauge.core.text import fold

_CLUTTER = (".ds_store", "thumbs.db", "desktop.ini", "__macosx")


def absolute(path: str | os.PathLike[str]) -> Path:
    """Return a path from the root. Links stay, since their targets' names may mean nothing."""
    whole = Path(os.path.expanduser(path)).absolute()  # noqa: PTH111 (pathlib's raises on "~x")
    if ".." not in whole.parts:
        return whole
    return whole.resolve() if whole.name == ".." else whole.parent.resolve() / whole.name


def path_from(folder: Path, file: Path) -> str:
    """Return a file's path as a manifest in `folder` would write it."""
    if file.is_relative_to(folder):
        return file.relative_to(folder).as_posix()
    try:
        return Path(os.path.relpath(file.parent.resolve() / file.name, folder.resolve())).as_posix()
    except ValueError:  # On another Windows drive.
        return file.as_posix()


def is_clutter(path: Path) -> bool:
    """Tell whether a file manager left this behind, unasked."""
    return path.name.lower() in _CLUTTER or path.name.startswith("._")


def visible_entries(folder: Path) -> list[Path]:
    """Return what a folder holds, in order, less hidden files and file managers' own."""
    return sorted(
        entry
        for entry in folder.iterdir()
        if not entry.name.startswith(".") and not is_clutter(entry)
    )


def file_finder(folder: Path) -> Callable[[str], Path]:
    """Return a function from a path as written to the file that it means, below `folder`.

    Backslashes separate folders. A name that does not exist as written matches the one entry that
    differs from it only in letter case or in how accents are composed, as on Windows and macOS.
    With no such entry, the path is returned as written.
    """

    @cache
    def spellings(parent: Path) -> Mapping[str, list[str]]:
        names = defaultdict(list)
        with suppress(OSError, ValueError):
            for entry in parent.iterdir():
                names[fold(entry.name)].append(entry.name)
        return names

    def find(text: str) -> Path:
        written = folder / text.replace("\\", "/")
        if _exists(written):
            return written
        found = Path(written.anchor)
        for part in written.parts[1:]:
            alike = [part] if _exists(found / part) else spellings(found).get(fold(part), [])
            if len(alike) != 1:
                return written
            found /= alike[0]
        return found

    return find


def _exists(path: Path) -> bool:
    return os.path.exists(path)  # noqa: PTH110 (pathlib's raises on a name that is too long)


PathLike = str | os.PathLike[str]
