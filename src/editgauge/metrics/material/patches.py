"""The one pass over each whole frame that several dimensions read."""

from collections.abc import Mapping

from editgauge.core.digests import digest_file
from editgauge.core.types import Floats
from editgauge.images.resize import mask_coverage
from editgauge.metrics import views
from editgauge.metrics.alignment.aligned import AlignedMetric
from editgauge.metrics.base import Case, Features, Need, require_region
from editgauge.metrics.material.surface_head import HEAD_FILE, Patches, read_patches
from editgauge.metrics.scene import Scene


class PatchMetric(AlignedMetric):
    """A metric whose features are the patch tokens of the `source` and of the `output`."""

    backbones = ("dinov2",)

    def shipped_digests(self) -> list[str]:
        return [digest_file(HEAD_FILE)]

    def needs(self, scene: Scene) -> Mapping[str, Need]:
        require_region(scene.mask.sum(), "inside the mask")
        return {role: Need("dinov2", "tokens", role, views.frame) for role in ("source", "output")}


def compare_patches(case: Case, features: Features) -> tuple[Patches, Patches, Floats]:
    """Return what the source's and the output's patches show, and the region's share of each."""
    before, after = read_patches(features["source"]), read_patches(features["output"])
    return before, after, mask_coverage(case.scene.mask, *before.flat.shape)
