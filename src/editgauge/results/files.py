"""The files of a run folder: writing them, and reading them back exactly."""

import csv
import io
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import get_args

import numpy as np
import pandas as pd
import safetensors.numpy

from editgauge.core.errors import InputError
from editgauge.core.record import parse_stored
from editgauge.core.types import Floats
from editgauge.core.updates import read_together, write_together
from editgauge.results.gallery import Gallery, pack_gallery, unpack_gallery
from editgauge.results.metric_check import METRIC_CHECK_FORMAT, MetricCheck
from editgauge.results.model import (
    NOTE_COLUMNS,
    ROW_KEYS,
    RUN_FORMAT,
    SET_SCORE_COLUMNS,
    Run,
    RunInfo,
    Status,
)
from editgauge.results.review.records import REVIEW_FORMAT, Review
from editgauge.suites.tables.writing import to_csv, unescape_formula

REPORT_PAGE = "report.html"
SUMMARY_FILE = "summary.json"
REVIEW_FILE = "review.json"
RUN_FILES = (
    "run.json",
    "scores.csv",
    "slices.csv",
    "notes.csv",
    "set_scores.csv",
    "looks.safetensors",
    "gallery.zip",
    "study.json",
    REVIEW_FILE,
)
FOLDER_FILES = (*RUN_FILES, SUMMARY_FILE, REPORT_PAGE)
"""Those, and the reports that are made from them."""

_SET_SCORE_NUMBERS = {"n": int, "value": float, "floor": float}
_FIX = "Restore it, or write the run again with `editgauge score --overwrite`."

_Files = Mapping[str, bytes]


def write_run(run: Run, folder: Path, reports: Mapping[str, str] | None = None) -> None:
    """Write a run's files, and `reports` by name. If that fails, an earlier run stays whole.

    Raises:
        ResourceError: The folder cannot be written.
    """
    write_together(folder, {**run_files(run), **(reports or {})})


def run_files(run: Run) -> dict[str, bytes]:
    """Return the content of each of a run's files. It is empty for one that the run lacks."""
    tasks = run.slices.index
    # By position, since an axis may itself be named "task" or "group".
    slices = pd.concat(
        [tasks.to_series(name="task"), run.groups.reindex(tasks).rename("group"), run.slices],
        axis="columns",
    )
    files: dict[str, str | bytes] = {
        "scores.csv": to_csv(run.scores[_score_header(run.info)]),
        "slices.csv": to_csv(slices),
        "notes.csv": to_csv(run.notes.reindex(columns=NOTE_COLUMNS)),
        "set_scores.csv": to_csv(run.set_scores.reindex(columns=SET_SCORE_COLUMNS)),
        "looks.safetensors": safetensors.numpy.save(dict(run.looks)),
        "gallery.zip": pack_gallery(run.gallery),
        "study.json": run.metric_check.model_dump_json() if run.metric_check else "",
        REVIEW_FILE: run.review.model_dump_json() if run.review else "",
        "run.json": run.info.model_dump_json(indent=2) + "\n",
    }
    return {name: file.encode() if isinstance(file, str) else file for name, file in files.items()}


def holds_run(folder: Path) -> bool:
    """Tell whether the files in `folder` are a run's, even a damaged one's, and not a user's."""
    files = _read_files(folder, RUN_FILES[:2])
    header = ",".join([*ROW_KEYS, "status"]).encode()
    described = b'"protocol_digest"' in files.get("run.json", b"")
    return described or files.get("scores.csv", b"").startswith(header)


def as_run(run: Run | str | os.PathLike[str]) -> Run:
    """Return a run that is given as itself or as its folder."""
    return run if isinstance(run, Run) else load_run(run)


