"""A user's own scores of the rated outputs."""

import math
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from editgauge.core.errors import InputError, suggest
from editgauge.core.tables import column_key, read_table
from editgauge.core.text import fold
from editgauge.study.numbers import BLANKS, read_number

_KEYS = ["task", "system"]


def read_scores(path: Path, *, lower_is_better: Sequence[str] = ()) -> pd.DataFrame:
    """Read `task, system` and a column per score. Rows of one output, such as seeds, are averaged.

    Returns:
        Indexed by task and system, with higher better in every column.

    Raises:
        InputError: With every cell that is not a number.
    """
    table = read_table(path, expected=_KEYS)
    names = [name for name in table.columns if name not in (*_KEYS, "seed", "status")]
    if not names or not set(_KEYS) <= set(table.columns):
        raise InputError(f"{path.name}: needs the columns task and system, then one per score.")
    turned = [column_key(name) for name in lower_is_better]
    faults = [*table.faults] + [
        f"--lower-is-better: {path.name} has no column '{name}'. {suggest(name, names)}"
        for name in turned
        if name not in names
    ]
    rows = []
    for row in table.rows:
        numbers = {name: read_number(row.cells[name]) for name in names}
        faults += [
            f"{row.place}: {name} is '{row.cells[name]}'. Give a number, or leave the cell empty."
            for name, number in numbers.items()
            if math.isnan(number) and fold(row.cells[name]) not in BLANKS
        ]
        rows.append({key: row.cells[key] for key in _KEYS} | numbers)
    if faults or not rows:
        raise InputError(*faults or [f"{path.name}: has no rows. Give one per output."])
    scores = pd.DataFrame(rows).groupby(_KEYS).mean()
    return scores * [-1 if name in turned else 1 for name in names]
