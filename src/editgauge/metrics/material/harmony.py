"""Harmony: does the new surface sit in the old light?"""

from dataclasses import dataclass

import cv2
import numpy as np
from pydantic import Field

from editgauge.core.column import Column
from editgauge.core.types import Floats, Image, Mask
from editgauge.images.colour import luminance
from editgauge.images.regions import BlurWithin, distance_to
from editgauge.images.resize import mask_coverage, size_for_area
from editgauge.metrics.alignment.aligned import AlignedMetric
from editgauge.metrics.base import Case, Features, Metric, Reading, error_map, require_region
from editgauge.metrics.grading import grade, graded
from editgauge.metrics.material.change import Change, change_of
from editgauge.metrics.region.words import surface_name
from editgauge.metrics.scene import Scene

# Lengths below are in pixels of a frame of this area, so that resolution does not move the score.
_WORKING_AREA = 256 * 192
_RING = (1.5, 8.0)
_BLACK = 0.002


@dataclass(frozen=True)
class _Layout:
    inside: Mask
    ring: Mask
    blur_inside: BlurWithin
    blur_beyond: BlurWithin


class Harmony(Metric):
    """max(0, r) · (1 − halo), from 0 to 1; higher is better.

    r correlates the source's and the output's low-pass log luminance inside the mask. Light is
    blurred in linear units and only within the mask, and a darker material shifts its logarithm
    by a constant, which r ignores. halo is the gradient energy that a ring just outside the mask
    gained. It cannot see light that should have changed, as with a glossy floor, and it takes
    large patches of colour in either material for light.

    Attributes:
        sigma: The blur, as a share of the frame's mean side.
        flat: Variation of log luminance that counts as none. It is added to both sides, so an
            evenly lit surface that stays even scores 1 and not noise.
        halo_scale: The new gradient, in lightness (0 to 1) per pixel, at which halo is ½.
    """

    columns = (Column(name="harmony", description="The region keeps its light, with no halo"),)

    sigma: float = Field(0.025, gt=0, le=0.5)
    flat: float = Field(0.03, gt=0)
    halo_scale: float = Field(0.02, gt=0)

    def measure(self, case: Case, features: Features) -> Reading:
        scene = case.scene
        require_region(int(np.count_nonzero(scene.mask)), "inside the mask")
        if case.output is scene.source:
            return Reading({"harmony": 1.0}, maps={"harmony": error_map(np.zeros((1, 1)))})
        layout = scene.once(_layout, self.sigma)
        source_shading, source_edges = scene.once(_describe_source, self.sigma)
        shading, edges = _describe(case.output, layout)
        [[source_variance, covariance], [_, variance]] = (
            np.cov(source_shading, shading, bias=True) + self.flat**2
        )
        correlation = covariance / np.sqrt(source_variance * variance)
        energy = np.maximum(edges - source_edges, 0) ** 2
        gained = float(np.mean(energy)) if edges.size else 0.0
        halo = gained / (gained + self.halo_scale**2)
        loss = np.zeros(layout.inside.shape)
        # 1 − r is about half the mean squared difference of the standardised shadings.
        before = (source_shading - source_shading.mean()) / np.sqrt(source_variance)
        after = (shading - shading.mean()) / np.sqrt(variance)
        loss[layout.inside] = 1 - np.exp(-((after - before) ** 2) / 2)
        loss[layout.ring] = energy / (energy + self.halo_scale**2)
        return Reading(
            {"harmony": float(np.clip(correlation, 0, 1) * (1 - halo))},
            maps={"harmony": error_map(loss)},
        )


