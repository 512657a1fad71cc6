"""Leaving a run's folder alone when scoring again would write the same things into it."""

import hashlib
from dataclasses import replace
from pathlib import Path

from editgauge.api.saving import report_files
from editgauge.core.cache import Cache
from editgauge.core.digests import digest_data, digest_file
from editgauge.core.run import Run
from editgauge.core.runfiles import REPORT_PAGE, RUN_FILES, SUMMARY_FILE, run_files
from editgauge.core.updates import write_together

_PACKAGE = Path(__file__).parents[1]
_REPORT_MAKERS = ("analysis", "api", "core", "report", "stats")


def save_if_changed(run: Run, earlier: Run | None, folder: Path, cache: Cache) -> Run:
    """Do as `save_run`, unless `earlier` says the same and its files are as they were written.

    Returns:
        The run as the folder holds it. One that was left alone keeps its date and its device.
    """
    files = run_files(run)
    key = digest_data("saved run", _content(run, files), _report_code())
    if earlier is not None and cache.get_json(key) == _on_disk(folder):
        return replace(run, info=earlier.info)
    write_together(folder, {**files, **report_files(run)})
    cache.put_json(key, _on_disk(folder))
    return run


def _content(run: Run, files: dict[str, bytes]) -> dict[str, str]:
    digests = {name: hashlib.sha256(file).hexdigest() for name, file in files.items()}
    return digests | {"run.json": run.info.model_dump_json(exclude={"created", "device"})}


def _on_disk(folder: Path) -> dict[str, str]:
    files = (folder / name for name in (*RUN_FILES, SUMMARY_FILE, REPORT_PAGE))
    return {file.name: digest_file(file) for file in files if file.is_file()}


def _report_code() -> list[str]:
    """A checkout's code changes under one version number, and its reports must follow."""
    files = (file for part in _REPORT_MAKERS for file in (_PACKAGE / part).rglob("*.*"))
    return [digest_file(file) for file in sorted(files) if file.parent.name != "__pycache__"]
