"""Distances between the set of outputs and the set of real images."""

from collections.abc import Mapping

from editgauge.core.types import Floats
from editgauge.metrics import views
from editgauge.metrics.base import Case, Features, Metric, Need, Reading
from editgauge.metrics.scene import Scene


class SetMetric(Metric):
    """A metric of whole sets. Each output yields its vector and a real image's."""

    def compare_sets(self, outputs: Floats, real: Floats) -> Mapping[str, float]:
        """Return its values by name, given a row per image."""
        raise NotImplementedError


class FrechetDinov2(SetMetric):
    """The Fréchet distance between DINOv2 class tokens of outputs and truths; lower is better.

    It is not FID, it is biased upwards in small sets, and it does not look at which output
    belongs to which task.
    """

    requires = ("truth",)
    optional = True
    backbones = ("dinov2",)

    def needs(self, scene: Scene) -> Mapping[str, Need]:
        return {
            "output": Need("dinov2", "embedding", "output", views.square),
            "real": Need("dinov2", "embedding", "truth", views.square),
        }

    def measure(self, case: Case, features: Features) -> Reading:
        return Reading(vectors={name: vector.tolist() for name, vector in features.items()})

    def compare_sets(self, outputs: Floats, real: Floats) -> Mapping[str, float]:
        from editgauge.stats import frechet_distance

        return {"fd_dinov2": frechet_distance(outputs, real)}
