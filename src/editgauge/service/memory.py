"""Keeping a long-lived process as small as what it holds."""

import ctypes
import gc
import platform
from functools import cache

_M_ARENA_MAX = -8


def share_heaps() -> None:
    """Have threads share two heaps, since one for each would slowly fill with gaps."""
    if glibc := _glibc():
        glibc.mallopt(_M_ARENA_MAX, 2)


def give_back_memory() -> None:
    """Free the pictures that only cycles hold, and return the freed pages to the system.

    Python collects by the count of objects and not their size, and glibc keeps each thread's freed
    blocks for that thread. Left alone, the two double the service's size within minutes.
    """
    gc.collect()
    if glibc := _glibc():
        glibc.malloc_trim(0)


@cache
def _glibc() -> ctypes.CDLL | None:
    return ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
