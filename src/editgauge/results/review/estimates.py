"""Usable rates by the reviewer's standard, and their paired differences."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import scipy
from numpy.typing import NDArray

from editgauge.core.record import nan_to_none
from editgauge.core.wording import list_some, quantity
from editgauge.results.data import RunData, RunInfo, SystemInfo
from editgauge.results.review.records import Review
from editgauge.results.review.sample import (
    MIN_TASKS,
    answered_length,
    drawn_outputs,
    last_answered,
    reviewable,
)
from editgauge.results.summary.records import ReviewedRate
from editgauge.results.verdict import ACCEPTED, QUALITY, quality_again
from editgauge.stats.prediction_powered import (
    Corrected,
    corrected_mean,
    predicted_chances,
    weighted_mean,
)
from editgauge.stats.ranks import Numbers

_Flags = NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class Labelled:
    """One reviewed system. Every array has an entry per task, in the order of `Run.slices`.

    Attributes:
        sampled: The task is in the random sample, as far as that was worked through.
        labels: 1 or 0; NaN outside the sample, and where the reviewer skipped the output.
        lowest: With `highest`, every answer up to the sample's last label, and 0 or 1 where there
            is none. A gap may be due to the picture, and then so is the end of `sampled`.
        chances: What the score predicts of the label.
        keys: The `label_key` of the output; "" for a missing one.
    """

    sampled: _Flags
    labels: Numbers
    lowest: Numbers
    highest: Numbers
    chances: Numbers
    keys: NDArray[np.str_]
    groups: NDArray[np.intp]
    rate: ReviewedRate


@dataclass(frozen=True)
class PairedRates:
    """Two systems' rates on the tasks that both samples have, and candidate − baseline."""

    baseline: float
    candidate: float
    difference: Corrected


def labelled_systems(
    run: RunData, only: str | None = None
) -> tuple[dict[str, Labelled], list[str]]:
    """Return the systems that have a corrected rate, and warnings of labels that do not count."""
    if (review := run.review) is None or not review.labels:
        return {}, []
    if only is not None:
        run = replace(run, scores=run.scores[run.scores["system"] == only])
    found, scores = {}, _unfitted_scores(run)
    warnings: list[str] = []
    for system in (s for s in reviewable(run) if only in (None, s.name)):
        outputs = drawn_outputs(run, review, system)
        length = answered_length(outputs.head(review.sample))
        enough = length >= max(min(MIN_TASKS, review.sample), 1)
        warnings += _caveats(review, system, outputs, length if enough else 0)
        if enough:
            reached = max(length, last_answered(outputs.head(review.sample)))
            outputs = outputs.assign(
                sampled=outputs.index < length, reached=outputs.index < reached
            )
            found[system.name] = _labelled(run, scores, outputs)
    return found, warnings


def paired_rates(
    baseline: Labelled, candidate: Labelled, tasks: NDArray[np.intp] | None = None
) -> PairedRates | None:
    """Compare two systems on some tasks or on all. None if their samples share too few."""
    some = slice(None) if tasks is None else tasks
    sampled = (baseline.sampled & candidate.sampled)[some]
    before, after = (np.where(sampled, side.labels[some], np.nan) for side in (baseline, candidate))
    whole = min(baseline.sampled.sum(), candidate.sampled.sum())
    if np.isfinite(after - before).sum() < (min(MIN_TASKS, whole) if tasks is None else MIN_TASKS):
        return None
    # One picture has one label, whichever that would be.
    differs = baseline.keys != candidate.keys
    found = _allowing_for_skipped(
        after - before,
        (candidate.chances - baseline.chances)[some],
        candidate.groups[some],
        lowest=((candidate.lowest - baseline.highest) * differs)[some],
        highest=((candidate.highest - baseline.lowest) * differs)[some],
        least=-1,
    )
    # With the difference's weight, so that the three figures add up.
    both = np.where(np.isnan(after), np.nan, before)
    rate = weighted_mean(both, baseline.chances[some], found.power)
    rate = float(np.clip(rate, max(0, -found.mean), min(1, 1 - found.mean)))
    return PairedRates(rate, rate + found.mean, found)


def protocol_before_fit(info: RunInfo) -> dict[str, Any] | None:
    """Return the protocol that a review goes by instead, if the run's was fitted on its suite."""
    origin = info.protocol.get("calibration", {})
    same_suite = info.suite.digest == origin.get("suite_digest") or (
        info.suite.name == origin.get("suite")
    )
    return (origin.get("before") or None) if same_suite and info.primary == QUALITY.name else None


