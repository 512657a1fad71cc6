"""A script that cleans up after editgauge, even after `kill -9`.

Each line on its stdin is the id of the process group that is now running, or empty for none. When
stdin closes, it ends that group and removes the folder that is its argument.
"""

import os
import shutil
import signal
import sys
import time
from contextlib import suppress

GRACE_SECONDS = 1
"""Between the two signals: time for a client such as `docker run` to pass the first one on."""


def signal_group(leader: int, *, force: bool) -> None:
    """Ask or force a process and its descendants to end. On Windows, only the process."""
    with suppress(OSError):
        if sys.platform == "win32":
            os.kill(leader, signal.SIGTERM)
        else:
            os.killpg(leader, signal.SIGKILL if force else signal.SIGTERM)


def _watch(folder: str) -> None:
    leader = ""
    for line in sys.stdin:
        leader = line.strip()
    if leader:
        signal_group(int(leader), force=False)
        time.sleep(GRACE_SECONDS)
        signal_group(int(leader), force=True)
    shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    _watch(sys.argv[1])
