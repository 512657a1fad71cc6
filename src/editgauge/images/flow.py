"""Small local shifts between two pictures of a scene, and the edges that they share."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from editgauge.core.types import Floats, Image
from editgauge.images.colour import lengths
from editgauge.images.regions import blur, blur_within
from editgauge.images.resize import resize_map

_SMOOTHNESS = 8  # Pixels. A finer flow would undo a change of shape.
_WORTHWHILE = 1.03
_SMALLEST_SIDE = 32  # OpenCV's flow needs room for its pyramid.
_FAINT, _BOLD = 0.3, 3.0


def edge_strength(lab: Floats, sigma: float) -> Floats:
    """Return the length of the gradient of a CIELAB picture, after a blur."""
    down, across = np.array(np.gradient(blur(lab, sigma), axis=(0, 1)))
    return np.asarray(np.hypot(lengths(down), lengths(across)))


@dataclass(frozen=True)
class Edges:
    """A CIELAB picture's edges in each form that is compared. Each is worked out once."""

    lab: Floats

    @cached_property
    def picture(self) -> Image:
        """Their strength, as grey levels."""
        return np.asarray((90 * np.log1p(edge_strength(self.lab, 0.8))).clip(0, 255), np.uint8)

    @cached_property
    def nearby(self) -> Floats:
        """Their strength around each pixel."""
        return blur(edge_strength(self.lab, 1), 2)

    @cached_property
    def broad(self) -> Floats:
        """The strength of those that outlast a wide blur."""
        return edge_strength(self.lab, 2)

    @cached_property
    def orientation(self) -> tuple[Floats, Floats]:
        """The structure tensor: its direction at twice the angle, and its trace."""
        down, across = np.gradient(blur(self.lab, 2), axis=(0, 1))
        parts = across**2 - down**2, 2 * across * down, across**2 + down**2
        real, imaginary, trace = (blur(part.sum(axis=-1), 1.5) for part in parts)
        return real + 1j * imaginary, trace


def smooth_flow(fixed: Edges, moved: Edges, steady: Floats) -> Floats:
    """Return each pixel's shift in x and y, or zeros if that fits the `steady` part no better."""
    still = np.zeros((*steady.shape, 2), np.float32)
    if min(steady.shape) < _SMALLEST_SIDE:
        return still
    old, new = fixed.picture, moved.picture
    tracker = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    flow = np.asarray(tracker.calc(old, new, None), np.float32)  # type: ignore[call-overload]
    edges, others = old.astype(np.float32), new.astype(np.float32)
    back = warp(others, flow)
    # Only edges that both pictures have say where anything went.
    trust = blur(np.minimum(edges, back) ** 2, 2) * np.exp(-blur(np.abs(edges - back), 3) / 8)
    flow = blur_within(flow, trust + 1e-3, _SMOOTHNESS)
    unmoved, left = (np.sum(steady * np.abs(edges - seen)) for seen in (others, warp(others, flow)))
    return flow if unmoved > _WORTHWHILE * left else still


def warp(values: Floats, flow: Floats) -> Floats:
    """Pull a map back along a flow of its size."""
    rows, columns = np.indices(flow.shape[:2], np.float32)
    places, border = (columns + flow[..., 0], rows + flow[..., 1]), cv2.BORDER_REPLICATE
    return np.asarray(cv2.remap(values, *places, cv2.INTER_LINEAR, None, border), np.float32)


def warp_patches(tokens: Floats, flow: Floats) -> Floats:
    """Do the same for a coarser grid, by whole cells."""
    grid = tokens.shape[:2]
    shift = np.moveaxis(resize_map(flow, grid) * grid[0] / len(flow), -1, 0)[::-1]
    rows, columns = np.rint(np.indices(grid) + shift).astype(int)
    return np.asarray(tokens[rows.clip(0, grid[0] - 1), columns.clip(0, grid[1] - 1)])


def lost_lines(before: Edges, after: Edges) -> tuple[Floats, Floats]:
    """Return how far each line of one picture is missing from the other, and how bold it is.

    Only a line's direction counts, so it survives any change of the colours on its two sides.
    """
    (old, had), (new, has) = before.orientation, after.orientation
    size = np.abs(old)
    # At a corner, even a picture agrees with itself only in part.
    own, other = ((old * z.conj()).real / (size * t + 1e-3) for z, t in ((old, had), (new, has)))
    return (own - other).clip(0, 1.5), np.sqrt(size).clip(max=_BOLD) * (size > _FAINT)
