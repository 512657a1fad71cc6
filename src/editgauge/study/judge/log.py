"""A model judge's answers: a file per model in the study's `judges` folder, apart from people's."""

import json
import math
import os
import re
from collections.abc import Iterator
from pathlib import Path

import pandas as pd
from pydantic import ValidationError

from editgauge.core.digests import digest_data
from editgauge.core.errors import InputError
from editgauge.core.record import Record
from editgauge.study.folder import Study
from editgauge.study.votes import PAIR_COLUMNS, RATING_COLUMNS, RECORD_COLUMNS, Votes

LOG_FORMAT = 1


class Judgement(Record):
    """One request to a model, and what came of it.

    Attributes:
        systems: In the order shown.
        turned: This is the item's second order.
        request: A digest of everything that was sent.
        answer: None for a failure, whose `reply` is what could not be read, or the error.
    """

    format_version: int = LOG_FORMAT
    model: str
    task: str
    systems: tuple[str, ...]
    turned: bool
    kind: str
    correct: bool | None = None
    request: str
    answer: str | None
    reply: str


def log_file(study: Study, model: str) -> Path:
    """Return where a model's answers are kept. Its name may hold anything."""
    readable = re.sub(r"[^A-Za-z0-9]+", "-", model)[:60].strip("-")
    return study.path / "judges" / f"{readable}-{digest_data(model)[:8]}.jsonl"


def append(path: Path, judgement: Judgement) -> None:
    """Add an answer durably, since it may have been paid for."""
    with path.open("a", encoding="utf-8") as file:
        # The line break comes first, so that a line cut short by a crash spoils no other.
        file.write("\n" + judgement.model_dump_json())
        file.flush()
        os.fsync(file.fileno())


def read_log(path: Path) -> list[Judgement]:
    """Return the latest judgement of each item and order."""
    latest = {(j.task, j.systems, j.turned, j.kind): j for j in _lines(path)}
    return [latest[key] for key in sorted(latest)]


def model_votes(study: Study) -> list[Votes]:
    """Return each judge's votes. A failure is counted, and is no vote."""
    logs = (read_log(path) for path in sorted((study.path / "judges").glob("[!.]*.jsonl")))
    return [_votes(study, judgements) for judgements in logs if judgements]


def _lines(path: Path) -> Iterator[Judgement]:
    for number, line in enumerate(path.read_bytes().split(b"\n") if path.exists() else (), 1):
        try:
            record = json.loads(line)
        except ValueError:  # Blank, or cut short. It will be asked again.
            continue
        try:
            judgement = Judgement.model_validate(record)
        except ValidationError:
            judgement = None
        if judgement is None or judgement.format_version > LOG_FORMAT:
            raise InputError(
                f"{path}:{number}: is not an answer that this editgauge can read. Upgrade "
                "editgauge, or remove the line."
            )
        yield judgement


def _votes(study: Study, judgements: list[Judgement]) -> Votes:
    design = study.protocol.design
    rows = [
        (
            *(j.model, j.task, *j.systems),
            j.answer if design == "pairwise" else study.protocol.value(j.answer),
            *(j.kind, math.nan if j.correct is None else float(j.correct), math.nan, math.nan),
        )
        for j in judgements
        if j.answer is not None
    ]
    columns = PAIR_COLUMNS if design == "pairwise" else RATING_COLUMNS
    return Votes(
        design,
        pd.DataFrame(rows, columns=[*columns, *RECORD_COLUMNS]),
        study.slices,
        model=judgements[0].model,
        failures=len(judgements) - len(rows),
        protocol=study.protocol,
        protocol_digest=study.protocol_digest,
    )
