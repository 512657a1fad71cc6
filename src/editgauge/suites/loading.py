"""From a path to a checked suite."""

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import get_args

from editgauge.core.errors import InputError
from editgauge.core.text import list_some
from editgauge.suites.content import Memo, check_content
from editgauge.suites.manifest import MANIFEST_STEM, read_manifest, table_named
from editgauge.suites.model import Pairs, Suite
from editgauge.suites.paths import absolute, visible_entries
from editgauge.suites.tryon_layouts import is_pair_list, read_tryon_layout

Layout = Callable[[Path, Pairs | None], tuple[Suite, list[str]] | None]
"""Reads a folder as a suite and its faults, or returns None if it is not laid out that way."""


def _manifest(path: Path, pairs: Pairs | None) -> tuple[Suite, list[str]]:
    if pairs:
        raise InputError(
            f"{path}: is a manifest, which has its own pairs, so --pairs does not apply. Leave "
            "the option out, or give a data set's test_pairs.txt."
        )
    return read_manifest(path)


def _manifest_in_folder(folder: Path, pairs: Pairs | None) -> tuple[Suite, list[str]] | None:
    manifest = table_named(folder, MANIFEST_STEM)
    return _manifest(manifest, pairs) if manifest else None


LAYOUTS: dict[str, Layout] = {"manifest": _manifest_in_folder, "tryon": read_tryon_layout}
"""The ways in which a folder can hold a suite, tried in order. Data set layouts go here."""


def load_suite(
    path: str | os.PathLike[str], *, pairs: Pairs | None = None, memo: Memo | None = None
) -> Suite:
    """Read a suite and check every file that it names. No model is loaded.

    Args:
        path: A manifest (CSV, TSV, JSON or JSON Lines), a folder holding one named `tasks.*`, or
            a VITON-HD or DressCode folder or list of pairs.
        pairs: Which of such a data set's pairs to take. By default, those that it lists.
        memo: Remembers what each image and mask holds, by content, so that it is decoded once.

    Raises:
        InputError: With every fault that was found, in the order of the rows.
    """
    suite, faults = inspect_suite(path, pairs=pairs, memo=memo)
    if faults:
        raise InputError(*faults)
    return suite


def inspect_suite(
    path: str | os.PathLike[str], *, pairs: Pairs | None = None, memo: Memo | None = None
) -> tuple[Suite, list[str]]:
    """Read a suite as `load_suite` does, but return its faults instead of raising them.

    Returns:
        The suite, faulty tasks included, and the faults in the order of the rows. A task's faults
        start with its `place`, a colon and a space.

    Raises:
        InputError: If the path holds nothing that can be read as a suite.
    """
    if pairs not in (None, *get_args(Pairs)):
        raise InputError(f"--pairs: got '{pairs}', but it must be paired or unpaired.")
    try:
        suite, faults = _read(absolute(path), pairs)
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}. Check the path.") from error
    suite, content_faults = check_content(suite, memo=memo)
    return suite, sorted(faults + content_faults, key=_row_order)


def _read(path: Path, pairs: Pairs | None) -> tuple[Suite, list[str]]:
    wanted = (
        f"Give a manifest, a folder that holds {MANIFEST_STEM}.csv, .tsv, .json or .jsonl, or a "
        "VITON-HD or DressCode folder with its test_pairs*.txt."
    )
    if not path.exists():
        raise InputError(f"{path}: does not exist. {wanted}")
    if not path.is_dir():
        return (is_pair_list(path) and read_tryon_layout(path, pairs)) or _manifest(path, pairs)
    for layout in LAYOUTS.values():
        if found := layout(path, pairs):
            return found
    names = list_some((entry.name for entry in visible_entries(path)), limit=5)
    raise InputError(f"{path}: holds no manifest ({names or 'it is empty'}). {wanted}")


def _row_order(fault: str) -> tuple[int, int]:
    """Sort by the line and item in a fault's place. Faults of a whole file come first."""
    place = re.match(r"[^:]*:(\d+)(?: \(item (\d+)\))?:", fault)
    return (int(place[1]), int(place[2] or 0)) if place else (0, 0)
