"""Writing a run's folder."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from editgauge.analysis.summary import summarize
from editgauge.core.atomic import remove_partials, write_atomically
from editgauge.core.errors import InputError, ResourceError
from editgauge.core.run import Run
from editgauge.core.runfiles import FOLDER_FILES, REPORT_PAGE, SUMMARY_FILE, holds_run, write_run
from editgauge.core.text import list_some
from editgauge.core.updates import finish_update
from editgauge.report import FORMATS, render
from editgauge.report.html import to_html
from editgauge.suites.paths import visible_entries

_LOCK_FILE = ".editgauge.lock"


def save_run(run: Run, folder: Path) -> None:
    """Write a run's files and its reports into a folder that is `claimed`."""
    write_run(run, folder, report_files(run))


def report_files(run: Run) -> dict[str, str]:
    """Return the reports that a run's folder holds, by name."""
    summary = summarize(run)
    return {SUMMARY_FILE: FORMATS["json"](summary), REPORT_PAGE: to_html(run, summary)}


def save_page(run: Run, folder: Path) -> Path:
    """Write a run's HTML report into its folder, and return the file's path."""
    write_atomically(folder / REPORT_PAGE, render(run, "html"))
    return folder / REPORT_PAGE


def require_room_for_run(folder: Path) -> None:
    """Refuse a folder in which files that are no run's have the names of a run's files."""
    taken = [name for name in FOLDER_FILES if (folder / name).exists()]
    if taken and not holds_run(folder):
        raise InputError(
            f"{folder}: holds no run, and writing one would replace {list_some(taken)}. Choose "
            "another --out, or clear those names."
        )


def require_empty(folder: Path) -> Path:
    """Return a folder that holds nothing yet, or does not exist."""
    if folder.exists() and (not folder.is_dir() or visible_entries(folder)):
        raise InputError(f"{folder}: is not an empty folder. Choose another.")
    return folder


@contextmanager
def claimed(folder: Path) -> Iterator[Path]:
    """Hold a folder, so that two commands cannot mix their files in it.

    Whatever a killed command left halfway there is first finished or removed.
    """
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder}: is a file, but --out names a folder for the run's files.")
    lock = FileLock(folder / _LOCK_FILE, timeout=0)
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
        remove_partials(folder, claimed=True)
        finish_update(folder)
        yield folder
    finally:
        lock.release()
