"""A suite's outputs as the arguments of a `Scorer`."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

Edit = dict[str, Path | str]

PICTURES = ("source", "mask", "reference")


def edits_of(suite: Path, columns: Sequence[str], *, tasks: int, systems: int = 5) -> list[Edit]:
    """Return the first tasks' outputs, task by task, each with its source and those columns."""
    rows = pd.read_csv(suite / "tasks.csv", dtype=str)[:tasks].to_dict("records")
    folders = sorted((suite / "outputs").iterdir())[:systems]
    names = "source", *columns
    return [
        {"output": output}
        | {name: suite / row[name] if name in PICTURES else row[name] for name in names}
        for row in rows
        for folder in folders
        for output in folder.glob(f"{row['id']}.*")
    ]


def as_batch(edits: Sequence[Edit]) -> dict[str, list[Path | str]]:
    """Return the arguments of `Scorer.batch`."""
    columns = {name: [edit[name] for edit in edits] for name in edits[0]}
    return {"outputs": columns.pop("output"), **columns}
