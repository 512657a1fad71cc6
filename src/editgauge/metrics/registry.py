"""Every metric that a protocol can name."""

from editgauge.metrics.base import Metric
from editgauge.metrics.distribution import FrechetDinov2
from editgauge.metrics.harmony import Harmony
from editgauge.metrics.material import Material
from editgauge.metrics.pixels import PixelsOutside, PixelsToTruth
from editgauge.metrics.preservation import Preservation
from editgauge.metrics.structure import Structure

METRICS: dict[str, type[Metric]] = {
    "frechet_dinov2": FrechetDinov2,
    "harmony": Harmony,
    "material": Material,
    "pixels_outside": PixelsOutside,
    "pixels_to_truth": PixelsToTruth,
    "preservation": Preservation,
    "structure": Structure,
}