class HarmonyV2(AlignedMetric, Harmony):
    """Grades whether the new material keeps the old light and shade, gains none, and has no halo.

    The correlation is that of `Harmony`, at two blurs and only where the material was applied. The
    light gained is the broad shading that the source's, at any usual contrast, does not explain.

    Attributes:
        least_correlation: The correlation at which the score is ½.
        gain_tolerance: The spread of gained log luminance at which it is ½.
    """

    version = 2

    least_correlation: float = Field(0.33, ge=0, lt=1)
    gain_tolerance: float = Field(0.48, gt=0)

    def measure(self, case: Case, features: Features) -> Reading:
        scene = case.scene
        require_region(int(np.count_nonzero(scene.mask)), "inside the mask")
        change, name = change_of(case), surface_name(scene)
        fine, broad = (_shadings(change, sigma) for sigma in (self.sigma / 2, self.sigma))
        spreads = [np.cov(pair, bias=True) + self.flat**2 for pair in (fine, broad)]
        correlation = np.mean([s[0, 1] / np.sqrt(s[0, 0] * s[1, 1]) for s in spreads])
        (before, after), [[old, shared], [_, new]] = broad, spreads[1]
        gained = float(np.std(after - np.clip(shared / old, 0.3, 1.5) * before))
        unlike = "has lost its light and shade" if new < old / 9 else "is lit unlike the room"
        faults = {
            unlike: (1 - correlation) / (1 - self.least_correlation),
            "has light or shade that the room does not cast": gained / self.gain_tolerance,
            "has a halo along its edge": self._halo(case),
        }
        loss = np.zeros(change.applied.shape)
        loss[change.applied] = 1 - grade(np.abs(after - before) / self.gain_tolerance, 2)
        # The first two mostly tell of one fault, so the largest counts nearly alone.
        score = grade(float(np.linalg.norm([*faults.values()], 6)))
        return graded("harmony", score, f"the {name} {max(faults, key=faults.__getitem__)}", loss)

    def _halo(self, case: Case) -> float:
        """Return the gradient gained just outside a mask. A found region has no exact edge."""
        if not case.scene.task.mask:
            return 0.0
        _, source_edges = case.scene.once(_describe_source, self.sigma)
        _, edges = _describe(case.output, case.scene.once(_layout, self.sigma))
        gained = np.maximum(edges - source_edges, 0)
        # A quantile, since a halo runs all along the edge and a mask's own slips do not.
        return float(np.quantile(gained, 0.8)) / self.halo_scale if gained.size else 0.0


def _shadings(change: Change, sigma: float) -> Floats:
    """Return the centred, blurred log luminance where the material lies: before, and after."""
    soften = BlurWithin(change.applied, sigma * change.applied.size**0.5)
    lights = [soften(luminance(light))[change.applied] for light in (change.before, change.after)]
    shadings = np.log(np.array(lights, np.float64) + _BLACK)
    return np.asarray(shadings - shadings.mean(axis=1, keepdims=True))


def _layout(scene: Scene, sigma: float) -> _Layout:
    size = size_for_area(*scene.size, min(_WORKING_AREA, scene.mask.size))
    coverage = mask_coverage(scene.mask, *size)
    distance = distance_to(coverage > 0)
    inside, beyond = coverage >= 0.99 * coverage.max(), distance > _RING[0]
    blurs = BlurWithin(inside, sigma * inside.size**0.5), BlurWithin(beyond, 1.0)
    return _Layout(inside, beyond & (distance <= _RING[1]), *blurs)


def _describe_source(scene: Scene, sigma: float) -> tuple[Floats, Floats]:
    return _describe(scene.source, scene.once(_layout, sigma))


def _describe(image: Image, layout: _Layout) -> tuple[Floats, Floats]:
    """Return the shading at each pixel inside the mask, and the gradient at each in the ring."""
    from editgauge.metrics.standard.kernels import image_luminance

    height, width = layout.inside.shape
    light = image_luminance(image)
    light = np.asarray(cv2.resize(light, (width, height), interpolation=cv2.INTER_AREA), np.float32)
    shading = layout.blur_inside(light)
    lightness = layout.blur_beyond(np.sqrt(light))
    gradient = np.hypot(cv2.Sobel(lightness, -1, 1, 0), cv2.Sobel(lightness, -1, 0, 1)) / 8
    return np.log(shading[layout.inside] + _BLACK), gradient[layout.ring]
