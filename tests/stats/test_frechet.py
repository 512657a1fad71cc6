import numpy as np
import pytest
from scipy import linalg

from editgauge.core.errors import InputError
from editgauge.stats import frechet_distance


def by_matrix_root(x, y):
    """The textbook form, as pytorch-fid computes it."""
    cx, cy = np.cov(x, rowvar=False), np.cov(y, rowvar=False)
    shift = x.mean(axis=0) - y.mean(axis=0)
    return shift @ shift + np.trace(cx + cy - 2 * linalg.sqrtm(cx @ cy).real)


@pytest.mark.parametrize(("n", "m", "d"), [(500, 300, 16), (12, 20, 32), (10, 400, 16)])
def test_equals_the_matrix_root_form(n, m, d):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(n, d)) @ rng.normal(size=(d, d))
    y = rng.normal(1, 2, size=(m, d))
    assert frechet_distance(x, y) == pytest.approx(by_matrix_root(x, y), rel=1e-6)
    assert frechet_distance(y, x) == pytest.approx(frechet_distance(x, y), rel=1e-12)


@pytest.mark.parametrize("n", [2, 5, 200])
def test_scaling_and_shifting_has_a_closed_form(n):
    x = np.random.default_rng(0).normal(size=(n, 24))
    x -= x.mean(axis=0)
    expected = 24 * 0.5**2 + (3 - 1) ** 2 * x.var(axis=0, ddof=1).sum()
    assert frechet_distance(x, 3 * x + 0.5) == pytest.approx(expected, rel=1e-10)


def test_equal_sets_are_at_zero_even_in_half_precision():
    x = np.random.default_rng(0).normal(size=(8, 384)).astype(np.float16)
    assert 0 <= frechet_distance(x, x) < 1e-9


@pytest.mark.parametrize(
    ("x", "message"),
    [
        (np.zeros((1, 3)), "at least 2 rows"),
        (np.zeros(3), "shape"),
        (np.zeros((4, 2)), "2 features per row but y has 3"),
        (np.full((4, 3), np.nan), "NaN"),
    ],
)
def test_bad_features_are_refused(x, message):
    with pytest.raises(InputError, match=message):
        frechet_distance(x, np.zeros((4, 3)))
