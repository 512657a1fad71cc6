"""Every metric that a protocol can name."""

from editgauge.core.plugins import Registry
from editgauge.metrics.base import Metric
from editgauge.metrics.edit.correctness import Instruction
from editgauge.metrics.material.correctness import Material
from editgauge.metrics.material.harmony import Harmony
from editgauge.metrics.material.structure import Structure, StructureDepthModel
from editgauge.metrics.preservation import Preservation
from editgauge.metrics.seam.metric import Seam
from editgauge.metrics.standard import lpips
from editgauge.metrics.standard.baselines import Baselines
from editgauge.metrics.standard.distribution import FrechetDinov2, FrechetInception
from editgauge.metrics.standard.pie_bench import PieBenchBackground
from editgauge.metrics.standard.pixels import PixelsOutside, PixelsToTruth
from editgauge.metrics.tryon.correctness import GarmentMatch
from editgauge.metrics.tryon.detail import Detail
from editgauge.metrics.tryon.drape import Drape
from editgauge.metrics.tryon.occlusion import Occlusion
from editgauge.metrics.tryon.sheer import Sheer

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
