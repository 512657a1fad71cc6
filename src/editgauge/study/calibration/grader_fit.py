"""Fitting a grader's biases and weights. The shipped graders and `calibrate` both use it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
import scipy

from editgauge.results.grader import Grade, Grader, Term
from editgauge.results.verdict import MAX_LOSS
from editgauge.stats.ranks import Numbers

Cost = Callable[[Numbers], float]
"""A negative log-likelihood, given the loss of each output in each dimension."""

_PRIOR_SD = 1.0  # Of a bias, and of the log of a weight.
_MIN_WEIGHT = 1e-6
_MAX_LOG_WEIGHT = 50  # A line search can try weights that overflow. No fit comes near this one.
_MAX_OTHER = 5  # The bound, either way, of a parameter that is fitted beside the grader.


@dataclass(frozen=True, eq=False)
class Amounts:
    """Some outputs' measures, laid out for one grader.

    Attributes:
        excess: Outputs × measures: by how much each is over its usual amount.
        membership: Measures × dimensions: 1 where the dimension has the measure.
        taken: Outputs × dimensions: whether any of the dimension's measures was taken.
    """

    excess: Numbers
    membership: Numbers
    taken: Numbers

    @classmethod
    def of(cls, grader: Grader, table: pd.DataFrame) -> Self:
        """Lay out a table with a row per output and a column per measure."""
        terms = [(name, t) for grade in grader.values() for name, t in grade.measures.items()]
        values = table.reindex(columns=[name for name, _ in terms]).to_numpy(float)
        sizes = [len(grade.measures) for grade in grader.values()]
        membership = np.eye(len(grader)).repeat(sizes, axis=0)
        excess = np.nan_to_num(values - [term.usual for _, term in terms]).clip(0)
        return cls(excess, membership, np.isfinite(values) @ membership > 0)

    def losses(self, grader: Grader) -> Numbers:
        """Return −ln of each dimension: outputs × dimensions."""
        return self.losses_at(parameters_of(grader))

    def losses_at(self, parameters: Numbers) -> Numbers:
        """Do the same for a vector of biases and then log weights."""
        biases, logs = np.split(parameters, [self.membership.shape[1]])
        costs = (self.excess * np.exp(np.minimum(logs, _MAX_LOG_WEIGHT))) @ self.membership
        return np.asarray(np.logaddexp(0, costs - biases).clip(max=MAX_LOSS) * self.taken)


def parameters_of(grader: Grader) -> Numbers:
    """Return the biases, and then the logs of the weights."""
    weights = [term.weight for grade in grader.values() for term in grade.measures.values()]
    biases = [grade.bias for grade in grader.values()]
    return np.concatenate([biases, np.log(np.maximum(weights, _MIN_WEIGHT))])


def with_parameters(grader: Grader, parameters: Numbers) -> dict[str, Grade]:
    """Return the grader with those biases and log weights, to four digits."""
    biases, logs = np.split(parameters, [len(grader)])
    weights = iter(np.exp(logs))
    return {
        name: Grade(
            description=grade.description,
            bias=round(float(bias), 3),
            measures={
                measure: Term(usual=term.usual, weight=float(f"{next(weights):.4g}"))
                for measure, term in grade.measures.items()
            },
        )
        for (name, grade), bias in zip(grader.items(), biases, strict=True)
    }


def fit_grader(prior: Grader, amounts: Amounts, cost: Cost) -> dict[str, Grade]:
    """Return the most probable grader. Weights stay positive, so more of a fault never helps."""
    return fit_grader_with(prior, amounts, lambda losses, _: cost(losses), [np.empty(0)])[0]


def fit_grader_with(
    prior: Grader,
    amounts: Amounts,
    cost: Callable[[Numbers, Numbers], float],
    starts: Sequence[Numbers],
) -> tuple[dict[str, Grade], Numbers]:
    """Do as `fit_grader` together with other parameters, and return those too.

    Args:
        cost: Takes the losses and the other parameters, and includes their prior.
        starts: Values of the other parameters to search from. The best result is kept.
    """
    start = parameters_of(prior)
    size = len(start)

    def others(values: Numbers) -> Numbers:
        # Squashed, since L-BFGS-B can step past its own bounds by a rounding error, and then raise.
        return np.asarray(_MAX_OTHER * np.tanh(values[size:] / _MAX_OTHER))

    def total(values: Numbers) -> float:
        shift = (values[:size] - start) / _PRIOR_SD
        return cost(amounts.losses_at(values[:size]), others(values)) + float(shift @ shift) / 2

    fits = (
        scipy.optimize.minimize(total, np.r_[start, first], method="L-BFGS-B") for first in starts
    )
    best = min(fits, key=lambda fit: fit.fun).x
    return with_parameters(prior, best[:size]), others(best)


def surprise(losses: Numbers, passed: Numbers) -> Numbers:
    """Return −ln of the chance of each verdict, where exp(−loss) is that of a pass."""
    return np.where(passed, losses, -np.log(1e-4 - np.expm1(-losses)))
