"""Writing a run's folder."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from editgauge.core.atomic import write_atomically
from editgauge.core.errors import InputError, ResourceError
from editgauge.core.run import Run
from editgauge.core.runfiles import REPORT_PAGE, write_run
from editgauge.report import render


def save_run(run: Run, folder: Path) -> None:
    """Write a run's files and its reports into a folder that is `claimed`."""
    write_run(run, folder)
    write_atomically(folder / "summary.json", render(run, "json"))
    save_page(run, folder)


def save_page(run: Run, folder: Path) -> Path:
    """Write a run's HTML report into its folder, and return the file's path."""
    write_atomically(folder / REPORT_PAGE, render(run, "html"))
    return folder / REPORT_PAGE


def require_empty(folder: Path) -> Path:
    """Return a folder that holds nothing yet, or does not exist."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder}: is not an empty folder. Choose another.")
    return folder


@contextmanager
def claimed(folder: Path) -> Iterator[Path]:
    """Hold a folder, so that two commands cannot mix their files in it."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder}: is a file, but --out names a folder for the run's files.")
    lock = FileLock(folder / ".lock", timeout=0)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout:
        raise ResourceError(
            f"{folder}: another editgauge is writing to it. Wait for it to finish."
        ) from None
    except OSError as error:
        raise ResourceError(
            f"{folder}: cannot write there: {error.strerror}. Choose another --out."
        ) from error
    try:
        yield folder
    finally:
        lock.release()
