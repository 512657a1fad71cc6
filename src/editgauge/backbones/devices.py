"""Choosing where the networks run."""

import re

from editgauge.core.errors import InputError, ResourceError
from editgauge.core.wording import option


def check_device_name(name: str) -> None:
    """Refuse a name that is no device, without loading torch."""
    if not re.fullmatch(r"auto|cpu|mps|cuda(:\d+)?", name):
        raise InputError(
            f"{option('device')}: '{name}' is no device. Use auto, cpu, mps, cuda or cuda:N."
        )


def check_batch_size(size: int) -> None:
    """Refuse a batch that could hold nothing."""
    if size < 1:
        raise InputError(f"{option('batch_size')}: got {size}, but it must be at least 1.")


def resolve_device(name: str) -> str:
    """Return the device to use. `auto` is CUDA, else MPS, else the CPU; others must be present."""
    import torch

    present = ["cpu"]
    if torch.backends.mps.is_available():
        present.insert(0, "mps")
    if torch.cuda.is_available():
        present[:0] = ["cuda", *(f"cuda:{index}" for index in range(torch.cuda.device_count()))]
    if name == "auto":
        return present[0]
    if name not in present:
        raise ResourceError(
            f"{option('device')}: PyTorch finds no {name} here, only {', '.join(present)}. Use "
            f"one of those, or {option('device', 'auto')}."
        )
    return name


def is_out_of_memory(error: BaseException) -> bool:
    """Recognise it from any device: only CUDA has an error of its own."""
    said = str(error).lower()
    return isinstance(error, MemoryError) or "out of memory" in said or "allocate memory" in said
