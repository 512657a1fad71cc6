"""What is wrong with each patch, read from DINOv2's tokens."""

from pathlib import Path

import numpy as np
import scipy

from editgauge.core.types import Floats
from editgauge.metrics.patch_heads import apply_head

HEAD_FILE = Path(__file__).with_name("flaw_head.safetensors")
"""Fitted by `tools/flaw_head`."""

FLAWS = ("melted", "ghosted", "smeared", "stuck on")


def read_flaws(tokens: Floats) -> Floats:
    """Return each patch's probability of each of `FLAWS`. What is left to 1 is that of none."""
    return np.asarray(scipy.special.softmax(apply_head(HEAD_FILE, tokens), axis=-1)[..., 1:])
