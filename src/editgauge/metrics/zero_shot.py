"""Comparing an image's SigLIP embedding with families of labels."""

from collections.abc import Mapping, Sequence

import numpy as np

from editgauge.core.types import Floats
from editgauge.metrics.base import TextNeed

Families = Mapping[str, Sequence[str]]


def label_need(families: Families, prompts: Sequence[str]) -> TextNeed:
    """Ask for every label in every prompt, where `{}` stands for the label."""
    labels = [label for members in families.values() for label in members]
    return TextNeed("siglip", tuple(p.replace("{}", label) for label in labels for p in prompts))


def label_embeddings(texts: Floats, prompts: Sequence[str]) -> Floats:
    """Return a unit row per label, the mean over its prompts, from the answer to `label_need`."""
    labels = texts.astype(np.float64).reshape(-1, len(prompts), texts.shape[-1]).mean(axis=1)
    return np.asarray(labels / np.linalg.norm(labels, axis=1, keepdims=True))


def by_family(families: Families, logits: Floats) -> Floats:
    """Turn a logit per label into one per family: a mean of odds, so many labels are no gain."""
    sizes = np.array([len(members) for members in families.values()])
    return np.asarray(np.logaddexp.reduceat(logits, sizes.cumsum() - sizes) - np.log(sizes))
