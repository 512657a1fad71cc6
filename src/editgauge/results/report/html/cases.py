"""A run's tasks, rows and pictures, by column and by number, so that the page opens quickly."""

from base64 import b64encode
from collections import defaultdict
from typing import get_args

import numpy as np
import pandas as pd

from editgauge.results.gallery import picture_format
from editgauge.results.model import ROW_KEYS, Run, Status
from editgauge.results.report.html.notes import case_notes
from editgauge.results.summary.records import Summary

_DECIMALS = 5


def case_tasks(run: Run, summary: Summary) -> dict[str, object]:
    """Return each task's id, instruction and tags."""
    ids = run.slices.index.tolist()
    return {
        "ids": ids,
        "instructions": [run.gallery.instructions.get(task) for task in ids],
        "tags": {axis: run.slices[axis].tolist() for axis in summary.axes},
    }


def case_rows(run: Run, summary: Summary) -> dict[str, object]:
    """Return `scores.csv` with its notes. Tasks, systems, statuses and notes go by number."""
    rows, statuses = run.scores, get_args(Status)
    systems = pd.Index([system.name for system in summary.systems])
    return {
        "task": run.slices.index.get_indexer(pd.Index(rows["task"])).tolist(),
        "system": systems.get_indexer(pd.Index(rows["system"])).tolist(),
        "seed": rows["seed"].tolist(),
        "status": pd.Index(statuses).get_indexer(pd.Index(rows["status"])).tolist(),
        "statuses": statuses,
        "scores": {column.name: _numbers(rows[column.name]) for column in summary.columns},
        **case_notes(run, _row_numbers(run)),
    }


def case_pictures(run: Run) -> dict[str, object]:
    """Return each distinct picture once, which tasks and rows show it, and their files."""
    task_numbers = {task: number for number, task in enumerate(run.slices.index)}
    row_numbers = _row_numbers(run)
    files: dict[bytes, int] = {}
    tasks: dict[int, dict[str, int]] = defaultdict(dict)
    rows: dict[int, dict[str, int]] = defaultdict(dict)
    for key, picture in run.gallery.pictures.items():
        owners, number = rows, row_numbers.get(key[:3])
        if not key.system:
            owners, number = tasks, task_numbers.get(key.task)
        if number is not None:
            owners[number][key.kind] = files.setdefault(picture, len(files))
    paths: dict[str, dict[int, dict[str, str]]] = {
        "tasks": defaultdict(dict),
        "rows": defaultdict(dict),
    }
    for key, path in run.gallery.paths.items():
        number = row_numbers.get(key[:3]) if key.system else task_numbers.get(key.task)
        if number is not None:
            paths["rows" if key.system else "tasks"][number][key.kind] = path
    urls = [f"data:image/{picture_format(f)};base64,{b64encode(f).decode()}" for f in files]
    return {"tasks": tasks, "rows": rows, "files": urls, "paths": paths}


def _numbers(scores: "pd.Series[float]") -> list[float | None]:
    values = scores.to_numpy(float).round(_DECIMALS)
    return [v if ok else None for v, ok in zip(values.tolist(), np.isfinite(values), strict=True)]


def _row_numbers(run: Run) -> dict[tuple[object, ...], int]:
    keys = zip(*(run.scores[name].tolist() for name in ROW_KEYS), strict=True)
    return {key: number for number, key in enumerate(keys)}
