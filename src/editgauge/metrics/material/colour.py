"""Whether a surface has a colour, allowing for the light in the room."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from editgauge.core.types import Floats
from editgauge.images.colour import luminance
from editgauge.images.resize import mask_coverage, size_for_area
from editgauge.metrics.material.change import Change

_CELLS = 80
_PART_SLACK = 1.25
_ALL_OVER = 1.5  # From this mismatch of the whole, its parts add nothing.
_MID_GREY = 0.2
_HEDGE = 0.4
_SHEEN = 0.012  # What even a black surface reflects.
_HUES = {
    20: "red",
    60: "orange",
    95: "yellow",
    150: "green",
    210: "teal",
    275: "blue",
    320: "purple",
}


@dataclass(frozen=True)
class Mismatch:
    """How far a colour is from the wanted one, each in units of the most that is tolerated.

    Attributes:
        chroma: Positive if it is more vivid.
        stops: Positive if it is lighter.
        seen: What to call it, if its lightness is not the main fault.
    """

    hue: float
    chroma: float
    stops: float
    seen: str

    @property
    def size(self) -> float:
        """All three in one."""
        return float(np.linalg.norm([self.hue, self.chroma, self.stops], 3))

    def __str__(self) -> str:
        if abs(self.stops) >= max(self.hue, abs(self.chroma)):
            return "far too light" if self.stops > 0 else "far too dark"
        return self.seen


def surface_mismatch(
    change: Change, wanted: Floats, light: Floats, slack: float
) -> tuple[Mismatch, Floats]:
    """Return the new material's mismatch, or that of a fifth of it if that is worse, and a map.

    A part is judged by hue and by too much vividness alone, since sun and shade do all else.
    """
    whole = compare_colours(change.after[change.applied].mean(axis=0), wanted, light, slack)
    height, width = change.applied.shape
    area = mask_coverage(change.applied, *size_for_area(height, width, _CELLS))
    lit = change.after * change.applied[..., None]
    sums = np.asarray(cv2.resize(lit, area.shape[::-1], interpolation=cv2.INTER_AREA), np.float32)
    sizes, parts = np.full(area.shape, whole.size, np.float32), []
    for cell in zip(*np.nonzero(area >= area.max() / 4), strict=True):
        part = compare_colours(sums[cell] / area[cell], wanted, light, slack * _PART_SLACK)
        parts.append(
            replace(part, chroma=max(part.chroma, 0), stops=0, seen=f"{part.seen} in places")
        )
        sizes[cell] = max(parts[-1].size, abs(whole.stops), -whole.chroma)
    worst = sorted(parts, key=lambda part: part.size)[int(0.8 * len(parts))]
    chosen = worst if whole.size < min(worst.size, _ALL_OVER) else whole
    return chosen, np.asarray(cv2.resize(sizes, change.applied.shape[::-1]), np.float32)


def compare_colours(seen: Floats, wanted: Floats, light: Floats, slack: float = 1) -> Mismatch:
    """Compare linear RGB with what a reflectance should look like under a light.

    The light's colour is only an estimate, so the better fit counts of it and of white light. Gloss
    and tone curves change how vivid a colour is much more than its hue.
    """
    stops = float(
        np.log2(
            (_luminance(seen) + _SHEEN * _luminance(light)) / _luminance((wanted + _SHEEN) * light)
        )
    )
    if stops < 0:  # A dim photo may show dark things or little light, and the estimate hedges.
        stops = min(0, stops - _HEDGE * float(np.log2(min(_luminance(light), 1))))
    stops /= slack * (2.1 if stops > 0 else 1.7)
    found, fits = _chromaticity(seen), []
    for strength in (0, 1, 2):
        expected = _chromaticity(wanted * light**strength)
        chroma = abs(expected)
        error = (found - expected) * (expected.conjugate() / chroma if chroma else 1)
        hue = abs(error.imag) / (slack * (7 + 0.12 * chroma))
        vivid = error.real / (slack * (8 + 0.55 * chroma))
        same_hue = vivid > hue and chroma > 8
        fits.append(Mismatch(hue, vivid, stops, "too vivid" if same_hue else _name(found)))
    return min(fits, key=lambda fit: fit.size)


def _luminance(colour: Floats) -> float:
    return float(luminance(np.asarray(colour, np.float32)[None, None]).item()) + 1e-6


def _chromaticity(colour: Floats) -> complex:
    """Return CIELAB's a + bi at one lightness. The darkest colours fade to grey, as they look."""
    colour = colour + 0.002
    level = np.asarray(colour * _MID_GREY / _luminance(colour), np.float32).clip(max=1)
    return complex(*cv2.cvtColor(level[None, None], cv2.COLOR_LRGB2Lab)[0, 0, 1:])


def _name(colour: complex) -> str:
    angle = np.degrees(np.angle(colour))
    nearest = min(_HUES, key=lambda hue: abs((hue - angle + 180) % 360 - 180))
    return "grey" if abs(colour) < 7 else _HUES[nearest].replace("orange", "brown or orange")
