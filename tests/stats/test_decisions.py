import numpy as np
import pytest

from editgauge.stats.outlying import chance_of_loss, tasks_to_catch
from tests.stats.decision_simulation import outcomes

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("noise", [0.1, 0.2])
def test_equal_systems_mostly_pass_and_seldom_regress(noise):
    found = outcomes(noise, trials=200)
    assert found["pass"] >= 0.8
    assert found["regression"] <= 0.05


def test_a_slice_is_caught_at_the_size_that_compare_asks_for():
    assert outcomes(0.1, loss=0.1, trials=100)["regression"] >= 0.9
    size = tasks_to_catch(0.1, 0.2, tests=8)
    caught = outcomes(0.2, tasks=7 * size, size=size, loss=0.1, trials=200)["regression"]
    assert caught == pytest.approx(0.9, abs=0.05)


@pytest.mark.parametrize(("failures", "loss"), [(0, 0.08), (0.1, 0.2), (0.02, 0.13)])
def test_the_chance_of_a_loss_is_near_that_of_resampling(failures, loss):
    rng = np.random.default_rng(0)
    differences = rng.normal(0, 0.1, 400) - 0.8 * (rng.random(400) < failures)
    drawn = rng.choice(differences - differences.mean(), (200_000, 12))
    resampled = np.mean((drawn * rng.choice([-1, 1], drawn.shape)).mean(axis=1) >= loss)
    assert chance_of_loss(loss, 12, differences) == pytest.approx(resampled, rel=0.3)
