"""Gathering the scores that a study's people are compared with."""

import logging
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from editgauge.cache.store import Cache
from editgauge.core.errors import InputError
from editgauge.core.folders import lock_folder
from editgauge.core.paths import PathLike
from editgauge.protocols.files import load_protocol
from editgauge.report.saving import save_run
from editgauge.runs.files import REPORT_PAGE, load_run
from editgauge.runs.metric_check import MetricCheck
from editgauge.runs.model import Run
from editgauge.scoring.locate import require_scored_suite, scored_systems
from editgauge.scoring.rescoring import rescore
from editgauge.study.analysis.score_tables import read_scores
from editgauge.study.analysis.screening import counted
from editgauge.study.analysis.validation import check_metrics
from editgauge.study.votes import Votes
from editgauge.tables.names import respell

log = logging.getLogger(__name__)

_KEYS = ["task", "system"]
_SYSTEM_COLUMNS = ["a", "b", "system"]
_BASELINES = Path(__file__).with_name("baselines.toml")


def check_against_people(
    votes: Votes,
    run: Run | PathLike | None,
    *,
    scores: PathLike | None,
    lower_is_better: Sequence[str],
    baselines: bool | None,
) -> MetricCheck:
    """Check a run's scores, the baselines and a user's own, and add the result to the run."""
    answers, tables = counted(votes), []
    if answers.empty:
        raise InputError("No person's answer counts yet, so there is nothing to check against.")
    run = run if run is None or isinstance(run, Run) else load_run(run)
    if run is not None:
        answers = as_in_run(answers, run)
    tasks, systems = set(answers["task"]), set(_cells(answers, _SYSTEM_COLUMNS))
    if scores is not None:
        tables.append(
            read_scores(Path(scores), lower_is_better=lower_is_better, tasks=tasks, systems=systems)
        )
    if run is not None:
        turn = {c.name: 1 if c.higher_is_better else -1 for c in run.info.columns}
        tables.append(run.scores.groupby(_KEYS)[list(turn)].mean() * pd.Series(turn))
        # By default, only where it takes no new download.
        if baselines or (baselines is None and "siglip" in run.info.protocol.get("backbones", ())):
            tables += _baseline_scores(run, tasks, required=bool(baselines))
    table = pd.concat(tables[::-1], axis="columns")
    if table.columns.has_duplicates:
        twice = table.columns[table.columns.duplicated()][0]
        raise InputError(f"{scores}: the run has a score named '{twice}' too. Rename that column.")
    found = check_metrics(
        answers,
        table,
        reference=run.info.primary if run else str(table.columns[0]),
        question=votes.protocol.question if votes.protocol else None,
        sources=dict(zip(run.groups.index, run.groups, strict=True)) if run else None,
    )
    if run and run.path:
        with lock_folder(run.path) as folder:
            save_run(replace(load_run(folder), metric_check=found), folder)
        log.info("Added the study to %s.", folder / REPORT_PAGE)
    return found


def as_in_run(answers: pd.DataFrame, run: Run) -> pd.DataFrame:
    """Spell tasks and systems as the run does, where a spreadsheet or a person changed them."""
    answers = answers.copy()
    for key, columns in (("task", ["task"]), ("system", _SYSTEM_COLUMNS)):
        given = _cells(answers, columns)
        spellings, warnings = respell(given, run.scores[key].unique(), "the votes")
        for column in answers.filter(columns):
            answers[column] = answers[column].map(spellings)
        for warning in warnings:
            log.warning("Warning: %s", warning)
    return answers


def _cells(answers: pd.DataFrame, columns: Sequence[str]) -> list[str]:
    return [name for column in columns if column in answers for name in answers[column]]


def _baseline_scores(run: Run, rated: Collection[str], *, required: bool) -> list[pd.DataFrame]:
    try:
        suite = require_scored_suite(run)
    except InputError as error:
        if required:
            raise
        log.warning("Warning: the baselines were left out. %s", error)
        return []
    log.info("Computing the similarity baselines.")
    table = rescore(
        replace(suite, tasks=tuple(task for task in suite.tasks if task.id in rated)),
        list(scored_systems(run, suite)),
        load_protocol(_BASELINES),
        anchors=[system.name for system in run.info.systems if system.anchor],
        cache=Cache(),
    )
    wanted = [name for name in ("text_image", "image_image") if name not in run.scores]
    return [table.reindex(columns=wanted).groupby(_KEYS).mean()]
