"""Checking a bundle, and scoring a sample of it again."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from editgauge.core.atomic import require_empty
from editgauge.core.cache.store import Cache
from editgauge.core.column import JUDGE
from editgauge.core.digests import digest_file
from editgauge.core.errors import InputError, suggest
from editgauge.core.paths import PathLike
from editgauge.core.record import Frozen, parse_stored
from editgauge.core.wording import option
from editgauge.curation.release import archive, contents
from editgauge.metrics.protocols.files import ModelAbsent, OutdatedProtocol
from editgauge.results.files import load_run
from editgauge.results.model import ROW_KEYS, Run
from editgauge.results.upgrading import release_of
from editgauge.results.verdict import ACCEPTED, NEEDS_REVIEW, QUALITY, alternatives, doubtful_range
from editgauge.scoring.jobs import digest_system
from editgauge.scoring.locate import matching_suite
from editgauge.scoring.rescoring import protocol_of, rescore
from editgauge.suites.model import Suite, System
from editgauge.suites.outputs import SystemSpecs, load_systems


class Verification(Frozen):
    """What `verify` found.

    Attributes:
        digest: The SHA-256 of its `SHA256SUMS`, to compare with the one that was published.
            None if a file is not as listed there.
        mismatches: Every file or score that is not as released. Empty if the bundle passed.
        rescored: How many rows were scored again, with no cache.
        systems: The systems and anchors that those rows belong to.
        largest_difference: Between a released score and its new value; None with no such pair.
        warnings: What could not be checked.
    """

    digest: str | None = None
    mismatches: tuple[str, ...] = ()
    rescored: int = 0
    systems: tuple[str, ...] = ()
    largest_difference: float | None = None
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True)
class _Sampling:
    tasks: int
    seed: int
    tolerance: float
    cache: Cache
    device: str


def verify_bundle(
    bundle: PathLike,
    outputs: SystemSpecs = (),
    *,
    suite: PathLike | None = None,
    sample: int = 5,
    seed: int = 0,
    tolerance: float = 1e-3,
    unpack: PathLike | None = None,
    device: str = "auto",
    progress: bool = False,
) -> Verification:
    """Check every byte of a bundle, then score some of its tasks again.

    Args:
        bundle: The zip file, or the folder that it was unpacked into.
        outputs: Your copy of systems' outputs, as for `score`, if the bundle has none.
        suite: Your copy of the suite, if the bundle has no input images.
        sample: How many tasks to score again. With 0, no model loads.
        seed: Picks the tasks.
        tolerance: How far a score may be from the released one, in its own units.
        unpack: An empty folder in which to leave the bundle's files.
        device: As for `score`.
        progress: Show a bar on stderr.

    Returns:
        What was checked, and every mismatch.

    Raises:
        InputError: It is no bundle, or a newer editgauge wrote it.

    Example:
        >>> editgauge.verify_bundle("benchmark-v1.zip")
    """
    path = Path(bundle)
    if not (path.is_file() or (path / contents.INDEX_FILE).is_file()):
        raise InputError(f"{path}: is no bundle. Give the zip that `editgauge release` wrote.")
    if sample < 0 or not tolerance >= 0:
        raise InputError(f"{option('sample')} and {option('tolerance')} cannot be negative.")
    if unpack is not None and path.is_dir():
        raise InputError(f"{path}: is unpacked already. Leave out {option('unpack')}.")
    with TemporaryDirectory() as temporary:
        folder, problems = path, []
        if path.is_file():
            folder = require_empty(Path(unpack or Path(temporary, "bundle")))
            folder.mkdir(parents=True, exist_ok=True)
            problems = archive.unpack(path, folder)
        if any(folder.iterdir()) or not problems:
            problems += archive.differences(folder)
        if problems:
            return Verification(mismatches=tuple(problems))
        # A cache would answer with what this machine has seen before, and prove nothing.
        sampling = _Sampling(sample, seed, tolerance, Cache(Path(temporary, "cache")), device)
        found = _score_again(folder, suite, outputs, sampling, progress)
        return found.model_copy(update={"digest": digest_file(folder / archive.SUMS_FILE)})


def _score_again(
    folder: Path, suite: PathLike | None, outputs: SystemSpecs, how: _Sampling, progress: bool
) -> Verification:
    index, run = _read_index(folder), load_run(folder / contents.RUN_FOLDER)
    if not how.tasks:
        return Verification(warnings=("Nothing was scored again, as asked.",))
    try:
        protocol = protocol_of(run, judge=False)
    except OutdatedProtocol:
        scorer = f"only {release_of(run.info)} computes this version of its protocol"
        return Verification(warnings=(f"Every byte is right. Nothing was scored again: {scorer}.",))
    except ModelAbsent as error:
        return Verification(warnings=(f"Nothing was scored again. {error.problems[0].text}",))
    if suite is None and not index.inputs:
        lack = f"Nothing was scored again: the bundle has no input images. Give {option('suite')}."
        return Verification(warnings=(lack,))
    place = Path(suite or folder / contents.SUITE_FOLDER)
    tasks = matching_suite(place, how.cache, run.info.suite.digest, index.scored_suite)
    if tasks is None:
        return Verification(mismatches=(f"{suite or 'suite'}: is not the suite that was scored.",))
    included = {name: folder / place for name, place in index.systems.items()}
    systems = _systems(run, tasks, outputs or (included if index.outputs else {}))
    released = {s.name: (s.digest, index.scored_systems.get(s.name)) for s in run.info.systems}
    if others := [s.name for s in systems if digest_system(s) not in released[s.name]]:
        wrong = (f"{name}: these are not the outputs that were scored." for name in others)
        return Verification(mismatches=tuple(wrong))
    drawn = random.Random(how.seed).sample(tasks.tasks, min(how.tasks, len(tasks.tasks)))
    again = rescore(
        replace(tasks, tasks=tuple(drawn)),
        systems,
        replace(protocol, requested=frozenset(protocol.metrics)),
        anchors=[system.name for system in run.info.systems if system.anchor],
        cache=how.cache,
        device=how.device,
        progress="Scoring again" if progress else None,
    )
    return _compare(run, again, how.tolerance)


def _read_index(folder: Path) -> contents.Index:
    content, newest = (folder / contents.INDEX_FILE).read_bytes(), contents.BUNDLE_FORMAT
    fix = "Ask for a new copy."
    return parse_stored(contents.Index, content, contents.INDEX_FILE, newest=newest, fix=fix)


def _systems(run: Run, suite: Suite, outputs: SystemSpecs) -> Sequence[System]:
    systems = load_systems(outputs, suite)
    known = [system.name for system in run.info.systems if not system.anchor]
    if problems := [
        f"{s.path}: the bundle has no system '{s.name}'. Write NAME=DIR. {suggest(s.name, known)}"
        for s in systems
        if s.name not in known
    ]:
        raise InputError(*problems)
    return systems


def _compare(run: Run, again: pd.DataFrame, tolerance: float) -> Verification:
    skipped = dict.fromkeys(run.info.own_metrics, "a bundle holds no code")
    if JUDGE in run.info.protocol["metrics"]:
        skipped[JUDGE] = "a model judge does not repeat itself, and may charge"
    flips_at = {}
    if run.info.protocol.get("quality"):
        flips_at[ACCEPTED.name] = [run.info.protocol["threshold"]]
        if "doubt" in run.info.protocol:
            flips_at[NEEDS_REVIEW.name] = [*doubtful_range(run.info)]
    if run.info.protocol["metrics"].get(JUDGE, {}).get("only_doubtful"):
        skipped |= dict.fromkeys(flips_at, "a model judge settled the doubtful verdicts")
    if counted := skipped.keys() & alternatives(run.info.protocol.get("quality", ())):
        skipped |= dict.fromkeys((QUALITY.name, *flips_at), f"it depends on {min(counted)}")
    columns = [column.name for column in run.info.columns if column.name not in skipped]
    released = run.scores.set_index(list(ROW_KEYS)).reindex(again.index)
    scored = (again["status"] == "ok") | (released["status"] == "ok")
    old, new = (t.reindex(columns=columns)[scored].astype(float) for t in (released, again))
    for name in flips_at.keys() & columns:
        for edge in flips_at[name]:
            # Within the tolerance, a quality may fall on either side.
            near = (old[QUALITY.name] - edge).abs() <= tolerance
            new.loc[near, name] = old.loc[near, name]
    by_words = run.info.protocol.get("grader", {}).get("label_match", {}).get("measures", ())
    for name in {"label_match", *by_words} & {*columns}:  # Computed only where it counted.
        new[name] = new[name].where(old[name].notna())
    gaps = (old - new).abs().to_numpy()
    systems = tuple(again.index.unique("system"))
    lacking = [s.name for s in run.info.systems if not s.anchor and s.name not in systems]
    warnings = [f"{name}: not scored again. Give its outputs to check it." for name in lacking]
    warnings += [f"{name}: not scored again, since {why}." for name, why in skipped.items()]
    return Verification(
        mismatches=tuple(_mismatches(old, new, tolerance)),
        rescored=len(new),
        systems=systems,
        largest_difference=float(np.nanmax(gaps)) if np.isfinite(gaps).any() else None,
        warnings=tuple(warnings),
    )


def _mismatches(old: pd.DataFrame, new: pd.DataFrame, tolerance: float) -> Iterator[str]:
    alike = np.isclose(old, new, rtol=0, atol=tolerance, equal_nan=True)
    for row, column in zip(*np.nonzero(~alike), strict=True):
        task, system, seed = old.index[row]
        yield (
            f"{system}, task '{task}', seed {seed}: {old.columns[column]} was released as "
            f"{old.iloc[row, column]:.6g}, but is {new.iloc[row, column]:.6g} here."
        )
