"""SSIM, LPIPS and FID at a stated size, as try-on papers report them.

Every picture is resized once, from its own pixels. Going by way of the frame would blur an output
that already has that size.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np
import PIL.Image
from pydantic import Field

from editgauge.core.column import Column
from editgauge.core.types import Image
from editgauge.images.resize import resize_image
from editgauge.metrics.base import Case, CaseView, Features, Metric, Need, Reading, Role
from editgauge.metrics.scene import Scene
from editgauge.metrics.standard.distribution import FrechetInception
from editgauge.metrics.standard.lpips import LpipsAlex
from editgauge.metrics.standard.pixels import PixelsToTruth
from editgauge.metrics.standard.similarity import ssim

_INCEPTION_SIDE = 299


class _AtSize(Metric):
    height: int = Field(512, ge=32, le=4096)
    width: int = Field(384, ge=32, le=4096)


@dataclass(frozen=True)
class _Resized:
    """A view. `clean` goes on to Inception's size, which then has nothing left to resize."""

    height: int
    width: int
    clean: bool = False

    def __call__(self, scene: Scene, image: Image) -> Image:
        image = resize_image(image, self.height, self.width)
        return clean_resize(image) if self.clean else image


@dataclass(frozen=True)
class _Output:
    """A view of a case's output, after the truth's channels if `paired`."""

    view: _Resized
    paired: bool = False

    def __call__(self, case: Case) -> Image:
        output = self.view(case.scene, case.unresized)
        return (
            np.dstack([self.view(case.scene, case.scene.truth), output]) if self.paired else output
        )


def clean_resize(image: Image) -> Image:
    """Resize as clean-fid does (Parmar et al., 2022): antialiased bicubic, in floating point.

    The result is then rounded to 8 bits for the network, which clean-fid does not do.
    """
    size = _INCEPTION_SIDE, _INCEPTION_SIDE
    channels = (PIL.Image.fromarray(image[..., i].astype(np.float32)) for i in range(3))
    resized = np.dstack(
        [np.asarray(c.resize(size, PIL.Image.Resampling.BICUBIC)) for c in channels]
    )
    return np.asarray(resized.clip(0, 255).round(), np.uint8)


class SsimAtSize(_AtSize):
    """SSIM with an 11×11 Gaussian window: to the truth, or to the source where there is none."""

    columns = (
        PixelsToTruth.columns[0],
        Column(name="ssim_to_source", description="How little was changed; no merit", low=-1),
    )
    requires = ()

    def measure(self, case: Case, features: Features) -> Reading:
        scene, view = case.scene, _Resized(self.height, self.width)
        column, other = "ssim", "ssim_to_source"
        if not scene.task.truth:
            column, other = other, column
        real = view(scene, scene.truth if scene.task.truth else scene.source)
        note = f"the task has {'a' if scene.task.truth else 'no'} truth"
        return Reading(
            {column: ssim(real, view(scene, case.unresized), gaussian=True)}, {other: note}
        )


class LpipsAtSize(_AtSize, LpipsAlex):
    """LPIPS (AlexNet) to the truth."""

    def needs(self, scene: Scene) -> Mapping[str, Need]:
        view = CaseView(_Output(_Resized(self.height, self.width), paired=True))
        return {"distance": Need(self.backbones[0], "distance", "output", view)}


class FrechetAtSize(_AtSize, FrechetInception):
    """FID and KID.

    Attributes:
        resizer: From that size to Inception's: torch-fidelity's own bilinear, or clean-fid's.
    """

    resizer: Literal["torch-fidelity", "clean"] = "torch-fidelity"

    def _embedding(self, role: Role) -> Need:
        view = _Resized(self.height, self.width, self.resizer == "clean")
        return Need(
            "inception", "embedding", role, CaseView(_Output(view)) if role == "output" else view
        )
