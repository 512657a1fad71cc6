"""Where an output differs from its source, once what an editor's redrawing moved is put back."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from editgauge.core.types import Floats, Image, Mask
from editgauge.images.colour import lengths, to_lab
from editgauge.images.flow import Edges, lost_lines, smooth_flow, warp
from editgauge.images.regions import blur
from editgauge.images.resize import resize_image, resize_mask
from editgauge.metrics.alignment.aligned import aligned
from editgauge.metrics.base import Case
from editgauge.metrics.region.surfaces import Surface, surfaces_of, working_size
from editgauge.metrics.scene import Scene

# Lengths are in pixels of the working size, and distances are in CIELAB.
_SOFTEN, _WINDOW, _MEDIAN = 0.7, 1.2, 7
_NEIGHBOURS, _MARGIN = np.ones((3, 3)), np.ones((7, 7))
_VISIBLE = 3
_STRONGEST = 0.8  # The quantile of a surface's distances that is the edit's strength.
_NOTICED, _LEAST_NOTICED = 0.3, 1.5  # A share of that strength, and a distance.


@dataclass(frozen=True)
class Part:
    """One surface as this output took it.

    Attributes:
        meant: Its chance, in the pieces that were edited.
        strength: The distance by which its most changed fifth did.
    """

    meant: Floats
    strength: float


@dataclass(frozen=True)
class Difference:
    """Maps at the working size. Those from 0 to 1 are 0 where the output shows nothing.

    Attributes:
        after: The output in CIELAB.
        flow: The smooth shift that was taken out of `after`.
        distance: How far each pixel changed, in CIELAB.
        changed: How surely each pixel changed, measured against the edit's own strength.
        region: The chance that it may change, by the source alone, so that no leak hides in it.
        outside: The chance that it must not, a margin away.
    """

    source_edges: Edges
    after: Floats
    flow: Floats
    shown: Mask
    distance: Floats
    changed: Floats
    region: Floats
    outside: Floats
    parts: tuple[Part, ...]

    @property
    def before(self) -> Floats:
        """The source in CIELAB."""
        return self.source_edges.lab

    @cached_property
    def lines(self) -> tuple[Floats, Floats]:
        """How far each of the source's lines is lost, and how bold it is."""
        return lost_lines(self.source_edges, Edges(self.after))

    def applied(self, part: Part) -> Floats:
        """Return where a surface has its new material. With no change, that is all of it."""
        return part.meant * (self.changed + 1e-3) + 1e-9


def difference(case: Case) -> Difference:
    """Compare an output with its source."""
    return aligned(case).once(_compare)


def source_lab(scene: Scene) -> Floats:
    """Return the source in CIELAB, at the working size."""
    return source_edges(scene).lab


def source_edges(scene: Scene) -> Edges:
    """Return the edges of that picture."""
    return scene.once(_source_edges)


def unchanged(strength: float) -> float:
    """Return 1 for an edit of no strength, falling to ½ where it begins to be seen."""
    return _VISIBLE / (_VISIBLE + strength)


def quantile(values: Floats, weights: Floats, share: float) -> float:
    """Return a weighted quantile of a map."""
    values, weights = values[::2, ::2].ravel(), weights[::2, ::2].ravel() + 1e-9
    return float(np.quantile(values, share, weights=weights, method="inverted_cdf"))


def mean(values: Floats, weights: Floats) -> float:
    """Return a weighted mean of a map, or 0 if nothing has weight."""
    return float(
        np.sum(values * weights, dtype=np.float64) / (weights.sum(dtype=np.float64) + 1e-9)
    )


def _source_edges(scene: Scene) -> Edges:
    return Edges(_lab(scene, scene.source))


def _lab(scene: Scene, image: Image) -> Floats:
    return blur(to_lab(resize_image(image, *working_size(scene))), _SOFTEN)


def _compare(case: Case) -> Difference:
    before, after = source_edges(case.scene), _lab(case.scene, case.output)
    surfaces, shown = surfaces_of(case.scene), resize_mask(aligned(case).covered, *after.shape[:2])
    region = np.max([surface.chance for surface in surfaces], axis=0)
    outside = (1 - np.asarray(cv2.dilate(region, _MARGIN), np.float32)) * shown
    after = warp(after, flow := smooth_flow(before, Edges(after), outside))
    distance = _distance(before, after)
    parts = tuple(_part(surface, distance, shown) for surface in surfaces)
    # Each surface is measured against its own edit, and the rest against the strongest.
    nearest = np.argmax([surface.chance for surface in surfaces], axis=0)
    strengths = np.array([part.strength for part in parts], np.float32)
    strength = np.where(region > 0.5, strengths[nearest], strengths.max())
    # An editor that redraws everything changes even what it leaves.
    redrawn = quantile(distance, outside**4, 0.5) if outside.max() > 0.5 else 0
    noticed = np.maximum(_NOTICED * strength, max(2 * redrawn, _LEAST_NOTICED))
    changed = shown / (1 + (noticed / (distance + 1e-6)) ** 4)
    region *= shown
    return Difference(before, after, flow, shown, distance, changed, region, outside, parts)


def _part(surface: Surface, distance: Floats, shown: Mask) -> Part:
    """What changed chooses among the pieces that the words may mean."""
    chance = surface.chance * shown
    pieces = [chance**2 * (surface.pieces == n) for n in range(surface.pieces.max() + 1)]
    strengths = np.array([quantile(distance, piece, _STRONGEST) for piece in pieces])
    meant = chance * (strengths >= strengths.max() / 2)[surface.pieces]
    return Part(meant, float(strengths.max()))


def _distance(source: Edges, after: Floats) -> Floats:
    """Return the broad change of colour or that of pattern, but not an edge that moved a little."""
    before = source.lab
    levels = np.rint(2 * (after - before) + 128).clip(0, 255).astype(np.uint8)
    broad = lengths(cv2.medianBlur(levels, _MEDIAN).astype(np.float32) / 2 - 64)
    beyond = np.max(
        [
            np.maximum(one - cv2.dilate(other, _NEIGHBOURS), cv2.erode(other, _NEIGHBOURS) - one)
            for one, other in ((before, after), (after, before))
        ],
        axis=0,
    )
    fine = np.sqrt(blur(lengths(beyond.clip(0)) ** 2, _WINDOW))
    return np.asarray(np.maximum(broad, fine / (1 + source.nearby / 2)))
