"""Every metric that a protocol can name."""

from editgauge.core.plugins import Registry
from editgauge.metrics import lpips
from editgauge.metrics.base import Metric
from editgauge.metrics.baselines import Baselines
from editgauge.metrics.detail import Detail
from editgauge.metrics.distribution import FrechetDinov2, FrechetInception
from editgauge.metrics.drape import Drape
from editgauge.metrics.garment_match import GarmentMatch
from editgauge.metrics.harmony import Harmony
from editgauge.metrics.instruction import Instruction
from editgauge.metrics.material import Material
from editgauge.metrics.occlusion import Occlusion
from editgauge.metrics.pie_bench import PieBenchBackground
from editgauge.metrics.pixels import PixelsOutside, PixelsToTruth
from editgauge.metrics.preservation import Preservation
from editgauge.metrics.seam import Seam
from editgauge.metrics.sheer import Sheer
from editgauge.metrics.structure import Structure, StructureDepthModel

_BUILT_IN: dict[str, type[Metric]] = {
    "frechet_dinov2": FrechetDinov2,
    "frechet_inception": FrechetInception,
    "baselines": Baselines,
    "detail": Detail,
    "drape": Drape,
    "garment": GarmentMatch,
    "harmony": Harmony,
    "instruction": Instruction,
    "lpips_alex": lpips.LpipsAlex,
    "lpips_alex_outside": lpips.LpipsAlexOutside,
    "lpips_vgg": lpips.LpipsVgg,
    "lpips_vgg_outside": lpips.LpipsVggOutside,
    "material": Material,
    "occlusion": Occlusion,
    "pie_bench_background": PieBenchBackground,
    "pixels_outside": PixelsOutside,
    "pixels_to_truth": PixelsToTruth,
    "preservation": Preservation,
    "preservation_lpips": lpips.PreservationLpips,
    "seam": Seam,
    "sheer": Sheer,
    "structure": Structure,
    "structure_depth_model": StructureDepthModel,
}
METRICS = Registry("metric", _BUILT_IN, Metric)
