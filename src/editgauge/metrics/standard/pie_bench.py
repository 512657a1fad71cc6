"""PIE-Bench's background PSNR and SSIM, computed its way for comparison with its tables."""

import math

import numpy as np

from editgauge.core.column import Column
from editgauge.metrics.base import Case, Features, Metric, NotMeasurable, Reading
from editgauge.metrics.standard.similarity import PSNR_CAP, psnr, ssim


class PieBenchBackground(Metric):
    """PSNR and Gaussian SSIM of the whole frame, with the mask blacked out in both images.

    This is the definition of Ju et al. (arXiv 2310.01506), which adds the frame's outermost pixels
    to the mask. The black pixels agree and are counted, so a larger mask scores higher for the
    same error: `psnr_outside` and `ssim_outside` have no such bias. PSNR is capped, where the
    original is infinite.
    """

    columns = (
        Column(
            name="psnr_unedit_part",
            description="PIE-Bench's background PSNR; a larger mask raises it",
            high=PSNR_CAP,
            unit="dB",
        ),
        Column(
            name="ssim_unedit_part",
            description="PIE-Bench's background SSIM; a larger mask raises it",
            low=-1,
        ),
    )

    def measure(self, case: Case, features: Features) -> Reading:
        kept = np.zeros_like(case.scene.mask)
        kept[1:-1, 1:-1] = ~case.scene.mask[1:-1, 1:-1]
        if not kept.any():
            raise NotMeasurable("the mask covers the whole frame")
        source, output = case.scene.source * kept[..., None], case.output * kept[..., None]
        similarity = ssim(source, output, gaussian=True)
        if math.isnan(similarity):
            raise NotMeasurable("the image is smaller than SSIM's window")
        return Reading({"psnr_unedit_part": psnr(source, output), "ssim_unedit_part": similarity})
