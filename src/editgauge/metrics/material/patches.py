"""The one pass over each whole frame that several dimensions read."""

from collections.abc import Mapping

from editgauge.core.digests import digest_file
from editgauge.core.memo import Given
from editgauge.core.types import Floats, Mask
from editgauge.images.resize import mask_coverage
from editgauge.metrics import views
from editgauge.metrics.alignment.aligned import AlignedMetric, aligned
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
    before = case.scene.once(_read, Given(features["source"]))
    after = case.once(_read, Given(features["output"]))
    area, shown = case.scene.once(_area, before.flat.shape), patches_shown(case, before.flat.shape)
    return before, after, area * shown if (area * shown).any() else area


def patches_shown(case: Case, grid: tuple[int, ...]) -> Mask:
    """Return the patches that hold little of what alignment filled in."""
    return case.once(_shown, grid)


def _read(_: Case | Scene, given: Given[Floats]) -> Patches:
    return read_patches(given.value)


def _shown(case: Case, grid: tuple[int, ...]) -> Mask:
    return mask_coverage(aligned(case).covered, *grid) > 0.9


def _area(scene: Scene, grid: tuple[int, ...]) -> Floats:
    return mask_coverage(scene.mask, *grid)
