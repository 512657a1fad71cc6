"""SSIM and PSNR as columns: to the source outside the mask, and to the truth."""

import math

import numpy as np
from pydantic import Field

from editgauge.core.column import Column
from editgauge.metrics.base import Case, Features, Metric, NotMeasurable, Reading, require_region
from editgauge.metrics.scene import BAND
from editgauge.metrics.standard.similarity import PSNR_CAP, psnr, ssim


class PixelsOutside(Metric):
    """SSIM and PSNR to the source, further than `band` pixels from the mask.

    They are diagnostics: they punish harmless resampling, and reward pasting the source back.
    """

    columns = (
        Column(name="psnr_outside", description="PSNR outside the mask", high=PSNR_CAP, unit="dB"),
        Column(name="ssim_outside", description="SSIM outside the mask", low=-1),
    )

    band: int = Field(BAND, ge=0)
    gaussian: bool = False

    def measure(self, case: Case, features: Features) -> Reading:
        source, outside = case.scene.source, case.scene.outside(self.band)
        require_region(int(np.count_nonzero(outside)), "outside the mask")
        similarity = ssim(source, case.output, outside, gaussian=self.gaussian)
        if math.isnan(similarity):
            raise NotMeasurable("no SSIM window fits outside the mask")
        return Reading(
            {"psnr_outside": psnr(source, case.output, outside), "ssim_outside": similarity}
        )


class PixelsToTruth(Metric):
    """SSIM and PSNR to the one known-good output. Another right answer scores low."""

    columns = (
        Column(name="ssim", description="SSIM to the truth", low=-1),
        Column(name="psnr", description="PSNR to the truth", high=PSNR_CAP, unit="dB"),
    )
    requires = ("truth",)
    optional = True

    gaussian: bool = False

    def measure(self, case: Case, features: Features) -> Reading:
        similarity = ssim(case.scene.truth, case.output, gaussian=self.gaussian)
        if math.isnan(similarity):
            raise NotMeasurable("the image is smaller than SSIM's window")
        return Reading({"ssim": similarity, "psnr": psnr(case.scene.truth, case.output)})
