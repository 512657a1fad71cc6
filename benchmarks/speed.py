"""Time and memory of whole commands: `python -m benchmarks.speed [SUITE OUTPUTS...]`.

Each command runs in a fresh process with an empty cache, then again with the cache it left. A
network pass alone is timed in the same run, so that the ratios hold on other machines.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import editgauge
from editgauge.backbones.hub import SIGLIP2_BASE
from editgauge.backbones.siglip import Siglip


def run_command(arguments: list[str], cache: Path) -> tuple[float, float]:
    """Return a command's wall time in seconds and its peak memory in GB."""
    start = time.perf_counter()
    with tempfile.TemporaryFile() as errors:
        process = subprocess.Popen(
            [sys.executable, "-m", "editgauge", *arguments],
            env={**os.environ, "EDITGAUGE_CACHE": str(cache)},
            stdout=subprocess.DEVNULL,
            stderr=errors,
        )
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            errors.seek(0)
            sys.exit(errors.read().decode())
    bytes_per_unit = 1 if sys.platform == "darwin" else 1024
    return time.perf_counter() - start, usage.ru_maxrss * bytes_per_unit / 1e9


def siglip_pass_seconds() -> float:
    """Return the time of one bare SigLIP2 pass, the yardstick for this machine."""
    network, batch = Siglip(SIGLIP2_BASE, "cpu"), [np.full((224, 224, 4), 255, np.uint8)] * 8
    network.region(batch[:1])
    start = time.perf_counter()
    network.region(batch)
    return (time.perf_counter() - start) / len(batch)


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        cache, out = Path(scratch, "cache"), Path(scratch, "run")
        command = ["score", *sys.argv[1:]] if sys.argv[1:] else ["demo"]
        command += ["--out", str(out), "--device", "cpu"]
        help_seconds = min(run_command(["--help"], cache)[0] for _ in range(5))
        cold, memory = run_command(command, cache)
        warm, _ = run_command(command, cache)
        run = editgauge.load_run(out)
    given = run.scores["system"].isin([s.name for s in run.info.systems if not s.anchor]).sum()
    yardstick = siglip_pass_seconds()
    print(f"{os.cpu_count()} cores, protocol {run.info.protocol['name']}")
    print(f"--help                 {help_seconds:7.2f} s")
    print(f"cold, {given} outputs{'':<6}{cold:7.1f} s, peak memory {memory:.2f} GB")
    print(f"per output, with its share of loading and anchors {cold / given:.2f} s")
    print(f"  = {cold / given / yardstick:.1f} bare SigLIP2 passes of {yardstick:.2f} s")
    print(f"warm                   {warm:7.1f} s = {warm / cold:.1%} of cold")


if __name__ == "__main__":
    main()
