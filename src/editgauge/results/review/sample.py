"""Which of a system's outputs a review asks about, and which labels form a random sample."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from editgauge.results.data import RunData, SystemInfo
from editgauge.results.review.records import Review, label_key

MIN_TASKS = 10
"""The fewest tasks of a larger sample that give an estimate."""

MAX_SKIPPED = 0.1
"""The share of a sample that may have been skipped. Intervals allow for any answer to those."""


def reviewable(run: RunData) -> Iterator[SystemInfo]:
    """Yield the systems whose files the run has digests of. Anchors have no files."""
    return (system for system in run.info.systems if system.outputs is not None)


def output_key(review: Review, system: SystemInfo, task: str, seed: int) -> str | None:
    """Return the `label_key` of an output, if it has a file."""
    picture = (system.outputs or {}).get(seed, {}).get(task)
    return picture and label_key(review.tasks[task], picture)


def drawn_seed(review: Review, system: SystemInfo, task: str) -> int:
    """Return the one seed of a task that is reviewed."""
    # The digest's start decides the order of tasks, and its end is independent of that.
    number = 0 if review.first_seed else int(review.tasks[task][-6:], 16)
    return system.seeds[number % len(system.seeds)]


def drawn_outputs(run: RunData, review: Review, system: SystemInfo) -> pd.DataFrame:
    """Return one output of every task, in the drawing order.

    The columns are `task`, `seed`, `row` (its position in `run.scores`), `key` ("" unless there is
    a picture to show), `fault`, `inherited`, `answered`, and `usable`: 1, 0, or NaN without a
    label. A missing output has 0, though it is not `answered`.
    """
    table = pd.DataFrame({"task": list(review.tasks)})
    table["seed"] = [drawn_seed(review, system, task) for task in review.tasks]
    rows = run.scores[["task", "seed", "status"]].assign(row=np.arange(len(run.scores)))
    table = table.merge(rows[(run.scores["system"] == system.name).to_numpy()], how="left")
    keys = [
        (status == "ok" and output_key(review, system, task, seed)) or ""
        for task, seed, status in zip(table["task"], table["seed"], table["status"], strict=True)
    ]
    labels = [review.labels.get(key) for key in keys]
    answers = np.array([label and label.usable for label in labels], dtype=float)
    return table.drop(columns="status").assign(
        key=keys,
        fault=pd.Series([label.fault if label else None for label in labels], dtype=object),
        inherited=[bool(label and label.inherited) for label in labels],
        answered=~np.isnan(answers),
        usable=np.where([bool(key) for key in keys], answers, 0),
    )


def answered_length(outputs: pd.DataFrame, max_skipped: float = MAX_SKIPPED) -> int:
    """Return how far down the order of `drawn_outputs` the labels go, but for a few skipped ones.

    Any first part of the order is a random sample. Labels beyond a longer gap may have been chosen.
    """
    skipped = outputs["usable"].isna().to_numpy()
    lengths = np.arange(1, len(skipped) + 1)
    # A missing output needs no answer, so it does not show that the reviewer came this far.
    last_shown = np.maximum.accumulate(np.where(outputs["key"] != "", lengths, 0))
    reached = ~np.r_[False, skipped][last_shown]
    return int(lengths[reached & (skipped.cumsum() <= max_skipped * lengths)].max(initial=0))


def last_answered(outputs: pd.DataFrame) -> int:
    """Return the length of the order of `drawn_outputs` up to its last label, whatever the gaps."""
    return int(np.flatnonzero(outputs["answered"]).max(initial=-1)) + 1


def with_labelled_sample(run: RunData, review: Review) -> Review:
    """Return the review with its sample grown by the next tasks, as far as they have labels."""
    allowed = 0 if review.sample else MAX_SKIPPED
    for system in reviewable(run):
        outputs = drawn_outputs(run, review, system)
        done = outputs.head(answered_length(outputs, allowed))
        # A few hand-picked tasks can be the next ones by chance.
        if done["answered"][review.sample :].sum() >= MIN_TASKS or len(done) == len(outputs):
            review = review.with_sample(last_answered(done))
    return review