def _unfitted_scores(run: RunData) -> pd.DataFrame:
    """Return `score` and `accepted` by row, as they were before any calibration on this suite.

    A score that was fitted to the labels agrees with them too well, which would narrow intervals.
    """
    info = run.info
    if before := protocol_before_fit(info):
        score = quality_again(
            info.model_copy(update={"protocol": before}), run.scores, by_words=False
        )
        accepted = (score >= before["threshold"]).astype(float).where(score.notna())
    else:
        column = next(column for column in info.columns if column.name == info.primary)
        score = run.scores[info.primary] * (1 if column.higher_is_better else -1)
        accepted = run.scores.reindex(columns=[ACCEPTED.name])[ACCEPTED.name]
    return pd.DataFrame({"score": score.to_numpy(float), "accepted": accepted.to_numpy(float)})


def _labelled(run: RunData, scores: pd.DataFrame, outputs: pd.DataFrame) -> Labelled:
    table = outputs.join(scores, on="row").set_index("task").loc[run.slices.index]
    sampled, shown = table["sampled"].to_numpy(), (table["key"] != "").to_numpy()
    labels = table["usable"].where(sampled).to_numpy(float)
    axis = run.info.balance or next(iter(run.info.by), None)
    strata = pd.factorize(run.slices[axis])[0] if axis else np.zeros(len(table), np.intp)
    chances = np.zeros(len(table))  # A missing output is known not to be usable.
    chances[shown] = predicted_chances(
        table["score"].to_numpy()[shown], labels[shown], strata[shown]
    )
    groups = pd.factorize(run.groups[run.slices.index])[0]
    lowest, highest = (
        table["usable"].fillna(value).where(table["reached"]).to_numpy(float) for value in (0, 1)
    )
    found = _allowing_for_skipped(labels, chances, groups, lowest=lowest, highest=highest, least=0)

    seen = table[shown & ~np.isnan(labels)]
    decided = seen.dropna(subset="accepted")
    rate = ReviewedRate(
        mean=found.mean,
        low=nan_to_none(found.low),
        high=nan_to_none(found.high),
        n=found.n,
        skipped=int((lowest < highest).sum()),
        agreement=nan_to_none((decided["accepted"] == decided["usable"]).mean()),
        auc=_auc(seen.dropna(subset="score")),
        faults=dict(Counter(seen["fault"][seen["usable"] == 0].dropna()).most_common()),
    )
    return Labelled(
        sampled, labels, lowest, highest, chances, table["key"].to_numpy(str), groups, rate
    )


def _allowing_for_skipped(
    labels: Numbers,
    chances: Numbers,
    groups: NDArray[np.intp],
    *,
    lowest: Numbers,
    highest: Numbers,
    least: float,
) -> Corrected:
    """Let the interval hold whatever the skipped answers would have been (Manski's bounds)."""
    found = corrected_mean(labels, chances, groups, least=least)
    if np.isfinite(lowest).sum() == found.n:
        return found
    cases = [found, *(corrected_mean(y, chances, groups, least=least) for y in (lowest, highest))]
    low, high = min(case.low for case in cases), max(case.high for case in cases)
    p = max(case.p for case in cases) if low * high > 0 else 1
    return replace(found, low=low, high=high, p=p)


def _auc(seen: pd.DataFrame) -> float | None:
    good, bad = (seen["score"][seen["usable"] == value] for value in (1, 0))
    if good.empty or bad.empty:
        return None
    wins = scipy.stats.mannwhitneyu(good, bad, method="asymptotic").statistic
    return float(wins / (len(good) * len(bad)))


def _caveats(
    review: Review, system: SystemInfo, outputs: pd.DataFrame, length: int
) -> Iterator[str]:
    """Say where labels come from and what keeps some out, given how many tasks count."""
    answered = outputs["answered"]
    open_tasks = outputs["task"][outputs["usable"].isna()]
    if len(skipped := open_tasks[open_tasks.index < length]):
        yield (
            f"{system.name}: the review skips {quantity(len(skipped), 'output')} "
            f"({list_some(skipped)}), so its rate may be biased, and its interval allows for "
            "either answer to each. Run `editgauge review` to label them."
        )
    if left := int(answered[length : review.sample].sum()):
        yield (
            f"{system.name}: {quantity(left, 'label')} cannot count yet, since outputs that were "
            f"drawn before them have none, or they are under {MIN_TASKS}. Labelling only some "
            "rows could bias the rate: finish the sample."
        )
    elif 0 < length < review.sample:
        yield (
            f"{system.name}: only the first {length:,} of the sample's {review.sample:,} tasks "
            "are reviewed. They are a random sample too, but a smaller one."
        )
    if outside := int(answered[review.sample :].sum()):
        yield (
            f"{system.name}: the rate leaves out {quantity(outside, 'label')} of tasks that were "
            "not drawn at random."
        )
    if inherited := int((answered & outputs["inherited"]).sum()):
        come = "comes from an earlier review" if inherited == 1 else "come from earlier reviews"
        yield (
            f"{system.name}: {quantity(inherited, 'label')} {come} of the same pictures. To start "
            "again, run `editgauge review` with --restart."
        )
