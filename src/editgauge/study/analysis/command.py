"""The results of a study or a table of votes, and the scores that they are compared with."""

import logging
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from editgauge.core.cache.store import Cache
from editgauge.core.errors import InputError
from editgauge.core.folders import lock_folder
from editgauge.core.paths import PathLike
from editgauge.core.text import listed
from editgauge.core.wording import option
from editgauge.metrics.protocols.files import load_protocol
from editgauge.results.files import REPORT_PAGE, as_run, load_run
from editgauge.results.metric_check import MetricCheck, Statistic
from editgauge.results.model import ROW_KEYS, Run
from editgauge.results.report.saving import save_run
from editgauge.scoring.locate import only_system, require_scored_suite, require_scored_systems
from editgauge.scoring.rescoring import rescore
from editgauge.study.analysis.analyze import analyze
from editgauge.study.analysis.picture_columns import with_exported_materials
from editgauge.study.analysis.rated_scores import (
    SYSTEM_COLUMNS,
    names_in,
    rated_scores,
    run_sources,
)
from editgauge.study.analysis.results import Estimate, StudyResults
from editgauge.study.analysis.score_tables import read_scores
from editgauge.study.analysis.screening import counted
from editgauge.study.analysis.validation import check_metrics
from editgauge.study.analysis.vote_tables import read_votes
from editgauge.study.export import EXPORTED_VOTES
from editgauge.study.folder import open_study
from editgauge.study.judge.log import model_votes
from editgauge.study.review.command import review
from editgauge.study.store import STORE_FILE
from editgauge.study.votes import Votes
from editgauge.suites.tables.names import respell

_KEYS = ["task", "system"]
_BASELINES = Path(__file__).with_name("baselines.toml")

log = logging.getLogger(__name__)


def analyze_study(
    path: PathLike,
    *,
    columns: Mapping[str, str] | None = None,
    reference: str | None = None,
    run: Run | PathLike | None = None,
    scores: PathLike | None = None,
    lower_is_better: Sequence[str] = (),
    baselines: bool | None = None,
) -> StudyResults:
    """Return strengths or rates with their intervals, agreement, and a methods paragraph.

    Args:
        path: A study's folder, or a table of votes (`rater, task, a, b, winner`) or of ratings
            (`rater, task, system, value`).
        columns: For a table, the header that holds one of those columns, as in `{"task": "uid"}`.
        reference: The system whose strength is 0. By default, the strengths' mean is.
        run: A run of the rated outputs. Its metrics are checked against the people, and the
            result joins its report.
        scores: A table of your own scores to check too: `task, system`, then a column each.
        lower_is_better: The columns of `scores` in which that is so.
        baselines: Also check text-image and image-image similarity. By default, if the run
            already used the model that they need.

    Raises:
        InputError: The table has problems, the study's protocol is incomplete or altered, or the
            run scored other pictures than were rated.

    Example:
        >>> editgauge.analyze_study("studies/a").methods
    """
    if lower_is_better and scores is None:
        raise InputError(
            f"{option('lower_is_better')} names columns of {option('scores')}. Give that too."
        )
    if baselines and run is None:
        raise InputError(
            f"{option('baselines')} are computed on a run's outputs. Give {option('run')} too."
        )
    people, models = load_votes(Path(path), columns)
    if run is not None:
        run = as_run(run)
        people = replace(people, sources=people.sources or run_sources(people, run))
    results = analyze(people, models, reference=reference)
    if run is None and scores is None:
        return results
    turned = listed(lower_is_better)
    found = check_against_people(
        people,
        run,
        scores=scores,
        lower_is_better=turned,
        baselines=baselines,
        pass_rates=results.means if results.design == "pass-fail" else {},
    )
    warnings = (*results.warnings, *found.warnings)
    if run and run.path and people.protocol and results.design == "pass-fail":
        try:
            review(run.path, labels=path)
        except InputError as error:
            warnings += (f"The study does not count as the run's review. {error}",)
    return results.model_copy(update={"metric_check": found, "warnings": warnings})


