"""`python -m benchmarks.models --peers DIR [--material SUITE] [--tryon SUITE] [--plain-tasks N]`.

A suite is a folder with `tasks.csv` and `outputs/<system>/`. `make bench` fills PEERS.
"""

import argparse
import json
import tempfile
from pathlib import Path

import pandas as pd

import editgauge
from benchmarks.material_faults import FAULTS, detection_rates
from benchmarks.timing import run_command
from editgauge.api.scoring import DEMO_SUITE

COUNTING = "benchmarks.models.counting"
VALID = ("re-rendered", "valid")
MOST_SYSTEMS = 5


def systems_of(suite: Path) -> list[Path]:
    """Take five, and of a suite of known faults the valid edit and one fault per dimension."""
    folders = sorted((suite / "outputs").iterdir())
    known = [f for name in (*VALID, *FAULTS) for f in folders if f.name == name]
    return (known or folders)[:MOST_SYSTEMS]


def cold_and_warm(protocol: str, suite: Path, scratch: Path) -> tuple[editgauge.Run, float]:
    """Print a protocol's times, and return its run with the cold seconds per output."""
    cache, out = scratch / f"{protocol}-cache", scratch / protocol
    command = ["score", suite / "tasks.csv", *systems_of(suite), "--protocol", protocol]
    command += ["--out", out, "--device", "cpu"]
    cold, memory = run_command(command, cache, COUNTING)
    run_command(["bare"], cache, COUNTING)
    bare = json.loads((cache / "bare.json").read_text())
    warm, _ = run_command(command, cache, COUNTING)
    passes = json.loads((cache / "passes.json").read_text())
    run = editgauge.load_run(out)
    given = run.scores["system"].isin([s.name for s in run.info.systems if not s.anchor]).sum()
    print(f"{protocol} on {suite.name}: {given} outputs, {len(run.scores)} rows with the anchors")
    print(f"  cold {cold:.1f} s, {cold / given:.2f} s per output, peak memory {memory:.2f} GB")
    print(f"  bare passes {bare:.1f} s: cold is {cold / bare:.2f}× that")
    print(f"  again {warm:.2f} s, {warm / cold:.1%} of cold, with {len(passes)} passes", flush=True)
    return run, cold / given


def beside_plain(run: editgauge.Run, ours: float, suite: Path, options, scratch: Path) -> None:
    systems, file = systems_of(suite), scratch / "plain.csv"
    arguments = [suite, options.plain_tasks, options.peers, file, *systems]
    _, memory = run_command(arguments, scratch, "benchmarks.models.plain")
    plain = pd.read_csv(file, dtype={"task": str})
    seconds, tasks = plain["seconds"].mean(), plain["task"].unique()
    print(f"  plain script, not counting its loading: {seconds:.2f} s per output, {memory:.2f} GB")
    print(f"  editgauge is {seconds / ours:.1f}× as fast")
    same = run.scores[run.scores["task"].isin(tasks)]
    theirs, own = (detection_rates(scores, systems[0].name) for scores in (plain, same))
    for fault in theirs:
        rates = f"editgauge {own[fault]:.0%}, plain {theirs[fault]:.0%}"
        print(f"  {fault} loses {FAULTS[fault]} on {len(tasks)} tasks: {rates}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", type=Path, required=True)
    parser.add_argument("--material", type=Path, default=DEMO_SUITE)
    parser.add_argument("--tryon", type=Path, help="no try-on photos come with the project")
    parser.add_argument("--plain-tasks", type=int, default=5, help="0 skips the plain script")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        run, seconds = cold_and_warm("material", options.material, Path(scratch))
        if options.plain_tasks:
            beside_plain(run, seconds, options.material, options, Path(scratch))
        if options.tryon:
            cold_and_warm("tryon", options.tryon, Path(scratch))


main()
