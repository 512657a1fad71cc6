"""From a path to a checked suite."""

import os
import re
from collections.abc import Callable
from pathlib import Path

from editgauge.core.errors import InputError
from editgauge.core.tables import TABLE_SUFFIXES
from editgauge.core.text import fold, list_some
from editgauge.suites.content import Memo, check_content
from editgauge.suites.manifest import MANIFEST_STEM, read_manifest
from editgauge.suites.model import Suite
from editgauge.suites.paths import absolute, visible_entries

Layout = Callable[[Path], tuple[Suite, list[str]] | None]
"""Reads a folder as a suite and its faults, or returns None if it is not laid out that way."""


def _manifest_in_folder(folder: Path) -> tuple[Suite, list[str]] | None:
    manifests = [
        entry
        for entry in visible_entries(folder)
        if fold(entry.stem) == MANIFEST_STEM and entry.suffix.lower() in TABLE_SUFFIXES
    ]
    if len(manifests) > 1:
        names = " and ".join(manifest.name for manifest in manifests)
        raise InputError(f"{folder}: holds {names}. Give the path of the one to use.")
    return read_manifest(manifests[0]) if manifests else None


LAYOUTS: dict[str, Layout] = {"manifest": _manifest_in_folder}
"""The ways in which a folder can hold a suite, tried in order. Data set layouts go here."""


def load_suite(path: str | os.PathLike[str], *, memo: Memo | None = None) -> Suite:
    """Read a suite and check every file that it names. No model is loaded.

    Args:
        path: A manifest (CSV, TSV, JSON or JSON Lines), or a folder holding one named `tasks.*`.
        memo: Remembers what each mask holds, by content, so that it is decoded only once.

    Raises:
        InputError: With every fault that was found, in the order of the rows.
    """
    try:
        suite, faults = _read(absolute(path))
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}. Check the path.") from error
    suite, content_faults = check_content(suite, memo=memo)
    if faults or content_faults:
        raise InputError(*sorted(faults + content_faults, key=_row_order))
    return suite


def _read(path: Path) -> tuple[Suite, list[str]]:
    wanted = f"Give a manifest, or a folder that holds {MANIFEST_STEM}.csv, .tsv, .json or .jsonl."
    if not path.exists():
        raise InputError(f"{path}: does not exist. {wanted}")
    if not path.is_dir():
        return read_manifest(path)
    for layout in LAYOUTS.values():
        if found := layout(path):
            return found
    names = list_some((entry.name for entry in visible_entries(path)), limit=5)
    raise InputError(f"{path}: holds no manifest ({names or 'it is empty'}). {wanted}")


def _row_order(fault: str) -> tuple[int, int]:
    """Sort by the line and item in a fault's place. Faults of a whole file come first."""
    place = re.match(r"[^:]*:(\d+)(?: \(item (\d+)\))?:", fault)
    return (int(place[1]), int(place[2] or 0)) if place else (0, 0)
