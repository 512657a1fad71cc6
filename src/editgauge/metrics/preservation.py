"""Preservation: is everything outside the mask as it was?"""

from collections.abc import Mapping
from dataclasses import dataclass

import cv2
import numpy as np
from pydantic import Field

from editgauge.backbones.frames import frame_pixels
from editgauge.core.column import Column
from editgauge.core.types import Floats, Image
from editgauge.images.resize import mask_coverage
from editgauge.metrics.base import Case, Features, Metric, Need, Reading, error_map, require_region
from editgauge.metrics.scene import Scene


@dataclass(frozen=True)
class OutsideOnly:
    """The frame with the source put back in the mask and its band.

    The edit is gone before the network looks, so no receptive field can carry it outside.
    """

    band: int

    def __call__(self, scene: Scene, image: Image) -> Image:
        outside = scene.outside(self.band).view(np.uint8)
        return frame_pixels(np.asarray(cv2.copyTo(image, outside, scene.source.copy()), np.uint8))


class Preservation(Metric):
    """exp(−d / scale), from 0 to 1; higher is better.

    d is the root mean square, over the area outside the mask, of the cosine distance between
    early DINOv2 patch tokens of the source and of the output. The square makes one ruined object
    cost more than faint noise everywhere. It cannot see changes finer than the network's input
    (about 336×252), and an editor that pastes the source back gets 1 for free.

    Attributes:
        band: Pixels around the mask that are left out.
        scale: The distance at which the score is 1/e.
    """

    columns = (Column(name="preservation", description="Outside the mask looks unchanged"),)
    backbones = ("dinov2",)

    band: int = Field(7, ge=0)
    scale: float = Field(0.4, gt=0)

    def needs(self, scene: Scene) -> Mapping[str, Need]:
        require_region(scene.outside(self.band).sum(), "outside the mask")
        view = OutsideOnly(self.band)
        return {role: Need("dinov2", "appearance", role, view) for role in ("source", "output")}

    def measure(self, case: Case, features: Features) -> Reading:
        distance = _cosine_distance(features["source"], features["output"])
        area = case.scene.once(_area_outside, self.band, distance.shape)
        typical = np.sqrt(np.average(distance**2, weights=area))
        loss = (1 - np.exp(-distance / self.scale)) * area
        return Reading(
            {"preservation": float(np.exp(-typical / self.scale))},
            maps={"preservation": error_map(loss)},
        )


def _area_outside(scene: Scene, band: int, size: tuple[int, ...]) -> Floats:
    return mask_coverage(scene.outside(band), *size)


def _cosine_distance(a: Floats, b: Floats) -> Floats:
    """Tokens are standardised, so this is half their mean squared difference: 0 when equal."""
    return np.asarray(np.mean((a.astype(np.float32) - b) ** 2, axis=-1, dtype=np.float64) / 2)
