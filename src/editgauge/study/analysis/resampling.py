"""People's and metrics' views of the systems, under any weighting of raters and tasks."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from editgauge.stats import bradley_terry
from editgauge.stats.ranks import Numbers
from editgauge.study.analysis.preferences import Indices, Preferences


class Panel:
    """Holds the answers and the scores as arrays, so that a resample is a few sums.

    Attributes:
        scores: Tasks × systems × metrics, higher better, NaN where there is none.
    """

    def __init__(self, answers: pd.DataFrame, preferences: Preferences, scores: Numbers) -> None:
        self.preferences = p = preferences
        self.scores = scores
        self._ratings: tuple[Indices, Indices, Indices, Numbers] | None = None
        if "value" in answers:
            rater, task, system = (
                pd.Index(known).get_indexer(pd.Index(answers[column]))
                for column, known in (("rater", p.raters), ("task", p.tasks), ("system", p.systems))
            )
            self._ratings = rater, task, system, answers["value"].to_numpy(float)

    def people(self, raters: Numbers, tasks: Numbers) -> Numbers:
        """Return each system's mean rating or Bradley–Terry strength; NaN if it has no rank."""
        p, count = self.preferences, len(self.preferences.systems)
        if self._ratings is not None:
            rater, task, system, value = self._ratings
            weights = raters[rater] * tasks[task]
            totals, sizes = (np.bincount(system, w, count) for w in (weights * value, weights))
            return ratio(totals.astype(float), sizes.astype(float))
        weights = raters[p.rater] * tasks[p.task]
        fit = bradley_terry.fit(bradley_terry.win_matrix(p.first, p.second, p.won, count, weights))
        # Groups that never met have no common scale, so only the largest is ranked.
        return np.where(fit.groups == np.bincount(fit.groups).argmax(), fit.strengths, np.nan)

    def metrics(self, tasks: Numbers) -> Numbers:
        """Return metrics × systems: the means over the rated tasks."""
        present = np.isfinite(self.scores)
        totals = np.tensordot(tasks, np.where(present, self.scores, 0), 1)
        return ratio(totals, np.tensordot(tasks, present, 1)).T

    def resamples(self, groups: Indices, count: int) -> Iterator[tuple[Numbers, Numbers]]:
        """Yield weights for raters and tasks, both drawn anew: each is a sample of its kind.

        Args:
            groups: A number per task, equal for tasks that share a source.
        """
        rng = np.random.default_rng(0)

        def draw(size: int) -> Numbers:
            return rng.multinomial(size, np.full(size, 1 / size)).astype(float)

        for _ in range(count):
            yield draw(len(self.preferences.raters)), draw(int(groups.max()) + 1)[groups]


def ratio(totals: Numbers, weights: Numbers) -> Numbers:
    """Divide, giving NaN where nothing has weight."""
    return np.asarray(totals / np.where(weights > 0, weights, np.nan))
