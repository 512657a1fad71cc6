"""Which systems are timed, and the plain script's run on them."""

from pathlib import Path

import pandas as pd

from benchmarks.material_faults import FAULTS
from benchmarks.timing import run_command

VALID = ("re-rendered", "valid")
MAX_SYSTEMS = 5


def systems_of(suite: Path) -> list[Path]:
    """Take five, and of a suite of known faults the valid edit and one fault per dimension."""
    folders = sorted((suite / "outputs").iterdir())
    known = [f for name in (*VALID, *FAULTS) for f in folders if f.name == name]
    return (known or folders)[:MAX_SYSTEMS]


def plain_rows(suite: Path, tasks: range, peers: Path, scratch: Path) -> pd.DataFrame:
    arguments = [suite, tasks.start, tasks.stop, peers, scratch / "plain.csv", *systems_of(suite)]
    _, memory = run_command(arguments, scratch, "benchmarks.models.plain")
    return pd.read_csv(scratch / "plain.csv", dtype={"task": str}).assign(GB=memory)
