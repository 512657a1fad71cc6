"""A pool of threads after which a process may fork."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

_LONGEST_WAIT = 2  # Seconds.


class Pool(ThreadPoolExecutor):
    """Its threads are wholly gone once it is closed.

    Python's `join` returns before a thread has run its libraries' destructors. OpenCV's holds a
    lock, and a child that is forked at that moment waits for the lock for ever.
    """

    def __init__(self, workers: int, initializer: Callable[[], None] = lambda: None) -> None:
        self._native_ids = native_ids = list[int]()

        def begin() -> None:
            native_ids.append(threading.get_native_id())
            initializer()

        super().__init__(workers, initializer=begin)

    def close(self) -> None:
        """Drop the work that is still queued, and wait for the rest."""
        self.shutdown(cancel_futures=True)
        deadline = time.monotonic() + _LONGEST_WAIT
        for native_id in self._native_ids:
            while Path(f"/proc/self/task/{native_id}").exists() and time.monotonic() < deadline:
                time.sleep(0.0002)
