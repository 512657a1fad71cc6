"""A mean from a few labels and a prediction for every task: PPI++ (arXiv 2311.01453).

The labelled tasks are a random sample of all. What is estimated is the mean over tasks like these,
as with every other interval here, so the doubt does not vanish once all are labelled.
"""

from dataclasses import dataclass, replace

import numpy as np
import scipy
from numpy.typing import NDArray

from editgauge.stats.moments import TAIL, Moments, half_width, mean_moments
from editgauge.stats.ranks import Numbers

MIN_STRATUM = 20
"""The fewest labels with which a stratum gets a rate of its own."""

_PRIOR_SD, _STRATUM_PRIOR_SD = 4.0, 1.0  # In log-odds. They keep a perfect score's fit finite.
_NEWTON_STEPS = 25

_Codes = NDArray[np.intp]


@dataclass(frozen=True)
class Corrected:
    """A prediction-powered mean.

    Attributes:
        low: With `high`, its 95% interval; NaN with under two independent labels.
        p: The two-sided p-value of a mean of 0.
        power: The weight that the predictions got, from 0 to 1 (lambda).
        variance: That of the mean.
        residual: The variance of one label about its weighted prediction.
        n: The number of labels.
    """

    mean: float
    low: float
    high: float
    p: float
    power: float
    variance: float
    residual: float
    n: int


def predicted_chances(scores: Numbers, labels: Numbers, strata: _Codes) -> Numbers:
    """Turn a score of any range and direction into each task's chance of the label 1.

    It is a logistic fit on the score's ranks and the larger strata. A labelled task gets the
    prediction of a fit without it (by one Newton step), so that its error is an honest one.

    Args:
        scores: NaN where a task has none.
        labels: 0 or 1; NaN where a task has none.
        strata: A number from 0 per task.
    """
    known, scored = ~np.isnan(labels), np.isfinite(scores)
    ranks = np.zeros(len(scores))
    ranks[scored] = scipy.special.ndtri(scipy.stats.rankdata(scores[scored]) / (scored.sum() + 1))
    large = np.flatnonzero(np.bincount(strata[known]) >= MIN_STRATUM)
    features = np.column_stack([np.ones(len(scores)), ranks, ~scored, strata[:, None] == large])
    prior = np.diag(np.r_[[_PRIOR_SD] * 3, [_STRATUM_PRIOR_SD] * len(large)] ** -2)

    x, y, weights = features[known], labels[known], np.zeros(len(prior))
    for _ in range(_NEWTON_STEPS):
        fitted = scipy.special.expit(x @ weights)
        spread = fitted * (1 - fitted)
        inverse = np.linalg.inv((x.T * spread) @ x + prior)
        step = inverse @ (x.T @ (y - fitted) - prior @ weights)
        weights += step / max(1, np.abs(step).max() / 2)
        if np.abs(step).max() < 1e-8:
            break
    odds, influence = features @ weights, ((x @ inverse) * x).sum(axis=1)
    odds[known] -= influence * (y - fitted) / (1 - influence * spread)
    return np.asarray(scipy.special.expit(odds))


def tuned_power(labels: Numbers, predictions: Numbers) -> float:
    """Return the predictions' weight that makes the variance least, clipped to between 0 and 1.

    The paper divides by the variance of all predictions. With that of the labelled ones, this is a
    regression's slope, whose errors above and below the line partly cancel.
    """
    known = ~np.isnan(labels)
    if known.all() or np.ptp(predictions[known]) < 1e-9:
        return 0.0
    variance, covariance = np.cov(predictions[known], labels[known])[0]
    return float((~known).mean() * np.clip(covariance / variance, 0, 1))


def weighted_mean(labels: Numbers, predictions: Numbers, power: float) -> float:
    """Return the labels' mean, moved by how the other tasks' predictions differ from theirs."""
    known = ~np.isnan(labels)
    shift = predictions[~known].mean() - predictions[known].mean() if power else 0
    return float(labels[known].mean() + power * shift)


@np.errstate(divide="ignore", invalid="ignore")
def corrected_mean(
    labels: Numbers, predictions: Numbers, groups: _Codes, *, least: float = 0
) -> Corrected:
    """Return the mean that labelling every task would give, with its 95% interval.

    The interval holds however poor the predictions are. As in `mean_intervals`, it is a
    cluster-robust t interval with a score bound on its long side.

    Args:
        labels: From `least` to 1; NaN for the tasks outside the sample.
        predictions: One per task, made without that task's label.
        groups: A number per task. Tasks that share one are not independent.
        least: 0 for a rate, and −1 for a difference of rates.
    """
    known, power = ~np.isnan(labels), tuned_power(labels, predictions)
    mean = float(np.clip(weighted_mean(labels, predictions, power), least, 1))
    explained = predictions * (power / (~known).mean() if power else 0)
    errors = (labels - explained)[known]
    # Each task's part in the estimate, so that those of one source can be summed.
    parts = explained.copy()
    parts[known] += (errors - errors.mean()) / known.mean()
    whole, sample = _moments(parts, groups), _moments(errors, groups[known])
    count = max(float(sample.groups[0]), 1 + 1e-9)
    # The sample's errors are centred on their own mean, which the whole run's CR2 cannot know.
    variance = whole.variance * count / (count - 1) * (1 - 1 / whole.groups)
    moments = replace(sample, variance=variance, third=whole.third)

    # Labels that all agree with their predictions show no spread, yet may have missed errors.
    unseen = 1 - TAIL ** (1 / count)  # Clopper–Pearson
    below = max(float(half_width(moments, side=-1)[0]), unseen * (mean - least))
    above = max(float(half_width(moments, side=1)[0]), unseen * (1 - mean))
    low, high = max(mean - below, least), min(mean + above, 1)
    t = abs(mean) / np.sqrt(variance[0]) if mean else 0
    several = count > 1 + 1e-6
    p = 2 * scipy.special.stdtr(moments.dof[0], -t) if several and low * high > 0 else 1
    return Corrected(
        mean=mean,
        low=low if several else np.nan,
        high=high if several else np.nan,
        p=float(p),
        power=power,
        variance=float(variance[0]),
        residual=float(errors.var()),
        n=int(known.sum()),
    )


def shrinkage(found: Corrected, sizes: NDArray[np.intp]) -> Numbers:
    """Return by what factor the interval would shrink with each of some larger samples."""
    if not found.variance > 0:
        return np.asarray(found.n / sizes)  # It is all room for unseen errors.
    saved = found.residual * (1 / found.n - 1 / sizes)
    return np.asarray(np.sqrt(np.maximum(1 - saved / found.variance, found.n / sizes)))


def _moments(values: Numbers, groups: _Codes) -> Moments:
    return mean_moments(values[:, None], np.zeros(1, dtype=bool), groups, None)
