"""`best`: each task's best accepted output, and what further tries are worth."""

import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np
import pandas as pd
import scipy

from editgauge.core.atomic import filling, require_empty
from editgauge.core.column import REASON
from editgauge.core.errors import InputError, suggest
from editgauge.core.paths import PathLike
from editgauge.core.record import nan_to_none
from editgauge.protocols.verdict import ACCEPTED
from editgauge.runs.files import as_run
from editgauge.runs.model import Run
from editgauge.scoring.locate import only_system, require_scored_suite, require_scored_systems
from editgauge.selection.records import Choice, Selection, Yield
from editgauge.stats.intervals import mean_intervals


def best_outputs(
    run: Run | PathLike, system: str | None = None, *, copy_to: PathLike | None = None
) -> Selection:
    """Choose each task's best accepted output among a system's seeds. No network runs.

    Args:
        run: A run whose protocol gives `accepted`, or its folder.
        system: Needed if the run has several.
        copy_to: A new folder, which gets the chosen files as `<id>.<extension>`.

    Returns:
        The `chosen` outputs, the `unsolved` tasks, and the `yields` of one try, two and so on.

    Raises:
        InputError: The system is unknown, or files that are to be copied have moved or changed.

    Example:
        >>> editgauge.best_outputs("runs/today", "v2", copy_to="picks").unsolved
    """
    run = as_run(run)
    if ACCEPTED.name not in run.scores:
        raise InputError(
            f"{run.path or 'The run'}: its protocol does not say which outputs are accepted. "
            "Score them under material, tryon or edit."
        )
    name = _system(run, system)
    try:
        own = only_system(run, name)
        files = require_scored_systems(own, require_scored_suite(own))[0].files
    except InputError:
        if copy_to is not None:
            raise
        files = {}
    rows = run.scores[run.scores["system"] == name]
    chosen, unsolved = _choices(run, rows, files)
    if copy_to is not None:
        require_empty(Path(copy_to))
        with filling(Path(copy_to)) as folder:
            for choice in chosen:
                file = files[choice.task, choice.seed]
                shutil.copyfile(file, folder / f"{choice.task}{file.suffix}")
    return Selection(
        system=name, chosen=chosen, unsolved=unsolved, yields=tuple(_yields(run, rows))
    )


def _system(run: Run, name: str | None) -> str:
    known = [system.name for system in run.info.systems if not system.anchor]
    if name in known or (name is None and len(known) == 1):
        return name or known[0]
    problem = "has several systems" if name is None else f"has no system '{name}'"
    raise InputError(f"{run.path or 'The run'}: {problem}. {suggest(name or '', known)}")


def _choices(
    run: Run, rows: pd.DataFrame, files: Mapping[tuple[str, int], Path]
) -> tuple[tuple[Choice, ...], tuple[Choice, ...]]:
    notes = run.notes[run.notes["system"] == rows["system"].iloc[0]]
    subjects = notes["subject"].astype(str)
    notes = notes[subjects.str.startswith(REASON) | subjects.isin(["status", ACCEPTED.name])]
    reasons = notes.groupby(["task", "seed"])["text"].agg(tuple).to_dict()
    ranked = rows.assign(quality=rows["quality"].where(rows["status"] == "ok"))
    best = ranked.sort_values(["quality", "seed"], ascending=[False, True]).drop_duplicates("task")
    by_verdict: dict[bool, list[Choice]] = {True: [], False: []}
    for row in best.sort_index().to_dict("records"):
        key = row["task"], row["seed"]
        choice = Choice(
            task=row["task"],
            seed=row["seed"],
            quality=nan_to_none(row["quality"]),
            file=str(files[key]) if key in files else None,
            reasons=reasons.get(key, ()),
        )
        by_verdict[row[ACCEPTED.name] == 1].append(choice)
    return tuple(by_verdict[True]), tuple(by_verdict[False])


def _yields(run: Run, rows: pd.DataFrame) -> Iterator[Yield]:
    """The unbiased pass@k: one less the chance that k of a task's tries are all rejected."""
    accepted = (rows[ACCEPTED.name] == 1).groupby(rows["task"]).sum()
    tries = np.arange(1, rows["seed"].nunique() + 1)
    rejected = (tries[-1] - accepted.to_numpy())[:, None]
    shares = 1 - scipy.special.comb(rejected, tries) / scipy.special.comb(tries[-1], tries)
    found = mean_intervals(shares, [ACCEPTED] * len(tries), groups=run.groups[accepted.index])
    for k, share, low, high in zip(tries, found.mean, found.low, found.high, strict=True):
        yield Yield(tries=int(k), share=share, low=nan_to_none(low), high=nan_to_none(high))
