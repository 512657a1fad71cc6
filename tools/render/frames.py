"""Turn a room into a frame: traced light times textures, averaged over sub-pixels.

Light varies slowly, so it is traced with each surface at its mean colour and denoised.
Textures are multiplied in afterwards, which keeps them sharp at a path or two per pixel.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from tools.render.finishes import Finish
from tools.render.raster import View, look
from tools.render.retexture import GBuffer, footprint, sample
from tools.render.rooms import Room
from tools.render.tracer import trace_light

_SUBPIXELS = 2
_MEDIAN_LIGHT = 0.75


@dataclass(frozen=True)
class Quality:
    """A frame's (width, height), and the light paths traced per pixel."""

    size: tuple[int, int] = (448, 336)
    paths: float = 1.5

    def scaled(self, factor: float) -> tuple[int, int]:
        """Return the size with `factor` times as many pixels a side."""
        return round(self.size[0] * factor), round(self.size[1] * factor)


def illuminate(room: Room, quality: Quality) -> tuple[View, np.ndarray]:
    """Return what each sub-pixel shows, and the light it reflects per unit of albedo."""
    view = look(room, quality.scaled(_SUBPIXELS))
    return view, trace_light(room, view, quality.scaled(quality.paths**0.5))


def exposure(light: np.ndarray) -> float:
    """Return the gain that a camera's meter would choose."""
    return _MEDIAN_LIGHT / float(np.median(light[::4, ::4]))


def albedo(view: View, finishes: dict[str, Finish]) -> np.ndarray:
    """Return each sub-pixel's linear colour."""
    colours = np.float32([finishes[name].mean_albedo() for name in view.surface_names])
    image, width = colours[view.surface], footprint(view.uv)
    for name in view.surface_names:
        finish = finishes[name]
        if len(finish.texture) > 1:
            mask = view.mask(name)
            uv = view.uv[mask] / finish.metres + finish.shift
            image[mask] = sample(finish.texture, uv, width[mask] / finish.metres)
    return image


def shrink(image: np.ndarray, quality: Quality) -> np.ndarray:
    """Average sub-pixels into pixels."""
    return cv2.resize(image, quality.size, interpolation=cv2.INTER_AREA)


def render_gbuffer(room: Room, quality: Quality) -> GBuffer:
    """Render a room with the buffers that re-texturing needs."""
    view, light = illuminate(room, quality)
    colour, centres = albedo(view, room.finishes), look(room, quality.size)
    return GBuffer(
        radiance=shrink(light * colour, quality) * exposure(light),
        albedo=shrink(colour, quality),
        uv=centres.uv,
        depth=centres.depth,
        surface=centres.surface,
        surface_names=centres.surface_names,
    )
