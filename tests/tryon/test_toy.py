"""The toy benchmark, cut to seconds: a small Flux Fill learns through the public functions."""

import pytest
import torch

from benchmarks.toy_tryon.base import cell_vae
from benchmarks.toy_tryon.experiment import contrast, errors, kept_gain, make_toy
from benchmarks.toy_tryon.people import SPECIAL, draw_fittings

pytestmark = pytest.mark.slow


def test_the_vae_reconstructs_the_toy():
    [fitting] = draw_fittings(["wrap"], 1, (0,))
    pixels = torch.tensor(fitting.truth).permute(2, 0, 1)[None] / 127.5 - 1
    assert (cell_vae()(pixels, sample_posterior=True).sample - pixels).abs().max() < 1 / 255


@pytest.fixture
def one_thread():
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


def test_experts_learn_their_kinds_and_the_merge_keeps_both(tmp_path, one_thread):
    toy = make_toy(tmp_path, seed=100, base_steps=160, training=8, held_out=4)
    experts = {kind: toy.train(kind, steps=50) for kind in SPECIAL}
    run = toy.judge({"base": None, **experts, "merged": toy.merge(*experts.values())})

    error = errors(run)
    assert error["wrap"]["wrap"] < 0.92 * error["base"]["wrap"]
    assert error["skirt"]["skirt"] < 0.6 * error["base"]["skirt"]
    for kind, other in (SPECIAL, SPECIAL[::-1]):
        assert error[kind][kind] < error[other][kind]
        assert kept_gain(run, kind) > 0.5
    assert contrast(run, "base", "skirt", "skirt").verdict == "better"