def load_run(path: str | os.PathLike[str]) -> Run:
    """Read the run in the folder `path`.

    Returns:
        The run, with its scores, slices and notes as pandas tables.

    Raises:
        InputError: A file is missing or damaged, or a newer editgauge wrote the run.

    Example:
        >>> editgauge.load_run("runs/today").leaderboard()
    """
    folder = Path(path)
    files = _read_files(folder, RUN_FILES)
    info = _read_info(files, folder)
    slices, groups = _read_slices(files, folder / "slices.csv", info)
    numbers = {"seed": int} | {column.name: float for column in info.columns}
    scores = _read_table(files, folder / "scores.csv", _score_header(info), numbers)
    _check_scores(folder / "scores.csv", scores, slices.index, info)
    review = _read_review(files, folder / REVIEW_FILE)
    if review and review.tasks.keys() != set(slices.index):
        raise InputError(
            f"{folder / REVIEW_FILE}: is of other tasks than the run. Move it away, or score again."
        )
    return Run(
        path=folder,
        info=info,
        scores=scores,
        slices=slices,
        groups=groups,
        notes=_read_table(files, folder / "notes.csv", NOTE_COLUMNS, {"seed": int}),
        set_scores=_read_table(
            files, folder / "set_scores.csv", SET_SCORE_COLUMNS, _SET_SCORE_NUMBERS
        ),
        looks=_read_looks(files, folder / "looks.safetensors", len(slices)),
        gallery=_read_gallery(files, folder / "gallery.zip"),
        metric_check=_read_metric_check(files, folder / "study.json"),
        review=review,
    )


def load_info(folder: Path) -> RunInfo:
    """Read a run's `run.json` alone."""
    return _read_info(_read_files(folder, ["run.json"]), folder)


def load_review(folder: Path) -> Review | None:
    """Read a run's `review.json` alone, if it has one."""
    return _read_review(_read_files(folder, [REVIEW_FILE]), folder / REVIEW_FILE)


def _score_header(info: RunInfo) -> list[str]:
    return [*ROW_KEYS, "status", *(column.name for column in info.columns)]


def _damaged(place: Path | str, cause: str) -> InputError:
    return InputError(f"{place}: {cause}. {_FIX}")


def _read_files(folder: Path, names: Sequence[str]) -> _Files:
    try:
        return read_together(folder, names)
    except OSError as error:
        raise _damaged(error.filename or folder, f"cannot read: {error.strerror}") from error


def _read_text(files: _Files, path: Path) -> str:
    if path.name not in files:
        raise _damaged(path, "is missing")
    try:
        return files[path.name].decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise _damaged(path, "is not UTF-8 text") from error


def _read_info(files: _Files, folder: Path) -> RunInfo:
    path = folder / "run.json"
    if path.name not in files and not holds_run(folder):
        cause = "holds no run.json" if folder.is_dir() else "is not a folder"
        raise InputError(f"{folder}: {cause}. Give the folder that `editgauge score --out` wrote.")
    info = parse_stored(RunInfo, _read_text(files, path), path, newest=RUN_FORMAT, fix=_FIX)
    if info.primary not in {column.name for column in info.columns}:
        raise _damaged(path, f"the primary score '{info.primary}' is not among the columns")
    return info


def _read_columns(files: _Files, path: Path) -> tuple[list[str], list[tuple[str, ...]]]:
    """Return a CSV file's header, and its cells by column.

    This is not `pandas.read_csv`, which pads a cut row with NaN and renames a repeated header.
    """
    reader = csv.reader(io.StringIO(_read_text(files, path), newline=""), strict=True)
    rows: list[list[str]] = []
    try:
        for row in filter(None, reader):
            if rows and len(row) != len(rows[0]):
                cause = f"has {len(row)} cells, but the header has {len(rows[0])}"
                raise _damaged(f"{path}:{reader.line_num}", cause)
            rows.append(row)
    except csv.Error as error:
        raise _damaged(f"{path}:{reader.line_num}", f"is not valid CSV ({error})") from error
    if not rows:
        raise _damaged(path, "is empty")
    header = [unescape_formula(name) for name in rows[0]]
    return header, list(zip(*rows[1:], strict=True)) or [()] * len(header)


def _texts(cells: Sequence[str]) -> "pd.Series[str]":
    return pd.Series([unescape_formula(cell) for cell in cells], dtype=str)


