"""The pool for work on images leaves the process as it found it."""

import sys
import threading
from contextlib import ExitStack
from pathlib import Path

import cv2
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from editgauge.images.threads import image_threads


def threads():
    blas = [pool for pool in threadpool_info() if "numpy.libs" in pool["filepath"]]
    return {cv2.getNumThreads(), *(pool["num_threads"] for pool in blas)}


@pytest.fixture
def two_threads():
    before = cv2.getNumThreads()
    cv2.setNumThreads(2)
    with threadpool_limits(2, "blas"):
        yield
    cv2.setNumThreads(before)


def test_libraries_get_their_threads_back_after_an_interruption(two_threads):
    with pytest.raises(KeyboardInterrupt), image_threads() as pool:
        within = pool.submit(threads).result()
        raise KeyboardInterrupt
    assert (within, threads()) == ({1}, {2})


def test_they_get_them_back_when_the_last_of_two_overlapping_runs_ends(two_threads):
    with ExitStack() as first:
        first.enter_context(image_threads())
        with image_threads():
            first.close()
            assert threads() == {1}
    assert threads() == {2}


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_no_thread_is_still_ending_when_the_caller_might_fork():
    for _ in range(300):
        with image_threads() as pool:
            ids = [pool.submit(threading.get_native_id) for _ in range(2)]
            ids = {each.result() for each in ids}
        assert not any(Path(f"/proc/self/task/{each}").exists() for each in ids)
