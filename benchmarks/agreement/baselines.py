"""What papers report in place of a reference-free score, set against the source."""

from collections.abc import Mapping

import numpy as np

from editgauge.metrics import views
from editgauge.metrics.base import Case, Column, Features, Metric, Need, Reading
from editgauge.metrics.scene import Scene
from editgauge.metrics.standard.similarity import ssim


class ToSource(Metric):
    """SSIM, and in place of LPIPS the same kind of distance on DINOv2's early tokens, negated."""

    columns = (
        Column(name="ssim_to_source", description="SSIM to the source", low=-1),
        Column(name="perceptual", description="Nearness to the source", low=None, high=0),
    )
    requires = ("source",)
    backbones = ("dinov2",)

    def needs(self, scene: Scene) -> Mapping[str, Need]:
        return {of: Need("dinov2", "appearance", of, views.frame) for of in ("source", "output")}

    def measure(self, case: Case, features: Features) -> Reading:
        distance = np.mean((np.float32(features["source"]) - features["output"]) ** 2)
        similarity = ssim(case.scene.source, case.output)
        return Reading({"ssim_to_source": similarity, "perceptual": -float(distance)})