def _read_table(
    files: _Files, path: Path, header: Sequence[str], numbers: Mapping[str, type]
) -> pd.DataFrame:
    found, columns = _read_columns(files, path)
    cells = dict(zip(found, columns, strict=True))
    if lacking := [name for name in header if name not in cells]:
        raise _damaged(f"{path}:1", f"lacks the column '{lacking[0]}'")
    table: dict[str, object] = {}
    for name in header:
        if name not in numbers:
            table[name] = _texts(cells[name])
            continue
        kind = numbers[name]
        try:
            table[name] = np.array([kind(cell or "nan") for cell in cells[name]], dtype=kind)
        except (ValueError, OverflowError) as error:
            raise _damaged(path, f"column '{name}' must hold numbers ({error})") from error
    return pd.DataFrame(table)


def _read_slices(files: _Files, path: Path, info: RunInfo) -> tuple[pd.DataFrame, "pd.Series[str]"]:
    header, columns = _read_columns(files, path)
    if header[:2] != ["task", "group"]:
        raise _damaged(f"{path}:1", "must start with the columns 'task' and 'group'")
    tasks = pd.Index(_texts(columns[0]), name="task")
    if tasks.has_duplicates:
        raise _damaged(path, f"lists task '{tasks[tasks.duplicated()][0]}' twice")
    axes = dict(zip(header[2:], columns[2:], strict=True))
    for axis in (*info.axes, *info.by, info.balance):
        if axis is not None and axis not in axes:
            raise _damaged(f"{path}:1", f"lacks the axis '{axis}'")
    slices = pd.DataFrame({axis: _texts(cells).array for axis, cells in axes.items()}, index=tasks)
    return slices, _texts(columns[1]).set_axis(tasks).rename("group")


def _read_looks(files: _Files, path: Path, tasks: int) -> dict[str, Floats]:
    if path.name not in files:  # Only `discover` wants it, and says so.
        return {}
    try:
        looks = safetensors.numpy.load(files[path.name])
    except safetensors.SafetensorError as error:
        raise _damaged(path, f"cannot read: {error}") from error
    if any(vectors.ndim != 2 or len(vectors) != tasks for vectors in looks.values()):
        raise _damaged(path, "does not have a row for each task of slices.csv")
    return dict(sorted(looks.items()))


def _read_gallery(files: _Files, path: Path) -> Gallery:
    if path.name not in files:  # Deleting it is how to share a run without its images.
        return Gallery()
    try:
        return unpack_gallery(files[path.name])
    except ValueError as error:
        raise _damaged(path, str(error)) from error


def _read_metric_check(files: _Files, path: Path) -> MetricCheck | None:
    if path.name not in files:
        return None
    fix = "Delete it, and run `editgauge study analyze --run` again."
    return parse_stored(MetricCheck, files[path.name], path, newest=METRIC_CHECK_FORMAT, fix=fix)


def _read_review(files: _Files, path: Path) -> Review | None:
    if path.name not in files:
        return None
    fix = "Restore it. Or move it away, and `editgauge review` takes the labels from the cache."
    return parse_stored(Review, files[path.name], path, newest=REVIEW_FORMAT, fix=fix)


def _check_scores(path: Path, scores: pd.DataFrame, tasks: pd.Index, info: RunInfo) -> None:
    statuses = get_args(Status)
    known = {
        "task": (list(tasks), "slices.csv"),
        "system": ([system.name for system in info.systems], "run.json"),
        "status": (list(statuses), f"the list {', '.join(statuses)}"),
    }
    for name, (values, where) in known.items():
        if len(strays := scores[name][~scores[name].isin(values)]):
            raise _damaged(path, f"{name} '{strays.iloc[0]}' is not in {where}")
    if len(repeats := scores[scores.duplicated(list(ROW_KEYS))]):
        task, name, seed = repeats.iloc[0][list(ROW_KEYS)]
        raise _damaged(path, f"has two rows for task '{task}', system '{name}', seed {seed}")
    # A missing output has a row too, so fewer rows mean that the file was cut.
    counts = scores["system"].value_counts()
    for system in info.systems:
        found, expected = counts.get(system.name, 0), len(tasks) * len(system.seeds)
        if not system.anchor and found != expected:
            raise _damaged(path, f"has {found} rows for system '{system.name}', not {expected}")
