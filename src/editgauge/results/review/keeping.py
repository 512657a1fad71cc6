"""Carrying labels from one run to the next.

A run's own `review.json` is the record. A copy of every label lies in the cache's folder, outside
what is ever evicted, and there a later run finds those of the pictures that it scores again.
"""

import logging
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from filelock import FileLock
from pydantic import Field

from editgauge.core.atomic import write_atomically
from editgauge.core.cache.store import cache_folder
from editgauge.core.errors import EditgaugeError
from editgauge.core.record import Record, parse_stored
from editgauge.core.wording import quantity
from editgauge.results.model import Run
from editgauge.results.review.drawing import drawing_order
from editgauge.results.review.records import REVIEW_FORMAT, Label, Review, latest
from editgauge.results.review.sample import (
    MIN_TASKS,
    drawn_outputs,
    last_answered,
    output_key,
    reviewable,
    with_labelled_sample,
)
from editgauge.suites.model import Suite

_KNOWN_FILE = "labels.json"
_LOCK_SECONDS = 10

log = logging.getLogger(__name__)


class _Draw(Record):
    tasks: tuple[str, ...]
    first_seed: bool


class _Known(Record):
    """Every review's `labels` and `sheets`, and the last sample of each suite, by its digest."""

    format_version: int = REVIEW_FORMAT
    labels: dict[str, Label] = Field(default_factory=dict)
    sheets: tuple[str, ...] = ()
    draws: dict[str, _Draw] = Field(default_factory=dict)


def remember(review: Review, suite_digest: str) -> None:
    """Let later runs find a review's labels and its sample."""
    path = cache_folder() / _KNOWN_FILE
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_suffix(".lock"), timeout=_LOCK_SECONDS):
            known = _read_known(path)
            draw = _Draw(tasks=tuple(review.drawn), first_seed=review.first_seed)
            last = known.draws.get(suite_digest, draw)
            if last.model_copy(update={"tasks": last.tasks[: review.sample]}) == draw:
                draw = last  # The labels of a larger sample are still known.
            merged = _Known(
                labels=latest(known.labels, review.labels),
                sheets=review.with_sheets(known.sheets).sheets,
                draws=known.draws | {suite_digest: draw},
            )
            write_atomically(path, merged.model_dump_json())
    except (OSError, EditgaugeError) as error:
        log.warning("Warning: the labels are in the run, but later runs will lack them. %s", error)


def with_known_labels(run: Run, review: Review) -> Review:
    """Return a run's review with what was said of its pictures in other runs."""
    known = _recall()
    keys = {
        output_key(review, system, task, seed)
        for system in reviewable(run)
        for seed in system.seeds
        for task in review.tasks
    }
    labels = {
        key: label.model_copy(update={"inherited": True})
        for key, label in known.labels.items()
        if key in keys and (key not in review.labels or review.labels[key].time < label.time)
    }
    review = review.with_labels(labels).with_sheets(known.sheets)
    draw = known.draws.get(run.info.suite.digest)
    if draw and not review.sample and review.tasks.keys() >= set(draw.tasks):
        review = _with_draw(run, review, draw)
    return with_labelled_sample(run, review)


def lost_answers(before: Review, after: Review) -> Iterator[str]:
    """Say how many of a review's answers have since been replaced, and how many withdrawn."""
    changed = [
        after.labels[key].usable
        for key, label in before.answers.items()
        if after.labels[key].usable != label.usable
    ]
    withdrawn = changed.count(None)
    if replaced := len(changed) - withdrawn:
        yield f"{quantity(replaced, 'label')} replaced by the opposite answer, which came later."
    if withdrawn:
        yield f"{quantity(withdrawn, 'label')} withdrawn."


def with_earlier_review(run: Run, suite: Suite, earlier: Review | None) -> Run:
    """Give a run that was just scored the labels of its folder's `earlier` review and others."""
    if earlier is None and not (cache_folder() / _KNOWN_FILE).exists():
        return run
    review = Review(tasks=drawing_order(suite))
    if earlier and earlier.tasks == review.tasks:
        review = earlier
    elif earlier:  # The suite has changed, and with it the order.
        review = earlier.model_copy(update={"tasks": review.tasks, "sample": 0})
        review = with_labelled_sample(run, review)
    known = with_known_labels(run, review)
    for sentence in lost_answers(review, known):
        log.warning("Warning: through another run's review, %s", sentence)
    return replace(run, review=known if earlier or known.answers else None)


def _with_draw(run: Run, review: Review, draw: _Draw) -> Review:
    """Take over an earlier sample up to its last label, with the gaps of outputs that changed."""
    # A study drew other tasks than the usual order has first, and comparisons need the same.
    review = review.following(draw.tasks, draw.first_seed)
    drawn = (drawn_outputs(run, review, system).head(review.sample) for system in reviewable(run))
    reached = max(map(last_answered, drawn), default=0)
    sample = reached and max(reached, min(MIN_TASKS, review.sample))
    return review.model_copy(update={"sample": sample})


def _recall() -> _Known:
    try:
        return _read_known(cache_folder() / _KNOWN_FILE)
    except (OSError, EditgaugeError) as error:
        log.warning("Warning: the labels of other runs were left out. %s", error)
        return _Known()


def _read_known(path: Path) -> _Known:
    if not path.exists():
        return _Known()
    fix = "Delete it: each run keeps its own labels."
    return parse_stored(_Known, path.read_bytes(), path, newest=REVIEW_FORMAT, fix=fix)
