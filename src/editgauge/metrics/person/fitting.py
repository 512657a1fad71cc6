"""The parsed source, output and reference of one try-on, which its dimensions share."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar

import numpy as np

from editgauge.core.memo import Given
from editgauge.core.types import Floats, Image, Mask
from editgauge.images.colour import lengths
from editgauge.images.regions import blur, large_parts
from editgauge.images.resize import resize_mask
from editgauge.metrics import views
from editgauge.metrics.alignment.aligned import AlignedMetric, aligned
from editgauge.metrics.base import MIN_PIXELS, Case, CaseView, Features, Need, Reading, TextNeed
from editgauge.metrics.grading import graded
from editgauge.metrics.person.head import read_body
from editgauge.metrics.person.outfit import outfit, person_box, person_view, product_view
from editgauge.metrics.person.parse import Kind, Parse, parse
from editgauge.metrics.scene import Scene

NO_GARMENT = "no garment is to be seen where the new one belongs"

_CHIN = -0.25


@dataclass(frozen=True, eq=False)
class Fitting:
    """Maps are of the `person_view`, and the reference's of its `product_view`.

    Attributes:
        shown: What the output shows of the source's view; alignment filled the rest in.
    """

    scene: Scene
    before: Parse
    after: Parse
    shown: Mask

    @property
    def dressed(self) -> bool:
        """Whether the output shows enough of a garment to say what it is like."""
        return bool(self.after.garment.sum() >= MIN_PIXELS)

    @cached_property
    def change(self) -> Floats:
        """The CIELAB distance of the output from the source, past grain."""
        return lengths(blur(self.after.lab - self.before.lab, 1.5))

    def in_frame(self, values: Floats | Mask, size: tuple[int, int] | None = None) -> Floats:
        """Return a map of the view as one of the whole frame."""
        return views.in_frame(values, person_box(self.scene), self.scene.size, size)

    def graded(self, column: str, score: float, reason: str, loss: Floats | Mask) -> Reading:
        """Return a dimension's reading, from a map of the view."""
        return graded(column, score, reason, self.in_frame(loss))

    def worst(self, column: str, faults: Mapping[str, tuple[float, Floats | Mask]]) -> Reading:
        """Return the reading of a dimension that has several parts: a score and a map by reason."""
        scores = {reason: score for reason, (score, _) in faults.items()}
        loss = np.max([(1 - score) * where for score, where in faults.values()], axis=0)
        score = float(np.prod([*scores.values()]))
        return self.graded(column, score, min(scores, key=scores.__getitem__), loss)


class FittingMetric(AlignedMetric):
    """A metric whose features include DINOv2's tokens of the person, and of any reference."""

    requires: ClassVar[tuple[str, ...]] = ("source",)
    backbones: ClassVar[tuple[str, ...]] = ("dinov2",)

    def needs(self, scene: Scene) -> Mapping[str, Need | TextNeed]:
        outfit(scene)
        needs = {
            "before": Need("dinov2", "tokens", "source", person_view),
            "after": Need("dinov2", "tokens", "output", CaseView(output_view)),
        }
        if scene.task.reference:
            needs["product"] = Need("dinov2", "tokens", "reference", product_view)
        return needs


def fitting(case: Case, features: Features) -> Fitting:
    """Return what a `FittingMetric`'s features say of the person."""
    return case.once(_fitting, Given(features))


def product(scene: Scene, features: Features) -> Parse:
    """Return what they say of the reference."""
    return scene.once(_product, Given(features))


def output_view(case: Case) -> Image:
    """Return the `person_view` of an output."""
    return case.once(_output_view)


def _output_view(case: Case) -> Image:
    return person_view(case.scene, case.output)


def _fitting(case: Case, features: Given[Features]) -> Fitting:
    scene = case.scene
    after = _parse(output_view(case), features.value["after"], outfit(scene).part)
    shown = resize_mask(aligned(case).covered[person_box(scene)], *after.kinds.shape)
    return Fitting(scene, scene.once(_before, features), after, shown)


def _before(scene: Scene, features: Given[Features]) -> Parse:
    return _parse(person_view(scene, scene.source), features.value["before"], outfit(scene).part)


def _product(scene: Scene, features: Given[Features]) -> Parse:
    found = outfit(scene)
    view = product_view(scene, scene.reference)
    shown = _parse(view, features.value["product"], "full" if found.flat else found.part)
    if shown.garment.mean() > 0.01:
        return shown
    return replace(shown, kinds=np.full_like(shown.kinds, Kind.GARMENT))  # A swatch.


def _parse(view: Image, tokens: Floats, part: str) -> Parse:
    """Parse a view, less the specks of garment that lie apart from it, and any hat or veil."""
    parsed = parse(view, read_body(tokens), part)
    stray = parsed.garment & ~large_parts(parsed.garment & (parsed.level > _CHIN), 0.05)
    return replace(parsed, kinds=np.where(stray, np.uint8(Kind.OTHER_CLOTHES), parsed.kinds))
