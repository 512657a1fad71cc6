"""A manifest's rows as tasks. The files that they name are looked at in `content`."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

from editgauge.core.errors import InputError, suggest
from editgauge.core.tables import Row, read_table
from editgauge.core.text import fold, list_some
from editgauge.suites.columns import KNOWN_HEADERS, Columns, assign_columns
from editgauge.suites.model import FILE_COLUMNS, Suite, Task
from editgauge.suites.paths import file_finder
from editgauge.suites.settings import SETTINGS_FILE, Settings, label_key, read_settings

MANIFEST_STEM = "tasks"
MAX_ID_BYTES = 240  # File systems allow 255, and the suffix needs some.

_NOT_IN_FILE_NAMES = re.compile(r"[/\\\x00-\x1f]")


def read_manifest(path: Path) -> tuple[Suite, list[str]]:
    """Read a manifest and the `suite.toml` beside it.

    Returns:
        The suite and its faults. Faulty tasks stay in it, so that their files get checked too.

    Raises:
        InputError: The manifest or the settings cannot be read at all.
    """
    settings, warnings = read_settings(path.parent)
    table = read_table(path, expected=KNOWN_HEADERS | set(settings.columns.values()))
    if not table.rows:
        empty = f"{path.name}: has no tasks. Give it a header, then one row per task."
        raise InputError(*table.faults or [empty])
    columns = assign_columns(path.name, table, settings.columns)

    spellings = {axis: _spellings(row.cells[axis] for row in table.rows) for axis in columns.axes}
    axes = columns.axes
    if "label" in columns.fields and any(row.cells[columns.fields["label"]] for row in table.rows):
        axes = ("label", *axes)
    find = file_finder(path.parent)
    tasks = [_task(row, columns, spellings, find, labelled="label" in axes) for row in table.rows]

    faults = [*columns.faults, *table.faults, *_settings_faults(settings, axes)]
    if "id" in columns.fields:
        faults += _id_faults(tasks)
    if not columns.faults:
        faults += [
            f"{task.place}: names no image. Give a source, or a reference to compare outputs with."
            for task in tasks
            if not (task.source or task.truth)
        ]
    suite = Suite(
        name=settings.name or (path.parent.name if fold(path.stem) == MANIFEST_STEM else path.stem),
        path=path,
        tasks=tuple(sorted(tasks, key=lambda task: task.id)),
        axes=axes,
        protocol=_protocol(settings, find),
        families=settings.families,
        balance=tuple(dict.fromkeys(settings.balance)),
        invert_masks=settings.mask.edit == "black",
        mask_labels=settings.mask.labels,
        stretch_masks=settings.mask.stretch,
        warnings=(*warnings, *table.warnings, *columns.warnings, *_gap_warnings(tasks)),
    )
    return suite, faults


def _task(
    row: Row,
    columns: Columns,
    spellings: Mapping[str, Mapping[str, str]],
    find: Callable[[str], Path],
    *,
    labelled: bool,
) -> Task:
    cells = {name: row.cells[header] for name, header in columns.fields.items()}
    files = {name: find(cells[name]) for name in FILE_COLUMNS if cells.get(name)}
    label = label_key(cells.get("label", ""))
    tags = {axis: spellings[axis][fold(row.cells[axis])] for axis in columns.axes}
    return Task(
        id=cells.get("id", ""),
        place=row.place,
        source=files.get("source"),
        mask=files.get("mask"),
        reference=files.get("reference"),
        truth=files.get("truth") or (None if "source" in files else files.get("reference")),
        instruction=cells.get("instruction") or None,
        label=label or None,
        occluders=files.get("occluders"),
        keypoints=files.get("keypoints"),
        parse=files.get("parse"),
        sheer=fold(tags.get("sheer", "")) in ("yes", "true", "1", "x", "sheer"),
        tags={"label": label, **tags} if labelled else tags,
    )


def _spellings(values: Iterable[str]) -> dict[str, str]:
    """Choose each slice's name: its commonest spelling, and on a tie the one in lower case."""
    variants: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for value in values:
        variants[fold(value)][" ".join(value.split())] += 1
    return {
        key: max((count, spelling) for spelling, count in counts.items())[1]
        for key, counts in variants.items()
    }


def _id_faults(tasks: Sequence[Task]) -> list[str]:
    faults = []
    # Ids name output files, and many file systems ignore case.
    first: dict[str, Task] = {}
    for task in tasks:
        earlier = first.setdefault(fold(task.id), task)
        if not task.id:
            faults.append(f"{task.place}: id is empty. Give each task an id of its own.")
        elif (
            _NOT_IN_FILE_NAMES.search(task.id)
            or task.id.startswith(".")
            or len(task.id.encode()) > MAX_ID_BYTES
        ):
            faults.append(
                f"{task.place}: id {task.id[:60]!r} cannot name an output file. Use one without "
                f"slashes, line breaks or a leading dot, of at most {MAX_ID_BYTES} bytes."
            )
        elif earlier is not task:
            spelling = "" if earlier.id == task.id else f" as '{earlier.id}'"
            faults.append(
                f"{task.place}: duplicate id '{task.id}', first used at {earlier.place}{spelling}. "
                "Give each task an id of its own."
            )
    return faults


def _settings_faults(settings: Settings, axes: Sequence[str]) -> list[str]:
    return [
        f"{SETTINGS_FILE}: balance names '{axis}', which is not a slice axis. {suggest(axis, axes)}"
        for axis in settings.balance
        if axis not in (*axes, "mask_size")
    ]


def _protocol(settings: Settings, find: Callable[[str], Path]) -> str | None:
    """Return the protocol's name, or its file's path made independent of the working folder."""
    if settings.protocol and settings.protocol.lower().endswith((".toml", ".json")):
        return str(find(settings.protocol))
    return settings.protocol and settings.protocol.lower()


def _gap_warnings(tasks: Sequence[Task]) -> list[str]:
    """Point out empty cells that change how a task is scored, where other tasks fill them."""
    consequences = {
        "source": "outputs are compared with the truth or reference alone",
        "mask": "scores that need a region will be empty",
    }
    warnings = []
    for column, consequence in consequences.items():
        gaps = [task.place for task in tasks if getattr(task, column) is None]
        if 0 < len(gaps) < len(tasks):
            warnings.append(f"{list_some(gaps)}: no {column}, so {consequence}.")
    return warnings
