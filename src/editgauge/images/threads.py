"""The threads that work on images, and keeping libraries out of their way."""

import multiprocessing
import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from functools import cache
from threading import Lock

import cv2
from threadpoolctl import ThreadpoolController  # type: ignore[import-untyped]

from editgauge.core.pools import Pool

_MAX_THREADS = 8


class _LibraryThreads:
    """Keeps OpenCV and NumPy to one thread each, from the first entry to the last exit."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._entries = 0
        self._undo = ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            if not self._entries:
                # A forked worker would wait for ever to end the threads that its parent had.
                if multiprocessing.parent_process() is None:
                    self._undo.callback(cv2.setNumThreads, cv2.getNumThreads())
                    cv2.setNumThreads(1)
                self._undo.enter_context(_numpys_blas().limit(limits=1))
            self._entries += 1

    def __exit__(self, *error: object) -> None:
        with self._lock:
            self._entries -= 1
            if not self._entries:
                self._undo.close()


_one_thread_per_library = _LibraryThreads()


@contextmanager
def image_threads() -> Iterator[ThreadPoolExecutor]:
    """Yield threads for work on images, which releases the interpreter's lock.

    Meanwhile OpenCV and NumPy use none of their own, which would only spin beside these. Work
    that is still queued at the end is dropped, so that Ctrl-C does not wait for it.
    """
    workers = min(_MAX_THREADS, os.cpu_count() or 1)
    with _one_thread_per_library, closing(Pool(workers)) as pool:
        yield pool


@cache
def _numpys_blas() -> ThreadpoolController:
    """Not every BLAS, since PyTorch's must keep its threads."""
    return ThreadpoolController().select(prefix="libscipy_openblas")
