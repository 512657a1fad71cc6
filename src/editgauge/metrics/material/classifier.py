"""Naming the material family that a region shows.

Two classifiers vote. A small head reads the DINOv2 features of tiles from inside the mask:
it knows textures and nothing of objects. SigLIP reads the region in its surroundings and compares
it with words: it knows real photos, but hears "sofa" as fabric, so part of what it says of the
source's own region is taken away.
"""

from collections.abc import Mapping
from functools import cache
from pathlib import Path

import numpy as np
import safetensors.numpy
import scipy

from editgauge.core.types import Floats
from editgauge.metrics.zero_shot import Families, by_family

DEFAULT_FAMILIES: dict[str, tuple[str, ...]] = {
    "wood": ("wood",),
    "mineral": ("marble", "stone", "concrete", "brick", "tile"),
    "metal": ("metal",),
    "textile": ("fabric", "leather"),
    "paint": ("paint",),
}
FAMILY_INDEX = {
    label: index for index, labels in enumerate(DEFAULT_FAMILIES.values()) for label in labels
}
"""Each default label's family, as the head numbers them."""

HEAD_FILE = Path(__file__).with_name("texture_head.safetensors")
"""Fitted by `tools/namer`."""

_KERNEL_SHARPNESS = 3.0


def complete_families(families: Families) -> dict[str, tuple[str, ...]]:
    """Add the default labels that `families` leaves out, so that a region can be none of its own.

    Each joins the family of a default look-alike if there is one, and else a family apart.
    """
    complete = {name: tuple(labels) for name, labels in families.items()}
    family_of = {label: name for name, labels in families.items() for label in labels}
    for default, alike in DEFAULT_FAMILIES.items():
        homes = [family_of[label] for label in alike if label in family_of]
        home = homes[0] if homes else default
        if absent := tuple(label for label in alike if label not in family_of):
            complete[home] = complete.get(home, ()) + absent
    return complete


def head_points(head: Mapping[str, Floats], textures: Floats) -> Floats:
    """Project a batch of `texture` features to the unit vectors that the head compares."""
    points = (textures.reshape(len(textures), -1).astype(float) - head["mean"]) @ head["projection"]
    return np.asarray(points / np.linalg.norm(points, axis=1, keepdims=True))


def head_kernel(head: Mapping[str, Floats], textures: Floats) -> Floats:
    """Return how alike each of a batch is to each sample that the head was fitted on."""
    return np.exp(_KERNEL_SHARPNESS * (head_points(head, textures) @ head["centres"].T - 1))


def texture_points(textures: Floats) -> Floats:
    """Return `head_points` under the shipped head."""
    return head_points(_load_head(), textures)


def texture_votes(texture: Floats) -> Floats:
    """Return the head's vote for each default family: yes is about 1 more than no."""
    head = _load_head()
    return np.asarray((head_kernel(head, texture[None]) @ head["votes"])[0] + head["bias"])


def family_probabilities(families: Families, words: Floats, texture: Floats) -> dict[str, float]:
    """Weigh both classifiers.

    Args:
        families: From `complete_families`.
        words: SigLIP's weighted logit for each label, in the order of `families`.
        texture: The head's weighted vote for each default family.

    Returns:
        Each family's probability. The head has no say on a family without a default label: such
        a family keeps what the words alone give it, and the others share the rest.
    """
    by_words = by_family(families, words)
    seen = [
        [FAMILY_INDEX[label] for label in labels if label in FAMILY_INDEX]
        for labels in families.values()
    ]
    known = np.array([bool(indices) for indices in seen])
    by_texture = np.array([texture[indices].max() for indices in seen if indices])
    probabilities = scipy.special.softmax(by_words)
    probabilities[known] = probabilities[known].sum() * scipy.special.softmax(
        by_words[known] + by_texture
    )
    return dict(zip(families, probabilities.tolist(), strict=True))


@cache
def _load_head() -> dict[str, Floats]:
    return {name: t.astype(float) for name, t in safetensors.numpy.load_file(HEAD_FILE).items()}
