"""The parsed source, output and reference of one try-on, which its dimensions share."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar

import cv2
import numpy as np

from editgauge.core.memo import Given
from editgauge.core.types import Floats, Image, Mask
from editgauge.images.colour import lengths
from editgauge.images.regions import blur, erode, large_parts
from editgauge.images.resize import resize_mask
from editgauge.metrics import views
from editgauge.metrics.alignment.aligned import AlignedMetric, aligned
from editgauge.metrics.base import MIN_PIXELS, Case, CaseView, Features, Need, Reading, TextNeed
from editgauge.metrics.measures import measured
from editgauge.metrics.person.head import read_body
from editgauge.metrics.person.outfit import outfit, person_box, person_view, product_view
from editgauge.metrics.person.palette import Palette
from editgauge.metrics.person.parse import Kind, Parse, parse
from editgauge.metrics.scene import Scene

NO_GARMENT = "no garment was found where the new one belongs"

_CHIN = -0.25
_SKIN_DELTA_E = 7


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

    @cached_property
    def skin_coloured(self) -> Mask:
        """The output's skin, less what has no colour of the source's: cloth painted over a limb."""
        skin = self.before.lab[erode(self.before.of(Kind.SKIN, Kind.FACE), 1)]
        found = self.after.of(Kind.SKIN, Kind.FACE)
        if len(skin) >= MIN_PIXELS:
            found[found] = lengths(Palette(skin).beyond(self.after.lab[found])) < _SKIN_DELTA_E
        return found

    def in_frame(self, values: Floats | Mask, size: tuple[int, int] | None = None) -> Floats:
        """Return a map of the view as one of the whole frame."""
        return views.in_frame(values, person_box(self.scene), self.scene.size, size)

    def measured(self, dimension: str, where: Floats | Mask, **found: tuple[float, str]) -> Reading:
        """Return some measures' reading, from a map of the view."""
        return measured(dimension, self.in_frame(where), found)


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
    after = _worn(scene, output_view(case), features.value["after"])
    shown = resize_mask(aligned(case).covered[person_box(scene)], *after.kinds.shape)
    return Fitting(scene, scene.once(_before, features), after, shown)


def _before(scene: Scene, features: Given[Features]) -> Parse:
    return _worn(scene, person_view(scene, scene.source), features.value["before"])


def _worn(scene: Scene, view: Image, tokens: Floats) -> Parse:
    """Parse a view of the person. A garment that lies wholly apart from them is somebody else's."""
    parsed = _parse(view, tokens, outfit(scene).part)
    region = scene.once(_region_in_view, *parsed.kinds.shape)
    _, parts = cv2.connectedComponents(parsed.garment.astype(np.uint8))
    apart = parsed.garment & ~np.isin(parts, np.unique(parts[region & parsed.garment]))
    return replace(parsed, kinds=np.where(apart, np.uint8(Kind.BACKDROP), parsed.kinds))


def _region_in_view(scene: Scene, height: int, width: int) -> Mask:
    return resize_mask(outfit(scene).mask(scene.size)[person_box(scene)], height, width)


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
