"""What can be shown of the GPU path without a GPU."""

import itertools
import threading

import numpy as np
import pytest
import torch

import editgauge
from editgauge.backends.backbones import batching
from editgauge.scoring.engine import jobs
from tests.fakes import material_suite

pytestmark = pytest.mark.slow


def test_the_batch_halves_until_it_fits_and_no_score_moves(tmp_path, backbone, monkeypatch):
    outputs = material_suite(tmp_path)
    whole = editgauge.score(tmp_path, outputs).scores
    tokens, tried = backbone.tokens, []

    def cramped(frames):
        tried.append(len(frames))
        if len(frames) > 1:
            raise torch.OutOfMemoryError("CUDA out of memory.")
        return tokens(frames)

    monkeypatch.setenv("EDITGAUGE_CACHE", str(tmp_path / "empty"))
    monkeypatch.setattr(backbone, "tokens", cramped)
    assert editgauge.score(tmp_path, outputs).scores.equals(whole)
    assert (max(tried), tried[-1]) == (4, 1)


def test_one_image_that_does_not_fit_is_one_clear_message(tmp_path, backbone, monkeypatch, cli):
    def full(frames):
        raise torch.OutOfMemoryError("CUDA out of memory.")

    monkeypatch.setattr(backbone, "tokens", full)
    done = cli("score", tmp_path, *material_suite(tmp_path), "--out", tmp_path / "run")
    assert (done.status, "Free some memory" in done.err, "Traceback" in done.err) == (
        4,
        True,
        False,
    )


def test_half_precision_shares_no_cache_entry_and_no_comparison(tmp_path, backbone, monkeypatch):
    outputs, tokens, kinds = material_suite(tmp_path), backbone.tokens, set()

    def noting(frames):
        kinds.add((torch.ones(1, 1) @ torch.ones(1, 1)).dtype)
        return tokens(frames)

    monkeypatch.setattr(backbone, "tokens", noting)
    half = editgauge.score(tmp_path, outputs, half=True)
    cold = backbone.seen.copy()
    assert (kinds, half.info.protocol["precision"]) == ({torch.float16}, "half")
    full = editgauge.score(tmp_path, outputs)
    del backbone.seen["characters"], cold["characters"]  # Text is read at full precision alone.
    assert backbone.seen == cold + cold
    with pytest.raises(editgauge.InputError, match="precision"):
        editgauge.compare(full, "a", "b", baseline_run=half)


def test_the_next_chunk_is_decoded_while_a_network_runs(tmp_path, backbone, monkeypatch):
    outputs, tokens, read = material_suite(tmp_path, tasks=9), backbone.tokens, jobs.read_image
    running, overlapped = threading.Event(), threading.Event()

    def reading(file):
        if file.stem == "008" and running.wait(30):
            overlapped.set()
        return read(file)

    def waiting(frames):
        running.set()
        assert overlapped.wait(30)
        return tokens(frames)

    monkeypatch.setattr(batching, "_MAX_WORKERS", 1)  # As on a GPU.
    monkeypatch.setattr(jobs, "read_image", reading)
    monkeypatch.setattr(backbone, "tokens", waiting)
    assert set(editgauge.score(tmp_path, outputs).scores["status"]) == {"ok"}


@pytest.fixture
def two_cores():
    before = torch.get_num_threads()
    torch.set_num_threads(2)
    yield
    torch.set_num_threads(before)


def test_a_slow_batch_does_not_hold_up_the_next_chunk(tmp_path, backbone, monkeypatch, two_cores):
    outputs, tokens = material_suite(tmp_path, tasks=9), backbone.tokens
    calls, overtaken = itertools.count(), threading.Event()

    def second_is_slow(frames):
        if next(calls) == 1:
            assert overtaken.wait(30)
        elif backbone.seen["tokens"] > 16:  # More than a chunk has.
            overtaken.set()
        return tokens(frames)

    monkeypatch.setattr(backbone, "tokens", second_is_slow)
    assert set(editgauge.score(tmp_path, outputs).scores["status"]) == {"ok"}


def test_cpu_batches_share_the_cores_and_give_them_back(two_cores):
    runner = batching.BatchRunner("cpu", 4)
    found = runner.start(
        lambda xs: np.array([(x, torch.get_num_threads()) for x in xs]), range(9), half=False
    )
    order, threads = np.array(list(found)).T
    runner.close()
    after = torch.get_num_threads()
    assert (list(order), set(threads), after) == (list(range(9)), {1}, 2)


def test_images_reach_a_gpu_from_pinned_memory(monkeypatch):
    steps = []
    monkeypatch.setattr(torch.Tensor, "pin_memory", lambda t: steps.append("pinned") or t)
    monkeypatch.setattr(torch.Tensor, "to", lambda t, *to, **how: steps.append((t.dtype, *to, how)))
    batching.upload([np.zeros((2, 2, 3), np.uint8)], "cuda:1")
    assert steps == ["pinned", (torch.uint8, "cuda:1", {"non_blocking": True})]
