"""Realism of any edited region."""

from collections.abc import Mapping

import numpy as np
from pydantic import Field

from editgauge.core.column import Column
from editgauge.core.digests import digest_file
from editgauge.images.regions import blur
from editgauge.images.resize import mask_coverage
from editgauge.metrics import views
from editgauge.metrics.alignment.aligned import AlignedMetric
from editgauge.metrics.base import Case, Features, Need, Reading, TextNeed, require_region
from editgauge.metrics.grading import ease, graded
from editgauge.metrics.realism.evidence import LOOKS, fake_look, fault_in_words, flaw_shares
from editgauge.metrics.realism.head import HEAD_FILE, read_flaws
from editgauge.metrics.scene import Scene

REALISM = Column(name="realism", description="The edited part looks like a photograph")


class Realism(AlignedMetric):
    """Adds two signs: the share of the region's patches that are flawed, and its look to SigLIP.

    A head on DINOv2's tokens of a close crop tells melted, ghosted, smeared and stuck-on patches.
    Neither sign sees wrong anatomy, scale or physics for what they are, and a region that is
    rightly out of focus or in motion can pass for smeared. A plain inpainting is judged by its
    flaws alone: it brings nothing new, so its look is that of the photo around it.

    Attributes:
        flaw_tolerance: The share of flawed patches at which the score is ½.
        look_tolerance: The same for the lead in cosine of fakes over photos.
        excused: The share that counts for nothing where words asked for something. A new thing is
            rightly unlike its surroundings.
    """

    columns = (REALISM,)
    requires = ("source", "mask")
    backbones = ("dinov2", "siglip")

    flaw_tolerance: float = Field(0.4, gt=0)
    look_tolerance: float = Field(0.025, gt=0)
    excused: float = Field(0.15, ge=0)

    def shipped_digests(self) -> list[str]:
        return [digest_file(HEAD_FILE)]

    def needs(self, scene: Scene) -> Mapping[str, Need | TextNeed]:
        require_region(scene.mask.sum(), "inside the mask")
        tokens = {"tokens": Need("dinov2", "tokens", "output", views.region_with_surroundings)}
        if not (scene.task.instruction or scene.task.label):
            return tokens
        look = Need("siglip", "region_and_whole", "output", views.close_up)
        return {**tokens, "look": look, "looks": LOOKS}

    def measure(self, case: Case, features: Features) -> Reading:
        scene, flaws = case.scene, read_flaws(features["tokens"])
        box = views.surroundings(scene)
        # Blurred, because a paste or a halo shows on both sides of the edge.
        weights = blur(mask_coverage(scene.mask[box], *flaws.shape[:2]), 0.7)
        shares, by_look = flaw_shares(flaws, weights) / self.flaw_tolerance, 0.0
        if "look" in features:
            shares *= max(1 - self.excused / self.flaw_tolerance / (shares.sum() + 1e-9), 0)
            by_look = fake_look(features["look"][1], features["looks"]) / self.look_tolerance
        loss = np.maximum(flaws.sum(axis=-1) ** 2, min(by_look, 1) / 2) * (weights / weights.max())
        reason = f"the edited part looks {fault_in_words(shares, by_look)}"
        score = ease(shares.sum() + by_look)
        return graded("realism", score, reason, views.in_frame(loss, box, scene.size))
