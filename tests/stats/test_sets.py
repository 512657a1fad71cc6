import math

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from editgauge.stats import frechet_distance
from editgauge.stats.sets import RealSet
from tests.stats.set_simulation import SHAPES, sampler, simulate


def two_sets(n, d=8):
    rng = np.random.default_rng(n)
    return rng.normal(0.5, 1.3, (n, d)), rng.normal(size=(n, d))


def share_within(points, centres):
    """Kynkäänniemi et al.'s definition, by sorting every distance."""
    radii = np.sort(cdist(centres, centres), axis=1)[:, min(3, len(centres) - 1)]
    return (cdist(points, centres) <= radii).any(axis=1).mean()


@pytest.mark.parametrize("n", [2, 3, 40])
def test_values_equal_their_definitions(n):
    x, y = two_sets(n)

    def mean_kernel(a, b):
        pairs = [(i, j) for i in range(n) for j in range(n) if a is not b or i != j]
        return np.mean([(a[i] @ b[j] / 8 + 1) ** 3 for i, j in pairs])

    found = RealSet(y).compare(x)
    assert found.frechet == frechet_distance(x, y)
    assert found.kid == pytest.approx(mean_kernel(x, x) + mean_kernel(y, y) - 2 * mean_kernel(x, y))
    assert (found.precision, found.recall) == (share_within(x, y), share_within(y, x))


def test_kid_of_one_distribution_is_zero_on_average_and_keeps_its_sign():
    draw = sampler("flat", 16, np.random.default_rng(0))
    values = np.array([RealSet(draw(3)).compare(draw(3)).kid for _ in range(1000)])
    assert abs(values.mean()) < 3 * values.std() / math.sqrt(1000)
    assert (values < 0).mean() > 0.4


def test_a_collapsed_system_has_precision_and_no_recall():
    _, real = two_sets(50)
    found = RealSet(real).compare(np.tile(real[0] + 0.01, (50, 1)))
    assert (found.precision, found.recall) == (1, 0)


def test_the_floor_of_precision_holds_out_each_real_image():
    _, real = two_sets(30)
    held_out = [share_within(real[[i]], np.delete(real, i, axis=0)) for i in range(30)]
    assert RealSet(real).floors().precision == pytest.approx(np.mean(held_out))


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("n", [7, 45, 300])
def test_the_frechet_floor_is_that_of_two_full_sets_and_not_of_halves(shape, n):
    found = simulate(shape, n, features=96, repeats=1500 // n)
    assert found["floor"] == pytest.approx(1, abs=0.1)
    assert found["halves"] > 1.15
    if n > 16:
        assert abs(found["extrapolated"] - 1) < abs(found["plain"] - 1) / 5


def test_too_few_images_give_no_floor_and_equal_ones_no_error():
    assert math.isnan(RealSet(two_sets(3)[1]).floors().frechet)
    same = RealSet(np.ones((20, 4)))
    assert same.floors().frechet == 0
    assert same.compare(np.ones((20, 4)))[2:] == (0, 1, 1)
