"""The small networks that ship with the package, and read DINOv2's tokens patch by patch."""

from functools import cache
from pathlib import Path

import numpy as np
import safetensors.numpy
import scipy

from editgauge.core.types import Floats


def apply_head(file: Path, tokens: Floats) -> Floats:
    """Return the logits of a network with one hidden layer, from the feature `tokens`."""
    head = load_head(file)
    hidden = tokens.astype(np.float32, copy=False) @ head["first.weight"].T + head["first.bias"]
    hidden *= scipy.special.ndtr(hidden)
    return np.asarray(hidden @ head["last.weight"].T + head["last.bias"])


@cache
def load_head(file: Path) -> dict[str, Floats]:
    """Return a file's tensors, in single precision."""
    return {name: t.astype(np.float32) for name, t in safetensors.numpy.load_file(file).items()}
