"""The pool for work on images leaves the process as it found it."""

import cv2
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from editgauge.core.threads import image_threads


def threads():
    blas = [pool for pool in threadpool_info() if "numpy.libs" in pool["filepath"]]
    return cv2.getNumThreads(), *(pool["num_threads"] for pool in blas)


def test_libraries_lend_their_threads_and_get_them_back_after_an_interruption():
    before = cv2.getNumThreads()
    cv2.setNumThreads(2)
    with threadpool_limits(2, "blas"):
        with pytest.raises(KeyboardInterrupt), image_threads() as pool:
            within = pool.submit(threads).result()
            raise KeyboardInterrupt
        after = threads()
    cv2.setNumThreads(before)
    assert (set(within), set(after)) == ({1}, {2})
