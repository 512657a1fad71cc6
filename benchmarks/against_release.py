"""`python -m benchmarks.against_release --material SUITE --tryon SUITE [--peers DIR]`.

It times `score` with an empty cache on 20 tasks and 5 systems, in turns with an earlier commit. A
suite is a folder with `tasks.csv` and `outputs/<system>/`. With PEERS, which `make bench` fills, it
also times the plain script on one task.
"""

import argparse
import io
import subprocess
import tarfile
import tempfile
from pathlib import Path

import pandas as pd

from benchmarks.models.running import plain_rows, systems_of
from benchmarks.speed.verdicts import at_least, say
from benchmarks.timing import compile_bytecode, run_command
from benchmarks.workloads import PICTURES

TASKS = 20


def checked_out(commit: str, folder: Path) -> Path:
    """Return the folder that holds that commit's package."""
    command = ["git", "-C", str(Path(__file__).parents[1]), "archive", commit, "src"]
    with tarfile.open(fileobj=io.BytesIO(subprocess.check_output(command))) as archive:
        archive.extractall(folder, filter="data")
    compile_bytecode(folder / "src")
    return folder / "src"


def cold(protocol: str, suite: Path, tasks: int, code: Path | None) -> tuple[float, float]:
    """Return the seconds and the GB that the first tasks take."""
    rows = pd.read_csv(suite / "tasks.csv", dtype=str)[:tasks]
    files = [column for column in (*PICTURES, "truth") if column in rows]
    rows[files] = f"{suite.resolve()}/" + rows[files]
    with tempfile.TemporaryDirectory() as name:
        rows.to_csv(manifest := Path(name, "tasks.csv"), index=False)
        command = ["score", manifest, *systems_of(suite), "--protocol", protocol, "--device", "cpu"]
        return run_command([*command, "--out", Path(name, "run")], Path(name, "cache"), code=code)


def measure(protocol: str, suite: Path, release: Path, options: argparse.Namespace) -> None:
    print(f"{protocol} on {suite.name}", flush=True)
    for code in (release, None):  # Each compiles its loops once, as after an install.
        cold(protocol, suite, 1, code)
    rounds = []
    for _ in range(options.rounds):
        rounds.append([*cold(protocol, suite, TASKS, release), *cold(protocol, suite, TASKS, None)])
        say("then {:.1f} s and {:.2f} GB, now {:.1f} s and {:.2f} GB".format(*rounds[-1]))
    then, _, now, _ = pd.DataFrame(rounds).mean()
    at_least(f"beside {options.commit}", then / now, 1.3)
    if options.peers:
        with tempfile.TemporaryDirectory() as scratch:
            plain = plain_rows(suite, range(1), options.peers, Path(scratch))["seconds"].mean()
        ours = now / TASKS / len(systems_of(suite))
        say(f"{ours:.2f} s per output; the plain script {plain:.2f} s, or {plain / ours:.1f}×")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--material", type=Path)
    parser.add_argument("--tryon", type=Path)
    parser.add_argument("--peers", type=Path)
    parser.add_argument("--commit", default="0fab1bd")
    parser.add_argument("--rounds", type=int, default=2)
    options = parser.parse_args()
    compile_bytecode()
    with tempfile.TemporaryDirectory() as folder:
        release = checked_out(options.commit, Path(folder))
        for protocol in ("material", "tryon"):
            if suite := getattr(options, protocol):
                measure(protocol, suite, release, options)


main()
