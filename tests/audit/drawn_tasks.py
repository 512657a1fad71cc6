"""Small suites of drawn objects, whose masks are right until a test spoils them."""

import cv2
import numpy as np

import editgauge
from tests.fakes import picture, save, write_manifest

SIZE = 144, 192


def object_mask():
    corners = np.array([[50, 40], [120, 30], [140, 80], [100, 75], [95, 110], [45, 100]])
    return cv2.fillPoly(np.zeros(SIZE, np.uint8), [corners], 1) > 0


def scene(seed, colour=(250, 250, 240)):
    return np.where(object_mask()[..., None], np.uint8(colour), picture(seed, *SIZE))


def drawn_suite(folder, tasks, settings='protocol = "pixels"'):
    """Write tasks given as {id: {column: array or text}}. Each has a source and mask by default."""
    rows = []
    for number, (name, cells) in enumerate(tasks.items()):
        row = {"id": name}
        for column, value in ({"source": scene(number), "mask": object_mask()} | cells).items():
            if isinstance(value, np.ndarray):
                save(folder / column / f"{number}.png", value)
                value = f"{column}/{number}.png"
            row[column] = value
        rows.append(row)
    columns = dict.fromkeys((column for row in rows for column in row), "")
    write_manifest(folder / "tasks.csv", [columns | row for row in rows])
    (folder / "suite.toml").write_text(settings)
    return folder


def reasons(suite, **options):
    return {task.task: list(task.reasons) for task in editgauge.audit_suite(suite, **options).tasks}
