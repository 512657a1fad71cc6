"""What each quarter of a patch shows of a person, read from DINOv2's tokens."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import scipy

from editgauge.core.types import Floats
from editgauge.metrics.patch_heads import apply_head

HEAD_FILE = Path(__file__).with_name("person_head.safetensors")
"""Fitted by `tools/person_head`."""

KINDS = ("backdrop", "top", "bottom", "dress", "skin", "face", "hair", "shoes", "bag")
SPLIT = 2
"""The head answers for so many cells along each side of a patch."""


@dataclass(frozen=True)
class BodyMap:
    """Maps of a person, or of a garment that is laid flat.

    Attributes:
        kinds: The probability of each of `KINDS`.
        arm: That of an arm or a sleeve.
        reach: On an arm, from 0 at the shoulder to 1 at the wrist. Hands lie beyond.
        level: Elsewhere, 0 at the shoulders, 1 at the hips, 2 at the knees and 3 at the ankles.
    """

    kinds: Floats
    arm: Floats
    reach: Floats
    level: Floats


def read_body(tokens: Floats) -> BodyMap:
    """Apply the head to the feature `tokens`."""
    rows, columns = tokens.shape[:2]
    logits = apply_head(HEAD_FILE, tokens).reshape(rows, columns, SPLIT, SPLIT, -1)
    logits = logits.swapaxes(1, 2).reshape(rows * SPLIT, columns * SPLIT, -1)
    arm, reach, level = np.moveaxis(logits[..., len(KINDS) :], -1, 0)
    kinds = scipy.special.softmax(logits[..., : len(KINDS)], axis=-1)
    return BodyMap(kinds, scipy.special.expit(arm), reach, level)
