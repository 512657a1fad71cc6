"""The threads that work on images, and keeping libraries out of their way."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache

import cv2
from threadpoolctl import ThreadpoolController  # type: ignore[import-untyped]

_MOST_THREADS = 8


@contextmanager
def image_threads() -> Iterator[ThreadPoolExecutor]:
    """Yield threads for work on images, which releases the interpreter's lock.

    Meanwhile OpenCV and NumPy use none of their own, which would only spin beside these. Work
    that is still queued at the end is dropped, so that Ctrl-C does not wait for it.
    """
    _keep_freed_memory()
    pool = ThreadPoolExecutor(min(_MOST_THREADS, os.cpu_count() or 1))
    opencv_threads = cv2.getNumThreads()
    cv2.setNumThreads(1)
    try:
        with _numpys_blas().limit(limits=1):
            yield pool
    finally:
        pool.shutdown(cancel_futures=True)
        cv2.setNumThreads(opencv_threads)


@cache
def _numpys_blas() -> ThreadpoolController:
    """Not every BLAS, since PyTorch's must keep its threads."""
    return ThreadpoolController().select(prefix="libscipy_openblas")


def _keep_freed_memory() -> None:
    """Spare a tenth of the work on pixels, which would go into faulting in the same pages again.

    Once glibc has taken back a block of this size, it keeps smaller ones for reuse.
    """
    bytes(31 * 2**20)
