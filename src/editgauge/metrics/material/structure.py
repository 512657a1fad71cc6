"""Structure: does the surface keep its shape?"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from pydantic import Field

from editgauge.core.column import Column
from editgauge.core.types import Floats
from editgauge.images.resize import mask_coverage
from editgauge.metrics import views
from editgauge.metrics.base import Case, Features, Metric, Need, Reading, error_map, require_region
from editgauge.metrics.grading import grade, graded
from editgauge.metrics.material.patches import PatchMetric, compare_patches
from editgauge.metrics.region.words import surface_name
from editgauge.metrics.scene import Scene


class Structure(Metric):
    """exp(−(e / scale)²), from 0 to 1; higher is better.

    e is the root mean square difference, inside the mask, between the depth estimated for the
    source and for the output, in units of the source's spread of depth. Scale and shift are
    fitted on the whole frame: fitted inside the mask, they would explain the fault away. It
    cannot see relief finer than a patch (1/24 of the frame's width), and a new material moves
    estimated depth a little, which the square forgives.

    Attributes:
        scale: The error at which the score is 1/e.
    """

    columns = (Column(name="structure", description="The region keeps its shape"),)
    backbones = ("dinov2",)

    scale: float = Field(0.6, gt=0)

    def needs(self, scene: Scene) -> Mapping[str, Need]:
        require_region(scene.mask.sum(), "inside the mask")
        return {role: Need("dinov2", "depth", role, views.frame) for role in ("source", "output")}

    def measure(self, case: Case, features: Features) -> Reading:
        error = depth_error(features["source"], features["output"])
        area = mask_coverage(case.scene.mask, *error.shape)
        typical = np.sqrt(np.average(error**2, weights=area))
        loss = (1 - np.exp(-((error / self.scale) ** 2))) * area
        return Reading(
            {"structure": float(np.exp(-((typical / self.scale) ** 2)))},
            maps={"structure": error_map(loss)},
        )


class StructureDepthModel(Structure):
    """The same formula on the map of a dedicated depth network, pooled to about 160×120."""

    backbones = ("depth_model",)

    def needs(self, scene: Scene) -> Mapping[str, Need]:
        return {
            role: replace(need, backbone="depth_model", view=views.unchanged)
            for role, need in super().needs(scene).items()
        }


class StructureV2(PatchMetric, Structure):
    """Grades the change of estimated depth, as in `Structure`, and of which way the surface faces.

    Attributes:
        scale: The error of depth at which the score is ½.
        turn: The root mean square change of unit normals at which it is ½.
    """

    version = 2

    scale: float = Field(0.55, gt=0)
    turn: float = Field(0.39, gt=0)

    def measure(self, case: Case, features: Features) -> Reading:
        before, after, area = compare_patches(case, features)
        error = depth_error(before.depth, after.depth)
        turned = np.linalg.norm(after.normals - before.normals, axis=-1)
        fault = np.hypot(error / self.scale, turned / self.turn)
        typical = float(np.sqrt(np.average(fault**2, weights=area**2) / 1.6))
        reason = f"the {surface_name(case.scene)} has changed its shape"
        return graded("structure", grade(typical, 7), reason, (1 - grade(fault / 1.5)) * area)


def depth_error(source: Floats, output: Floats) -> Floats:
    """Return the map of what is left after the best positive scale and shift of `output`."""
    target, estimate = _standardised(source), _standardised(output)
    gain = max(0.0, float(np.sum(target * estimate)) / max(float(np.sum(estimate**2)), 1e-12))
    return gain * estimate - target


def _standardised(depth: Floats) -> Floats:
    depth = depth.astype(np.float64)
    return np.asarray((depth - depth.mean()) / max(float(depth.std()), 1e-12))
