"""Bundling a run with its suite, protocol, records and studies."""

import logging
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

import tomli_w

from editgauge.cache.store import Cache
from editgauge.core.atomic import write_atomically
from editgauge.core.errors import InputError
from editgauge.core.paths import PathLike
from editgauge.core.version import __version__
from editgauge.core.wording import option
from editgauge.release import contents
from editgauge.release.archive import pack
from editgauge.report.saving import save_run
from editgauge.runs.files import as_run
from editgauge.runs.model import Run
from editgauge.scoring.locate import require_scored_suite, require_scored_systems
from editgauge.study.export import export_study
from editgauge.suites.axes import with_mask_size
from editgauge.suites.loading import load_suite
from editgauge.suites.locks import lock_path, lock_text, make_lock
from editgauge.suites.model import Suite
from editgauge.suites.saving import FILES_FOLDER, save_suite

log = logging.getLogger(__name__)


def release_run(
    run: Run | PathLike,
    out: PathLike,
    *,
    inputs: bool = True,
    outputs: bool = False,
    studies: Sequence[PathLike] = (),
) -> str:
    """Write a bundle that `verify_bundle` can check anywhere, and return its digest.

    Args:
        run: A run whose suite and outputs are still where and what they were.
        out: The zip file to write. It must not exist.
        inputs: Include the suite's images, and not only their digests.
        outputs: Include the systems' images.
        studies: Folders of studies to include, with their raters anonymised.

    Returns:
        The bundle's digest, to publish.

    Raises:
        InputError: `out` exists, or something has changed since it was scored.

    Example:
        >>> editgauge.release_run("runs/today", out="benchmark-v1.zip")
    """
    run, path = as_run(run), Path(out)
    if path.exists():
        raise InputError(
            f"{path}: exists, and a release is never replaced. Choose another {option('out')}."
        )
    suite = require_scored_suite(run)
    systems = require_scored_systems(run, suite)
    studies = [studies] if isinstance(studies, str | Path) else studies
    names = [system.name for system in systems]
    index = contents.Index(
        created=datetime.now(UTC).isoformat(timespec="seconds"),
        editgauge=__version__,
        inputs=inputs,
        outputs=outputs,
        systems=dict(zip(names, contents.folder_names(names, "outputs"), strict=True)),
        studies=tuple(contents.folder_names([Path(s).resolve().name for s in studies], "studies")),
    )
    if run.metric_check and not studies:
        log.warning(
            "Warning: the run quotes a study. Add its votes with "
            f"{option('studies', flag='study')}."
        )
    with TemporaryDirectory() as temporary:
        staged = Path(temporary)
        write_atomically(staged / contents.INDEX_FILE, index.model_dump_json(indent=2) + "\n")
        write_atomically(staged / "protocol.toml", tomli_w.dumps(run.info.protocol))
        shared = contents.portable(run, index.systems, pictures=inputs and outputs)
        save_run(shared, staged / contents.RUN_FOLDER)
        _stage_suite(suite, staged / contents.SUITE_FOLDER)
        for study, folder in zip(studies, index.studies, strict=True):
            export_study(study, staged / folder, pictures=inputs and outputs)
        images = staged / contents.SUITE_FOLDER / FILES_FOLDER
        files = {
            file.relative_to(staged).as_posix(): file
            for file in staged.rglob("*")
            if file.is_file() and (inputs or not file.is_relative_to(images))
        }
        for system in systems:
            found = contents.system_files(system, images=outputs)
            files |= {f"{index.systems[system.name]}/{name}": file for name, file in found}
        return pack(files, path)


def _stage_suite(suite: Suite, folder: Path) -> None:
    saved = load_suite(save_suite(suite, folder, copy_files=True), memo=Cache())
    write_atomically(lock_path(saved, None), lock_text(make_lock(saved, with_mask_size(saved))))
