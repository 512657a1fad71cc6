"""Keeping float32 passes in float32, whatever the caller has asked of PyTorch.

cuDNN rounds convolutions to TF32 by default, which moves scores by up to 0.01. The settings are
the process's, so they change only where they would round, and only while a pass is under way.
"""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock
from typing import Any

import torch

_Setting = tuple[Any, str, object]

_lock = Lock()
_passes = 0
_callers_settings: list[_Setting] = []


@contextmanager
def full_precision(device_type: str) -> Iterator[None]:
    """Turn off TF32 and bfloat16 products until the last pass on any thread has ended."""
    global _passes
    with _lock:
        _passes += 1
        for owner, name, exact in _exact_settings(device_type):
            if (current := getattr(owner, name)) not in (exact, "none"):
                _callers_settings.append((owner, name, current))
                setattr(owner, name, exact)
    try:
        yield
    finally:
        with _lock:
            _passes -= 1
            while _callers_settings and not _passes:
                setattr(*_callers_settings.pop())


@contextmanager
def without_subnormals() -> Iterator[None]:
    """Have this thread take numbers under 1e-38 for 0.

    Intel's processors are a hundred times slower on them, and the text detector makes many.
    """
    was_flushing = sys.float_info.min / 2 == 0
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(was_flushing)


def _exact_settings(device_type: str) -> list[_Setting]:
    backends: Any = torch.backends
    if not hasattr(backends, "fp32_precision"):  # Before PyTorch 2.9.
        owners = (backends.cuda.matmul, backends.cudnn) if device_type == "cuda" else ()
        return [(owner, "allow_tf32", False) for owner in owners]
    by_device = {
        "cuda": (backends.cuda.matmul, backends.cudnn.conv),
        "cpu": (backends.mkldnn.matmul, backends.mkldnn.conv),
    }
    return [(owner, "fp32_precision", "ieee") for owner in by_device.get(device_type, ())]
