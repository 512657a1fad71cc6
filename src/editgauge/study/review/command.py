"""Reviewing a random sample of a run."""

from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from editgauge.core.digests import digest_file
from editgauge.core.errors import InputError
from editgauge.core.folders import lock_folder
from editgauge.core.paths import PathLike
from editgauge.core.wording import option
from editgauge.results.files import holds_run, load_info, load_review, load_run, write_run
from editgauge.results.model import Run
from editgauge.results.report.saving import report_files
from editgauge.results.review.drawing import drawing_order
from editgauge.results.review.estimates import labelled_systems, protocol_before_fit
from editgauge.results.review.keeping import lost_answers, remember, with_known_labels
from editgauge.results.review.records import Label, Review
from editgauge.results.review.sample import reviewable, with_labelled_sample
from editgauge.results.review.standing import review_verdict
from editgauge.results.upgrading import release_of, rescoring_command, successor
from editgauge.scoring.locate import require_scored_suite
from editgauge.study.folder import open_study
from editgauge.study.review.page import page_labels, serve_page
from editgauge.study.review.questions import open_questions, output_files
from editgauge.study.review.result import ReviewResult
from editgauge.study.review.sheets import read_sheet, write_sheet
from editgauge.study.review.studies import with_study

_OUTPUTS_IN_TEN_MINUTES = 150
_MIN_SAMPLE, _MAX_SAMPLE = 30, 100  # Of the default, in tasks.
_USUAL_PORT = 8751  # A page that was left open finds its server there again.


def review(
    run: Run | PathLike,
    *,
    sample: int | None = None,
    export: PathLike | None = None,
    labels: PathLike | None = None,
    restart: bool = False,
    host: str = "127.0.0.1",
    port: int | None = None,
    on_ready: Callable[[str], object] = print,
    progress: bool = False,
) -> ReviewResult:
    """Have a person label a random sample of a run, and correct each system's usable rate by it.

    Without `export` or `labels`, it serves a page until interrupted, unless nothing is left to
    label. The labels join the run's report and comparisons, and serve later runs of these pictures.

    Args:
        run: A run's folder, or a run that has one.
        sample: How many tasks to draw. Each brings one output of every system. By default, as many
            as were drawn before, or about ten minutes' worth.
        export: Write the outputs that have no label to this CSV file, to be filled in.
        labels: Read such a table, a finished pass-fail study's folder, or another run's review.
        restart: First withdraw the sample and every label of the run's pictures.
        host: The address that the page listens on. By default, only this machine can connect.
        port: By default 8751, or any free one if that is taken.
        on_ready: Gets the page's link.
        progress: Show a bar on stderr while the pictures are prepared.

    Returns:
        The corrected rate of each of the `systems`, and what is left to label.

    Raises:
        InputError: The labels have problems, or the pictures are no longer those that were scored.

    Example:
        >>> editgauge.review("runs/today", sample=100, export="labels.csv")
    """
    if (place := run.path if isinstance(run, Run) else run) is None:
        raise InputError(f"A review is kept in the run's folder. Score with {option('out')}.")
    if sample is not None and sample < 1:
        raise InputError(f"{option('sample')}: got {sample}. Give 1 or more tasks.")
    load_info(folder := Path(place))  # Before the lock makes a folder of a mistyped name.
    with lock_folder(folder):
        run = load_run(folder)
        own = _open_review(run).with_labels(page_labels(folder))
        found = with_known_labels(run, own)
        warnings = [f"Through another run's review, {each}" for each in lost_answers(own, found)]
        if restart:
            before, found = found, _restarted(run, found)
            warnings += lost_answers(before, found)
        if labels is not None:
            before, (found, remarks) = found, _with_imported(Path(labels), run, found)
            warnings += [*remarks, *lost_answers(before, found)]
        if sample and sample > len(found.tasks):
            warnings.append(f"The run has only {len(found.tasks):,} tasks, so all are drawn.")
        tasks = sample or found.sample or _default_sample(run)
        found = found.with_sample(tasks)
        if export is not None:
            questions = open_questions(run, found, tasks)
            files = output_files(run, require_scored_suite(run), questions)
            found = write_sheet(Path(export), run, found, files)
        run = replace(run, review=found)
        # Without labels, the reports would come out as they are.
        write_run(run, folder, report_files(run) if found.labels else None)
    remember(found, run.info.suite.digest)
    if export is None and labels is None:
        ports = (_USUAL_PORT, 0) if port is None else (port,)
        serve_page(
            run, found, folder, tasks, host=host, ports=ports, on_ready=on_ready, progress=progress
        )
        found = load_review(folder) or found
    labelled, left_out = labelled_systems(replace(run, review=found))
    return ReviewResult(
        systems={name: system.rate for name, system in labelled.items()},
        verdict=review_verdict(labelled, [system.name for system in reviewable(run)]),
        score=run.info.primary,
        calibrated_on_suite=protocol_before_fit(run.info) is not None,
        sample=found.sample,
        unlabelled=len(open_questions(run, found, found.sample)),
        warnings=(*warnings, *left_out),
    )


def _open_review(run: Run) -> Review:
    """Return a run's review, or a new one.

    Raises:
        InputError: The run does not say which pictures it scored, or its suite is gone.
    """
    info = run.info
    if any(system.outputs is None and not system.anchor for system in info.systems):
        protocol = successor(info.protocol["name"], info.protocol["version"])
        raise InputError(
            f"{run.path}: was scored by {release_of(info)}, which did not record its pictures. "
            f"First run `{rescoring_command(info, run.path, protocol)}`."
        )
    return run.review or Review(tasks=drawing_order(require_scored_suite(run)))


def _restarted(run: Run, found: Review) -> Review:
    """Withdraw each label by a later, empty one. A deleted one would return from the cache."""
    order = drawing_order(require_scored_suite(run))
    found = found.with_labels(dict.fromkeys(found.labels, Label(usable=None)))
    return found.model_copy(update={"tasks": order, "sample": 0, "first_seed": False})


def _default_sample(run: Run) -> int:
    systems = max(len(list(reviewable(run))), 1)
    return min(max(_OUTPUTS_IN_TEN_MINUTES // systems, _MIN_SAMPLE), _MAX_SAMPLE)


def _with_imported(path: Path, run: Run, found: Review) -> tuple[Review, list[str]]:
    """Add labels that were asked for by name, which count even if they were withdrawn before."""
    withdrawn = {key: label for key, label in found.labels.items() if label.usable is None}
    standing = found.model_copy(update={"labels": found.answers})
    merged, warnings = _with_labels_from(path, run, standing)
    now = {"time": datetime.now(UTC)}
    again = {
        k: label.model_copy(update=now) for k, label in merged.answers.items() if k in withdrawn
    }
    return merged.with_labels(withdrawn | again), warnings


def _with_labels_from(path: Path, run: Run, found: Review) -> tuple[Review, list[str]]:
    warnings: list[str] = []
    if not path.is_dir():
        labels, warnings = read_sheet(path, run, found)
        if not labels:
            raise InputError(*warnings, f"{path}: holds no label. Write yes or no under usable.")
        found = found.with_sheets([digest_file(path)])
    elif not holds_run(path):
        return with_study(run, found, open_study(path)), []
    elif other := load_review(path):
        labels = other.labels
        if other.tasks == found.tasks:
            found = found.following(other.drawn, other.first_seed)
    else:
        raise InputError(f"{path}: is a run that has no review. Give one that has.")
    return with_labelled_sample(run, found.with_labels(labels)), warnings
