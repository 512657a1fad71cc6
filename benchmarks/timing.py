"""Timing whole commands, each in a fresh process."""

import compileall
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import editgauge


def compile_bytecode(folder: Path = Path(editgauge.__file__).parent) -> None:
    """Do what pip does when it installs a wheel. An editable install may never get to it."""
    compileall.compile_dir(folder, quiet=1)


def run_command(
    arguments: list, cache: Path, module: str = "editgauge", code: Path | None = None
) -> tuple[float, float]:
    """Return the wall time in seconds and the peak memory in GB of `python -m MODULE ...`.

    `code` is a folder with another version of the package.
    """
    settings = {"EDITGAUGE_CACHE": str(cache)} | ({"PYTHONPATH": str(code)} if code else {})
    start = time.perf_counter()
    with tempfile.TemporaryFile() as errors:
        process = subprocess.Popen(
            [sys.executable, "-m", module, *map(str, arguments)],
            env=os.environ | settings,
            stdout=subprocess.DEVNULL,
            stderr=errors,
        )
        _, status, usage = os.wait4(process.pid, 0)
        verdicts = (0, 1, 3) if arguments and arguments[0] in ("compare", "inspect") else (0,)
        if os.waitstatus_to_exitcode(status) not in verdicts:
            errors.seek(0)
            sys.exit(errors.read().decode())
    bytes_per_unit = 1 if sys.platform == "darwin" else 1024
    return time.perf_counter() - start, usage.ru_maxrss * bytes_per_unit / 1e9
