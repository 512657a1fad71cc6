"""`python -m benchmarks.models --peers DIR [--material SUITE] [--tryon SUITE] [--rounds N]`.

A suite is a folder with `tasks.csv` and `outputs/<system>/`. `make bench` fills PEERS. The
contenders take turns, round after round, since a shared machine's speed drifts.
"""

import argparse
import json
import statistics
import tempfile
from pathlib import Path

import pandas as pd

import editgauge
from benchmarks.material_faults import FAULTS, detection_rates
from benchmarks.models.running import plain_rows, systems_of
from benchmarks.speed.verdicts import at_least, say, under
from benchmarks.timing import compile_bytecode, run_command
from editgauge.scoring.demo import DEMO_SUITE

COUNTING = "benchmarks.models.counting"
REPEATS = 5


def time_round(protocol: str, suite: Path, scratch: Path) -> dict[str, float]:
    """Score into `scratch/run` with an empty cache, time the bare passes, and score again."""
    command = ["score", suite / "tasks.csv", *systems_of(suite), "--protocol", protocol]
    command += ["--out", scratch / "run", "--device", "cpu"]
    cold, memory = run_command(command, scratch, COUNTING)
    run_command(["bare"], scratch, COUNTING)
    bare, scheduled = json.loads((scratch / "bare.json").read_text())
    again = statistics.median(run_command(command, scratch, COUNTING)[0] for _ in range(REPEATS))
    if used := json.loads((scratch / "passes.json").read_text()):
        raise SystemExit(f"The same command again used a network: {used}")
    return {"cold": cold, "bare": bare, "scheduled": scheduled, "again": again, "GB": memory}


def measure(protocol: str, suite: Path, rounds: int, plain_tasks: int, peers: Path) -> None:
    """Print a protocol's times. The plain script takes the next `plain_tasks` in each round."""
    print(f"{protocol} on {suite.name}", flush=True)
    times, plain = [], []
    for number in range(rounds):
        with tempfile.TemporaryDirectory() as scratch:
            times.append(time_round(protocol, suite, Path(scratch)))
            say(", ".join(f"{name} {value:.2f}" for name, value in times[-1].items()))
            run = editgauge.load_run(Path(scratch, "run"))
            if tasks := range(number * plain_tasks, (number + 1) * plain_tasks):
                plain.append(plain_rows(suite, tasks, peers, Path(scratch)))
                say(f"the plain script: {plain[-1]['seconds'].mean():.2f} s per output")
    mean = pd.DataFrame(times).mean()
    given = run.scores["system"].isin([s.name for s in run.info.systems if not s.anchor]).sum()
    say(f"{given} outputs, {len(run.scores)} rows with the anchors: cold {mean['cold']:.1f} s")
    say(f"{mean['cold'] / given:.2f} s per output, and {mean['again']:.2f} s again")
    under("cold, over its bare passes", mean["cold"] / mean["bare"], 1.2, "×")
    say(f"over the same as editgauge schedules them: {mean['cold'] / mean['scheduled']:.2f}×")
    under("again, over cold", 100 * mean["again"] / mean["cold"], 2, "%")
    if plain:
        beside_plain(run, mean["cold"] / given, pd.concat(plain), systems_of(suite)[0].name)


def beside_plain(run: editgauge.Run, ours: float, plain: pd.DataFrame, valid: str) -> None:
    seconds, tasks = plain["seconds"].mean(), plain["task"].unique()
    say(f"the plain script, not counting its loading: {seconds:.2f} s, {plain['GB'].max():.2f} GB")
    at_least("beside the plain script", seconds / ours, 10)
    same = run.scores[run.scores["task"].isin(tasks)]
    theirs, own = (detection_rates(scores, valid) for scores in (plain, same))
    for fault in theirs:
        rates = f"editgauge {own[fault]:.0%}, plain {theirs[fault]:.0%}"
        say(f"{fault} loses {FAULTS[fault]} on {len(tasks)} tasks: {rates}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", type=Path, required=True)
    parser.add_argument("--material", type=Path, default=DEMO_SUITE)
    parser.add_argument("--tryon", type=Path, help="no try-on photos come with the project")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--plain-tasks", type=int, default=2, help="per round; 0 skips the script")
    options = parser.parse_args()
    compile_bytecode()
    measure("matreplace", options.material, options.rounds, options.plain_tasks, options.peers)
    measure("material", options.material, options.rounds, 0, options.peers)
    if options.tryon:
        measure("tryon", options.tryon, options.rounds, 0, options.peers)


main()
