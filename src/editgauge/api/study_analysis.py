"""The results of a study, or of a plain table of votes."""

from collections.abc import Mapping
from pathlib import Path

from editgauge.api.inputs import PathLike
from editgauge.core.errors import InputError
from editgauge.study.analyze import analyze
from editgauge.study.folder import open_study
from editgauge.study.judge_log import model_votes
from editgauge.study.results import StudyResults
from editgauge.study.vote_tables import read_votes
from editgauge.study.votes import Votes


def analyze_study(
    path: PathLike, *, columns: Mapping[str, str] | None = None, reference: str | None = None
) -> StudyResults:
    """Return strengths or rates with their intervals, agreement, and a methods paragraph.

    Args:
        path: A study's folder, or a table of votes (`rater, task, a, b, winner`) or of ratings
            (`rater, task, system, value`).
        columns: For a table, the header that holds one of those columns, as in `{"task": "uid"}`.
        reference: The system whose strength is 0. By default, the strengths' mean is.

    Raises:
        InputError: The table has faults, or the study's protocol is incomplete or altered.
    """
    people, models = _load_votes(Path(path), columns)
    return analyze(people, models, reference=reference)


def _load_votes(path: Path, columns: Mapping[str, str] | None) -> tuple[Votes, list[Votes]]:
    """Return people's votes, and those of each model judge."""
    if not path.is_dir():
        return read_votes(path, columns=columns), []
    if columns:
        raise InputError(f"{path}: is a study's folder, which has no headers. Leave out --column.")
    study = open_study(path)
    return study.votes(), model_votes(study)
