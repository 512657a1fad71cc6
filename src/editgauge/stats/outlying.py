"""Whether a slice loses more than the noise of the whole run can explain.

A slice's own t test is weak where some of its few tasks collapse, since they widen the spread that
they are set against. The whole run tells much better what noise looks like.
"""

import numpy as np
import scipy
from numpy.typing import NDArray

from editgauge.stats.moments import TAIL

_POWER = 0.9


def chance_of_loss(loss: float, n: float, differences: NDArray[np.float64]) -> float:
    """Return how often n of a run's differences, centred and with random signs, average that loss.

    This is the saddlepoint approximation (Barndorff-Nielsen's r*). Unlike a normal one, it knows
    that one rare failure among a few tasks is no surprise.
    """
    sizes = np.abs(differences - differences.mean())
    if loss <= 1e-3 * sizes.mean():
        return 0.5
    if loss >= sizes.max() * (1 - 1e-6):
        return float((np.mean(np.isclose(sizes, sizes.max())) / 2) ** n)
    loss, sizes = loss / sizes.max(), sizes / sizes.max()

    def tilted(t: float) -> tuple[float, float, float]:
        """The cumulant function of one signed difference, and its first two derivatives."""
        up, down = np.exp(t * (sizes - 1)), np.exp(-t * (sizes + 1))
        total = (up + down).mean()
        mean = (sizes * (up - down)).mean() / total
        return t + np.log(total / 2), mean, (sizes**2 * (up + down)).mean() / total - mean**2

    t = scipy.optimize.brentq(lambda t: tilted(t)[1] - loss, 0, 1e9)
    cumulant, _, variance = tilted(t)
    root = np.sqrt(2 * n * (t * loss - cumulant))
    chance = scipy.special.ndtr(-root - np.log(t * np.sqrt(n * variance) / root) / root)
    return float(min(chance, np.exp(-(root**2) / 2)))  # Chernoff's bound holds at the far end too.


def tasks_to_catch(loss: float, noise: float, tests: int) -> int:
    """Return the size at which a slice with that loss is significant nine times in ten.

    `noise` is the standard deviation of a task's difference.
    """
    bar = -scipy.special.ndtri(TAIL / tests)
    # The second term is what estimating the noise costs (Guenther).
    return int(np.ceil(((bar + scipy.special.ndtri(_POWER)) * noise / loss) ** 2 + bar**2 / 2))
