"""Cleanliness: was anything painted in?"""

from collections.abc import Mapping

import numpy as np

from editgauge.core.types import Floats, Image
from editgauge.images.regions import blur
from editgauge.images.resize import reduce_to_area, resize_map
from editgauge.metrics.base import Case, Features, Need, Reading, TextNeed
from editgauge.metrics.difference import Part
from editgauge.metrics.material.parts import Findings, is_outlined, is_plane, worst_part
from editgauge.metrics.measures import amounts
from editgauge.metrics.patches import PatchMetric, patch_pair
from editgauge.metrics.region.targets import Target
from editgauge.metrics.scene import Scene
from editgauge.metrics.text_lines import text_lines

_READ_AREA = 640 * 480
_LEGIBLE, _FEWEST_LETTERS = 0.9, 4


class Cleanliness(PatchMetric):
    """Reads new lettering anywhere, and asks the surface head for objects and seams.

    It asks only of a plane, or under a given mask, since an object's own parts pass for both.
    A patch counts by the cube of its gain in probability, so that reflections and bold veins, which
    raise many a little, weigh less than one plain intruder.
    """

    version = 2
    columns = amounts(
        text_added="1 where a line of text is plainly legible that the source lacks",
        intruders="The root of the number of the surface's patches that gained an object",
        seams="The same for a seam",
    )
    backbones = ("dinov2", "ocr")

    def needs(self, scene: Scene) -> Mapping[str, Need | TextNeed]:
        texts = {f"{r} text": Need("ocr", "characters", r, _legible) for r in ("source", "output")}
        return {**super().needs(scene), **texts}

    def measure(self, case: Case, features: Features) -> Reading:
        patches = patch_pair(case, features)
        found, before, after = patches.difference, patches.before, patches.after
        legibility, text, place = _new_text(features, found.changed)
        new_edges = _new_edges(found.before, found.after, before.seam.shape)

        def of_part(target: Target, part: Part) -> Findings:
            counts = is_outlined(case.scene, target) or is_plane(target, part, patches)
            area = patches.on_grid(part.meant) * counts
            things = (after.foreign - before.foreign).clip(0) * area
            # The region's own edge is no seam, nor is the frame's, which masks often stop short of.
            inner = np.pad(area, 1)[2:-2, 2:-2] ** 4
            inner = np.pad(inner, 1) if inner.size else 0 * area
            seams = (after.seam - before.seam).clip(0) * new_edges * inner
            return np.maximum(np.maximum(things, seams), patches.on_grid(place)), {
                "text_added": (legibility, f'the picture has gained the text "{text}"'),
                "intruders": (
                    np.sum(things**3) ** 0.5,
                    f"text or an object is painted into the {target.name}",
                ),
                "seams": (np.sum(seams**3) ** 0.5, f"a seam runs across the {target.name}"),
            }

        return worst_part("cleanliness", case, of_part)


def _legible(scene: Scene, image: Image) -> Image:
    return reduce_to_area(image, _READ_AREA)


def _new_text(features: Features, frame: Floats) -> tuple[float, str, Floats]:
    """Return the most legible line that lies where the source has none, and a map of it."""
    old = [line.filled(frame.shape) for line in text_lines(features["source text"])]
    best = 0.0, "", np.zeros_like(frame)
    for line in text_lines(features["output text"]):
        signs, place = zip(line.text, line.confidences, strict=True), line.filled(frame.shape)
        # Tiles and slats read as one sign over and over.
        sure = {sign for sign, confidence in signs if confidence > _LEGIBLE}
        amount = min(sum(map(str.isalnum, sure)) / _FEWEST_LETTERS, 1) ** 2
        if amount > best[0] and not any((other & place).any() for other in old):
            best = amount, line.text, place.astype(np.float32)
    return best


def _new_edges(before: Floats, after: Floats, grid: tuple[int, ...]) -> Floats:
    """Return the share of each patch's edges that the source lacks. A shadow's edge is no seam."""
    old, new = (np.array(np.gradient(blur(lab[..., 0], 1.5))) for lab in (before, after))
    of_old, shared, of_new = (
        blur(resize_map((a * b).sum(axis=0), grid), 0.5)
        for a, b in ((old, old), (old, new), (new, new))
    )
    return np.asarray(1 - np.maximum(shared, 0) ** 2 / (of_old * of_new + 1e-12))