def load_votes(path: Path, columns: Mapping[str, str] | None) -> tuple[Votes, list[Votes]]:
    """Return people's votes, and those of each model judge."""
    if (path / EXPORTED_VOTES).is_file() and not (path / STORE_FILE).exists():
        raise InputError(
            f"{path}: holds a table of votes, but is not a study's own folder. "
            f"Give the table: {path / EXPORTED_VOTES}"
        )
    if not path.is_dir():
        return with_exported_materials(read_votes(path, columns=columns), path), []
    if columns:
        raise InputError(
            f"{path}: is a study's folder, which has no headers. Leave out "
            f"{option('columns', flag='column')}."
        )
    study = open_study(path)
    return study.votes(), model_votes(study)


def check_against_people(
    votes: Votes,
    run: Run | None,
    *,
    scores: PathLike | None,
    lower_is_better: Sequence[str],
    baselines: bool | None,
    pass_rates: Mapping[str, Estimate],
) -> MetricCheck:
    """Check a run's scores, the baselines and a user's own, and add the result to the run."""
    answers, tables = counted(votes), []
    if answers.empty:
        raise InputError("No person's answer counts yet, so there is nothing to check against.")
    unchecked: tuple[str, ...] = ()
    if run is not None:
        answers, run, unchecked = rated_scores(votes, run)
    tasks, systems = set(answers["task"]), set(names_in(answers, SYSTEM_COLUMNS))
    if scores is not None:
        tables.append(
            read_scores(Path(scores), lower_is_better=lower_is_better, tasks=tasks, systems=systems)
        )
    if run is not None:
        turn = {c.name: 1 if c.higher_is_better else -1 for c in run.info.columns}
        tables.append(run.scores.groupby(_KEYS)[list(turn)].mean() * pd.Series(turn))
        # By default, only where it takes no new download.
        if baselines or (baselines is None and "siglip" in run.info.protocol.get("backbones", ())):
            tables += _baseline_scores(run, tasks, systems, required=bool(baselines))
    table = pd.concat(tables[::-1], axis="columns")
    if table.columns.has_duplicates:
        twice = table.columns[table.columns.duplicated()][0]
        raise InputError(f"{scores}: the run has a score named '{twice}' too. Rename that column.")
    found = check_metrics(
        answers,
        table,
        reference=run.info.primary if run else str(table.columns[0]),
        question=votes.protocol.question if votes.protocol else None,
        sources={**(dict(run.groups) if run else {}), **votes.sources},
    )
    spelled, _ = respell(list(pass_rates), sorted(systems), "the votes")
    rates = {
        spelled[name]: Statistic(value=rate.estimate, low=rate.low, high=rate.high)
        for name, rate in pass_rates.items()
    }
    found = found.model_copy(
        update={"warnings": (*unchecked, *found.warnings), "pass_rates": rates}
    )
    if run and run.path:
        _attach(found, run, run.path)
    return found


def _attach(found: MetricCheck, run: Run, path: Path) -> None:
    with lock_folder(path) as folder:
        stored = load_run(folder)
        checked, present = ({(s.name, s.digest) for s in r.info.systems} for r in (run, stored))
        if not checked <= present or stored.info.protocol_digest != run.info.protocol_digest:
            raise InputError(
                f"{folder}: was scored again after this run was read from it, so the study was "
                "not added. Analyze it against the folder as it is."
            )
        save_run(replace(stored, metric_check=found), folder)
    log.info("Added the study to %s.", folder / REPORT_PAGE)


def _baseline_scores(
    run: Run, rated: Collection[str], names: Collection[str], *, required: bool
) -> list[pd.DataFrame]:
    try:
        suite = require_scored_suite(run)
        systems = [s for n in names for s in require_scored_systems(only_system(run, n), suite)]
    except InputError as error:
        if required:
            raise
        log.warning("Warning: the baselines were left out. %s", error)
        return []
    log.info("Computing the similarity baselines.")
    table = rescore(
        replace(suite, tasks=tuple(task for task in suite.tasks if task.id in rated)),
        sorted(systems, key=lambda system: system.name),
        load_protocol(_BASELINES),
        anchors=[system.name for system in run.info.systems if system.anchor],
        cache=Cache(),
    )
    wanted = [name for name in ("text_image", "image_image") if name not in run.scores]
    seen = pd.MultiIndex.from_frame(run.scores[list(ROW_KEYS)])
    return [table.reindex(index=seen, columns=wanted).groupby(_KEYS).mean()]
