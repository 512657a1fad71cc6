"""Finding the garment that a person wears, inside a loose mask or with none.

It uses colours and no model, and never the reference: looking for the reference's colours would
find a little of the right garment in every wrong one.
"""

import cv2
import numpy as np
import scipy
from numpy.typing import NDArray

from editgauge.core.types import Floats, Image, Mask
from editgauge.images.colour import ColourBins, to_lab
from editgauge.images.regions import blur, depth_inside, dilate, erode, fill_holes, large_parts
from editgauge.images.resize import resize_mask, size_for_area
from editgauge.metrics.base import Case, NotMeasurable
from editgauge.metrics.person.fitting import Fitting
from editgauge.metrics.person.outfit import Outfit
from editgauge.metrics.region.found import unpack
from editgauge.metrics.scene import Scene
from editgauge.metrics.tryon.skin import skin_like
from editgauge.suites.product_shot import garment_mask

# Lengths below are in pixels of a frame of this area.
_WORKING_AREA = 192 * 256
_SURROUNDINGS = 12
_MIN_GARMENT = 16
_MIN_CHANGE = 8.0  # CIELAB units.
_COLOURS = ColourBins(start=(0, -80, -80), width=(5, 4, 4), shape=(20, 40, 40))


class WornCase(Case):
    """A case whose garment a parse has found, so that it need not be told by its colours."""

    def __init__(self, case: Case, fit: Fitting) -> None:
        super().__init__(case.scene, case.output, case.native_size)
        self.weights = fit.in_frame(fit.after.garment, _working_size(*case.scene.size))


def worn_garment(case: Case) -> Mask:
    """Return the pixels of the output that show the new garment."""
    return case.once(_worn_garment)


def edit_region(scene: Scene, lab: Floats) -> Mask:
    """Return the mask or, with none, where an image's `small_lab` differs from the source's."""
    if scene.has_region:
        return scene.once(_small_mask)
    change = np.linalg.norm(blur(lab - scene.once(source_lab), 1.5), axis=-1)
    # Editors that redraw the whole frame move every pixel a little.
    changed = change > max(_MIN_CHANGE, 4 * float(np.percentile(change, 25)))
    solid = large_parts(dilate(erode(changed, 2), 2))
    return fill_holes(erode(dilate(solid, 5), 5))


def garment_weights(lab: Floats, region: Mask) -> Floats:
    """Return how surely each pixel of a `small_lab` is garment, from 0 to 1.

    The middle of the region is mostly garment. Backdrop, hair and other clothes look like what
    surrounds the region, and arms look like the skin that is found outside it.
    """
    if not region.any():
        return np.zeros(region.shape, np.float32)
    bins = _COLOURS.index(lab)
    depth = depth_inside(region)
    surroundings = dilate(region, _SURROUNDINGS) & ~region
    other = _density(bins, surroundings) + 0.5 * _density(bins, ~region & skin_like(lab))
    prior = 0.15 + 0.8 * np.minimum(1.6 * depth, 1)
    weights = depth**3
    for _ in range(2):
        garment = prior * _density(bins, weights)
        likely = region * garment / (garment + (1 - prior) * other + 1e-9)
        weights = likely * depth**2
    return np.asarray(np.clip(2 * blur(likely, 1.5) - 0.5, 0, 1) * region)


def core(weights: Floats) -> Floats:
    """Fade a garment's rim out, so that its outline and what leaks in there count for nothing."""
    depth = depth_inside(weights >= weights.max() / 2)
    return np.asarray(weights * np.clip(3 * depth - 0.5, 0, 1))


def garment_core(case: Case) -> Floats:
    """Return the `core` of the garment in the output."""
    if case.once(case_weights).sum() < _MIN_GARMENT:
        raise NotMeasurable("no garment was found in the mask or, without one, in what changed")
    return case.once(case_core)


def reference_garment(scene: Scene) -> Mask:
    """Return the garment in the reference, at the working size."""
    size = _working_size(*scene.reference.shape[:2])
    if isinstance(scene.found, Outfit) and scene.found.product:
        return unpack(scene.found.product, size)
    return resize_mask(garment_mask(scene.reference), *size)


def reference_core(scene: Scene) -> Floats:
    """Return the `core` of that garment."""
    return core(scene.once(reference_garment).astype(np.float32))


def reference_lab(scene: Scene) -> Floats:
    """Return `small_lab` of the reference."""
    return small_lab(scene.reference)


def small_lab(image: Image) -> Floats:
    """Return an image in CIELAB at the working size."""
    height, width = _working_size(*image.shape[:2])
    small = cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA)
    return to_lab(np.asarray(small, np.uint8))


def source_lab(scene: Scene) -> Floats:
    """Return `small_lab` of the source."""
    return small_lab(scene.source)


def case_lab(case: Case) -> Floats:
    """Return `small_lab` of the output."""
    return small_lab(case.output)


def case_region(case: Case) -> Mask:
    """Return `edit_region` of the output."""
    return edit_region(case.scene, case.once(case_lab))


def case_weights(case: Case) -> Floats:
    """Return `garment_weights` of the output."""
    if isinstance(case, WornCase):
        return case.weights
    return garment_weights(case.once(case_lab), case.once(case_region))


def case_core(case: Case) -> Floats:
    """Return the `core` of those weights, however little they add up to."""
    return core(case.once(case_weights))


def _worn_garment(case: Case) -> Mask:
    height, width = case.scene.size
    return np.asarray(cv2.resize(case.once(case_weights), (width, height)) > 0.5)


def _working_size(height: int, width: int) -> tuple[int, int]:
    return size_for_area(height, width, min(_WORKING_AREA, height * width))


def _small_mask(scene: Scene) -> Mask:
    return resize_mask(scene.mask, *_working_size(*scene.size))


def _density(bins: NDArray[np.intp], weights: Floats | Mask) -> Floats:
    """Return how common each pixel's colour is among the weighted pixels."""
    counts = _COLOURS.count(bins, weights).astype(np.float32)
    smooth = scipy.ndimage.gaussian_filter(counts, (1, 0.7, 0.7), truncate=3)
    return np.asarray(smooth.ravel()[bins] / max(counts.sum(), 1e-9))
