"""Fidelity: is it the reference's material, in colour, pattern and scale?"""

import math
from collections.abc import Mapping
from itertools import pairwise

import cv2
import numpy as np
import scipy
from pydantic import Field

from editgauge.core.column import Column
from editgauge.core.digests import digest_file
from editgauge.core.types import Floats, Image
from editgauge.images.colour import luminance, to_linear
from editgauge.images.regions import blur
from editgauge.metrics.alignment.aligned import AlignedMetric
from editgauge.metrics.base import Case, CaseView, Features, Need, Reading, require_region
from editgauge.metrics.grading import grade, graded
from editgauge.metrics.material import classifier
from editgauge.metrics.material.change import change_of
from editgauge.metrics.material.colour import Mismatch, surface_mismatch
from editgauge.metrics.material.samples import WIDTHS, SampleView, samples_of, surface_tiles
from editgauge.metrics.region.words import surface_name
from editgauge.metrics.scene import Scene

_USUAL_WIDTH = 1.4
_INVISIBLE = 0.002  # In log luminance.
_SAMPLES = range(len(WIDTHS) + 1)


def output_tiles(case: Case) -> Image:
    """The output's mosaic, made once for all who look at it."""
    return case.once(_output_tiles)


OUTPUT_TILES = Need("dinov2", "texture", "output", CaseView(output_tiles))


class Fidelity(AlignedMetric):
    """Grades the output against samples: the reference laid on the same surface, at four sizes.

    Attributes:
        colour_slack: A factor on the tolerances of hue, vividness and lightness.
        pattern_tolerance: The distance from the nearest sample's texture at which the score is ½.
        widest: The metres that the swatch may span. Set it if you know your swatches' size.
    """

    columns = (
        Column(name="fidelity", description="It has the reference's colour, pattern and scale"),
    )
    requires = (*AlignedMetric.requires, "reference")
    optional = True
    backbones = ("dinov2",)

    colour_slack: float = Field(1.0, gt=0)
    pattern_tolerance: float = Field(0.36, gt=0)
    widest: float = Field(3.2, gt=_USUAL_WIDTH, lt=WIDTHS[-1])

    def shipped_digests(self) -> list[str]:
        return [digest_file(classifier.HEAD_FILE)]

    def needs(self, scene: Scene) -> Mapping[str, Need]:
        require_region(scene.mask.sum(), "inside the mask")
        samples = {
            f"sample {n}": Need("dinov2", "texture", "reference", SampleView(n)) for n in _SAMPLES
        }
        return {"output": OUTPUT_TILES, **samples}

    def measure(self, case: Case, features: Features) -> Reading:
        seen, samples = features["output"], np.stack([features[f"sample {n}"] for n in _SAMPLES])
        # The first layer is left out, since it mostly sees colour and grain.
        distances = 1 - np.einsum("ld,sld->s", seen[1:], samples[:, 1:]) / (len(seen) - 1)
        colour, discoloured = self._colour(case)
        other = max(_unlikeness(seen, samples[:-1]) / self.pattern_tolerance, _boldness(case))
        enlarged = math.log(_width(distances[:-1]) / _USUAL_WIDTH, self.widest / _USUAL_WIDTH)
        name = surface_name(case.scene)
        faults = {
            f"the {name} is not the reference's colour: it is {colour}": colour.size,
            f"the {name} lacks the reference's pattern": _plainness(case, distances),
            f"the {name} has another pattern than the reference": other,
            f"the pattern on the {name} is far too large": enlarged,
        }
        by_colour, *by_pattern = (grade(fault, 5) for fault in faults.values())
        # A wrong colour or a lost pattern is also another pattern, so the plainer fault is named.
        failed = (text for text, fault in faults.items() if fault >= 1)
        reason = next(failed, max(faults, key=faults.__getitem__))
        loss = np.where(
            change_of(case).applied, 1 - grade(discoloured, 5) * math.prod(by_pattern), 0
        )
        return graded("fidelity", by_colour * math.prod(by_pattern), reason, loss)

    def _colour(self, case: Case) -> tuple[Mismatch, Floats]:
        change = change_of(case)
        light = cv2.resize(samples_of(case.scene).light, change.applied.shape[::-1])
        wanted = case.scene.once(_reference_colour)
        return surface_mismatch(
            change, wanted, light[change.applied].mean(axis=0), self.colour_slack
        )


def _output_tiles(case: Case) -> Image:
    return surface_tiles(case.scene, case.output)


def _reference_colour(scene: Scene) -> Floats:
    return np.asarray(to_linear(scene.reference).mean(axis=(0, 1), dtype=np.float64))


def _width(distances: Floats) -> float:
    """Return the metres that the swatch seems to span, between those of the nearest samples."""
    weights = scipy.special.softmax(-distances / (0.2 * max(distances.min(), 0) + 0.005))
    return float(np.exp(weights @ np.log(WIDTHS)))


def _unlikeness(seen: Floats, samples: Floats) -> float:
    """Return how unlike every sample a texture is, to the head that was fitted to ignore light."""
    points = classifier.texture_points(np.concatenate([seen[None], samples]))
    votes = [classifier.texture_votes(texture) for texture in (seen, *samples)]
    families = scipy.special.softmax(3.5 * np.array(votes), axis=1)
    apart = 1 - (points[1:] @ points[0]).max()
    return float(apart + np.abs(families[1:] - families[0]).sum(axis=1).min() / 2) / 2


def _plainness(case: Case, distances: Floats) -> float:
    """Return how much the output lacks a pattern, by its look and by its contrast."""
    nearer_plain = math.log((distances[:-2].min() + 0.03) / (distances[-1] + 0.03))
    least, _ = case.scene.once(_expected_contrast)
    lost = np.log(least / case.once(_output_contrast)[0]).mean()
    return float(nearer_plain + 2 * lost + 1) / 1.8


def _boldness(case: Case) -> float:
    """Return how much stronger the output's pattern is than the reference's could be."""
    _, most = case.scene.once(_expected_contrast)
    return (float(np.log(case.once(_output_contrast)[1] / most).mean()) + 0.1) / 0.55


def _expected_contrast(scene: Scene) -> tuple[Floats, Floats]:
    """Return the least and the most. The source's grain and shadows may add to a sample's."""
    fine, coarse = np.stack(
        [_contrast(mosaic) for mosaic in samples_of(scene).mosaics[:-2]], axis=1
    )
    of_source = _contrast(surface_tiles(scene, scene.source))[1]
    return fine.min(axis=0), np.hypot(coarse.max(axis=0), of_source / 2)


def _output_contrast(case: Case) -> Floats:
    return _contrast(output_tiles(case))


def _contrast(mosaic: Image) -> Floats:
    """Return the mean contrast of three fine octaves, and the median one of three coarser.

    The mean misses no thin line, and the median passes over the edges of shadows.
    """
    values = np.log(luminance(to_linear(mosaic)) + 0.004)
    blurred = [blur(values, sigma) for sigma in (0.7, 1.5, 3, 6, 12)]
    bands = np.stack(
        [np.abs(fine - coarse)[::2, ::2].ravel() for fine, coarse in pairwise(blurred)]
    )
    contrasts = np.array([bands[:-1].mean(axis=1), np.median(bands[1:], axis=1)])
    return np.asarray(contrasts + _INVISIBLE)
