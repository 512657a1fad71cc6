"""Naming the material family that a region shows.

Two witnesses are heard. A linear head reads the DINOv2 features of tiles from inside the mask:
it knows textures and nothing of objects. SigLIP reads the region in its surroundings and compares
it with words: it knows real photos, but hears "sofa" as fabric, so part of what it says of the
source's own region is taken away.
"""

from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

import numpy as np
import safetensors.numpy
from scipy.special import logsumexp, softmax

from editgauge.core.types import Floats

Families = Mapping[str, Sequence[str]]

DEFAULT_FAMILIES: dict[str, tuple[str, ...]] = {
    "wood": ("wood",),
    "mineral": ("marble", "stone", "concrete", "brick", "tile"),
    "metal": ("metal",),
    "textile": ("fabric", "leather"),
    "paint": ("paint",),
}
DEFAULT_LABELS = tuple(label for labels in DEFAULT_FAMILIES.values() for label in labels)

HEAD_FILE = Path(__file__).with_name("texture_head.safetensors")
"""A row of weights per default label. `tools/namer` fits it."""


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


def texture_logits(texture: Floats) -> Floats:
    """Return the head's logit for each default label, from the `texture` feature of a mosaic."""
    head = _load_head()
    return np.asarray(head["weight"] @ texture.astype(np.float64).ravel() + head["bias"])


def family_probabilities(families: Families, words: Floats, texture: Floats) -> dict[str, float]:
    """Weigh both witnesses.

    Args:
        families: From `complete_families`.
        words: SigLIP's weighted logit for each label, in the order of `families`.
        texture: The head's weighted logit for each default label.

    Returns:
        Each family's probability. The head has no say on a family without a default label: such
        a family keeps what the words alone give it, and the others share the rest.
    """
    ends = np.cumsum([len(labels) for labels in families.values()])
    by_words = np.array([part.max() for part in np.split(words, ends[:-1])])
    seen = [
        [DEFAULT_LABELS.index(label) for label in labels if label in DEFAULT_LABELS]
        for labels in families.values()
    ]
    known = np.array([bool(indices) for indices in seen])
    by_texture = np.array([logsumexp(texture[indices]) for indices in seen if indices])
    probabilities = softmax(by_words)
    probabilities[known] = probabilities[known].sum() * softmax(by_words[known] + by_texture)
    return dict(zip(families, probabilities.tolist(), strict=True))


@cache
def _load_head() -> dict[str, Floats]:
    return safetensors.numpy.load_file(HEAD_FILE)
