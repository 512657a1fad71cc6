"""This version beside the first release: `python -m benchmarks.release_speed MATERIAL TRYON`.

Each is a suite with `tasks.csv` and `outputs/<system>/`. The two versions take turns, with empty
caches. It needs the git history, from which it takes the release.
"""

import argparse
import io
import os
import statistics
import subprocess
import tarfile
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from unittest import mock

import pandas as pd

import editgauge
from benchmarks.timing import compile_bytecode, run_command
from editgauge.suites.loading import load_suite

RELEASE = "0aee0f6"
SYSTEMS, BATCH = 5, 16


def cold(protocol: str, suite: Path, release: Path, rounds: int) -> None:
    systems = sorted((suite / "outputs").iterdir())[:SYSTEMS]
    command = ["score", suite / "tasks.csv", *systems, "--protocol", protocol, "--device", "cpu"]
    rows = []
    for _ in range(rounds):
        for version, environment in ("release", {"PYTHONPATH": str(release / "src")}), ("now", {}):
            with tempfile.TemporaryDirectory() as work, mock.patch.dict(os.environ, environment):
                rows.append((version, *run_command([*command, "--out", Path(work, "run")], work)))
    means = pd.DataFrame(rows, columns=["version", "seconds", "GB"]).groupby("version").mean()
    ratio = means.seconds["release"] / means.seconds["now"]
    print(
        f"{protocol}, cold: {ratio:.2f}× as fast", means.round(2).to_string(), sep="\n", flush=True
    )


def warm(protocol: str, suite: Path) -> None:
    """Time a loaded `Scorer` on tasks that it has not met, and `inspect` from its start."""
    tasks, folder = load_suite(suite / "tasks.csv").tasks, min((suite / "outputs").iterdir())
    names = ("source", "mask", "reference", "label")
    inputs = [{name: getattr(task, name) for name in names if task.has(name)} for task in tasks]
    outputs = [next(folder.glob(f"{task.id}.*")) for task in tasks]
    others = [file for file in suite.glob(f"outputs/*/{tasks[1].id}.*") if file != outputs[1]]
    scorer = editgauge.Scorer(protocol, device="cpu")
    scorer(outputs[0], **inputs[0])
    one = statistics.median(_seconds(scorer, outputs[i], **inputs[i]) for i in (1, 2, 3))
    again = statistics.median(_seconds(scorer, file, **inputs[1]) for file in others)
    some = slice(4, 4 + BATCH)
    columns = pd.DataFrame(inputs[some]).to_dict("list")
    batch = _seconds(scorer.batch, outputs[some], **columns) / len(outputs[some])
    flags = [word for name, value in inputs[0].items() for word in (f"--{name}", value)]
    with tempfile.TemporaryDirectory() as work:
        command = ["inspect", outputs[0], *flags, "--protocol", protocol]
        start, _ = run_command([*command, "--picture", Path(work, "p.png")], work)
    print(
        f"{protocol}, warm: {one:.2f} s for a new task, {again:.2f} s for a known one, "
        f"{batch:.2f} s each in a batch of new ones. inspect: {start:.1f} s",
        flush=True,
    )


def _seconds(function: Callable[..., object], *arguments: object, **keywords: object) -> float:
    start = time.perf_counter()
    function(*arguments, **keywords)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("material", type=Path)
    parser.add_argument("tryon", type=Path)
    parser.add_argument("--rounds", type=int, default=2)
    options = parser.parse_args()
    compile_bytecode()
    archive = subprocess.run(["git", "archive", RELEASE, "src"], capture_output=True, check=True)
    with (
        tempfile.TemporaryDirectory() as release,
        tarfile.open(fileobj=io.BytesIO(archive.stdout)) as tar,
    ):
        tar.extractall(release, filter="data")
        compile_bytecode(Path(release))
        for protocol, suite in ("material", options.material), ("tryon", options.tryon):
            cold(protocol, suite, Path(release), options.rounds)
            warm(protocol, suite)


if __name__ == "__main__":
    main()
