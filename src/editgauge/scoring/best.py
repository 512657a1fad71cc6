"""Best of N: choosing among a system's seeds."""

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
from editgauge.core.record import Record, nan_to_none
from editgauge.core.wording import quantity
from editgauge.results.documents.layout import (
    Cell,
    Field,
    Report,
    Table,
    interval_cell,
    number_field,
    plain,
)
from editgauge.results.files import as_run
from editgauge.results.model import Run
from editgauge.results.verdict import ACCEPTED
from editgauge.scoring.locate import only_system, require_scored_suite, require_scored_systems
from editgauge.stats.intervals import mean_intervals


class Choice(Record):
    """A task's best try.

    Attributes:
        quality: None if no try could be scored.
        file: None if it is not there, or the run's outputs have moved.
        reasons: Why it is not accepted.
    """

    task: str
    seed: int
    quality: float | None
    file: str | None
    reasons: tuple[str, ...]


class Yield(Record):
    """The share of tasks with an accepted output among so many tries, and its 95% interval."""

    tries: int
    share: float
    low: float | None
    high: float | None


class Selection(Record):
    """One system's best outputs.

    Attributes:
        chosen: For each task that has an accepted output, the one of the highest `quality`.
        unsolved: For each other task, its best try.
        yields: For each number of tries, averaged over every choice of that many seeds.
    """

    system: str
    chosen: tuple[Choice, ...]
    unsolved: tuple[Choice, ...]
    yields: tuple[Yield, ...]


_UNSOLVED_SHOWN = 10


def selection_report(selection: Selection) -> Report:
    """Lay out what tries are worth, and name the tasks that none solved."""
    yields, unsolved = selection.yields, selection.unsolved
    shares = (interval_cell(each.share, each.low, each.high, 2) for each in yields)
    table = Table(
        title="Tasks with an accepted output",
        stub=(number_field("tries", (each.tries for each in yields)),),
        fields=(Field(Cell("share"), tuple(shares)),),
        notes=("The score that chooses also judges, so look at what it chose.",),
    )
    named = [f"None for {c.task}: {'; '.join(c.reasons)}." for c in unsolved[:_UNSOLVED_SHOWN]]
    if len(unsolved) > len(named):
        named.append(f"The JSON form lists all {len(unsolved):,} such tasks.")
    tasks = quantity(len(selection.chosen) + len(unsolved), "task")
    return Report(
        title=plain(f"{selection.system}: best of {len(yields)}"),
        tables=(table,),
        warnings=(),
        verdict=f"There is an accepted output for {len(selection.chosen):,} of {tasks}.",
        findings=tuple(map(plain, named)),
    )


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
    # A judge may have settled a doubt against the order of quality.
    order = [ACCEPTED.name, "quality", "seed"]
    ranked = ranked.assign(accepted=ranked[ACCEPTED.name] == 1)
    best = ranked.sort_values(order, ascending=[False, False, True]).drop_duplicates("task")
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
