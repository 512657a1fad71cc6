"""Correctness of any instructed edit, from its words alone, and the gate."""

from collections.abc import Mapping

import numpy as np
import scipy
from pydantic import Field

from editgauge.core.column import Column
from editgauge.core.types import Floats, Image
from editgauge.images.colour import to_lab
from editgauge.images.regions import blur
from editgauge.metrics import views
from editgauge.metrics.base import Case, Features, Metric, Need, Reading, TextNeed, require_region
from editgauge.metrics.edit.instruction_parser import Target, find_target
from editgauge.metrics.scene import Scene

_EVERYDAY = (
    "a person, a face, a dog, a cat, a bird, a horse, a car, a building, a tree, flowers, grass, "
    "the sky, water, a mountain, a road, food, fruit, a cup, a bottle, a chair, a table, a lamp, "
    "a wall, a floor, a shirt, a hat, a sign, a toy, something red, something blue, something "
    "green, something yellow, something black, something white, wood, metal, stone, fabric, "
    "glass, plastic"
)
_BLUR = 4  # Pixels of the region's view, so that grain and a slight shift are no change.
_CHANGED_PERCENTILE = 95  # A loose mask may hold a small edit.


class Instruction(Metric):
    """`correctness` is shown × moved, from 0 to 1, and `gate` is 0 or 1; higher is better.

    SigLIP compares the region with the instruction's target phrase, or with no instruction the
    label. Its cosines mean little alone, so they are set against those of everyday phrases.

    - shown = σ(z − `least_standing`). z is how many standard deviations the target's cosine lies
      above theirs, once part of the source's region is subtracted from the output's. It tells the
      right edit from a wrong one.
    - moved is the target's gain in cosine from source to output, less their mean gain, as a share
      of `full_gain` and at most 1. It tells an edit from none: returning the source scores 0.

    For a removal the target must sink instead: shown = σ(`least_standing` − z) on the output
    alone, and moved counts the loss. The gate opens when both reach ½ and colours have changed.

    It cannot see counts, positions, poses, lettering or a second request in one instruction, and
    anything that hides an object passes for removing it.

    Attributes:
        prompt: The sentence for SigLIP, with `{}` for a phrase.
        others: The everyday phrases.
        source_discount: How much of the source's region is subtracted.
        least_difference: The CIELAB distance by which a twentieth of the region must change.
    """

    columns = (
        Column(
            name="correctness",
            description="The region shows what the instruction asks for",
            experimental=True,
        ),
        Column(
            name="gate",
            description="1 where the instruction was carried out",
            all_or_nothing=True,
            experimental=True,
        ),
    )
    requires = ("source", "mask", "instruction or label")
    backbones = ("siglip",)

    prompt: str = Field("this is a photo of {}.", pattern=r"\{\}")
    others: tuple[str, ...] = Field(tuple(_EVERYDAY.split(", ")), min_length=10)
    source_discount: float = Field(0.5, ge=0, le=1)
    least_standing: float = 2.2
    full_gain: float = Field(0.02, gt=0)
    least_difference: float = Field(5.0, ge=0)

    def needs(self, scene: Scene) -> Mapping[str, Need | TextNeed]:
        require_region(scene.mask.sum(), "inside the mask")
        return {
            "output": Need("siglip", "region", "output", views.region_in_context),
            "source": Need("siglip", "region", "source", views.region_in_context),
            "target": self._sentences(_target(scene).phrase),
            "others": self._sentences(*self.others),
        }

    def measure(self, case: Case, features: Features) -> Reading:
        shown, moved = self.evidence(features, removed=_target(case.scene).removed)
        achieved = min(shown, moved) >= 0.5 and colour_change(case) >= self.least_difference
        return Reading({"correctness": shown * moved, "gate": float(achieved)})

    def evidence(self, features: Features, *, removed: bool) -> tuple[float, float]:
        """Return shown and moved."""
        output, source = (features[role].astype(np.float64) for role in ("output", "source"))
        target, others = features["target"][0], features["others"]
        region = output if removed else output - self.source_discount * source
        cosines = others @ region
        standing = (target @ region - cosines.mean()) / (cosines.std() + 1e-12)
        gain = (target - others.mean(axis=0)) @ (output - source)
        sign = -1 if removed else 1
        shown = scipy.special.expit(sign * (standing - self.least_standing))
        return float(shown), min(1.0, max(0.0, float(sign * gain / self.full_gain)))

    def _sentences(self, *phrases: str) -> TextNeed:
        return TextNeed("siglip", tuple(self.prompt.replace("{}", phrase) for phrase in phrases))


def _target(scene: Scene) -> Target:
    task = scene.task
    return find_target(task.instruction) if task.instruction else Target(task.label or "")


def colour_change(case: Case) -> float:
    """Return the CIELAB distance by which the most changed twentieth of the region did."""
    before, inside = case.scene.once(_source_colours)
    distance = np.linalg.norm(_colours(case.scene, case.output)[0] - before, axis=-1)
    return float(np.percentile(distance[inside >= inside.max() / 2], _CHANGED_PERCENTILE))


def _source_colours(scene: Scene) -> tuple[Floats, Image]:
    return _colours(scene, scene.source)


def _colours(scene: Scene, image: Image) -> tuple[Floats, Image]:
    """Return the blurred colours of the box around the mask, and the mask's cover of it."""
    view = views.region_in_context(scene, image)
    return blur(to_lab(np.ascontiguousarray(view[..., :3])), _BLUR), view[..., 3]
