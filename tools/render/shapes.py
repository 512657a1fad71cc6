"""Triangle meshes with texture coordinates in metres. The y axis points up."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.transform import Rotation

Point = tuple[float, float, float]


@dataclass(frozen=True)
class Mesh:
    """Vertex arrays and the triangles that index them."""

    positions: np.ndarray
    normals: np.ndarray
    uv: np.ndarray
    faces: np.ndarray

    def placed(self, at: Point = (0, 0, 0), *, yaw: float = 0, pitch: float = 0) -> "Mesh":
        """Turn about x, then about y (in degrees), then move."""
        turn = Rotation.from_euler("xy", (pitch, yaw), degrees=True).as_matrix().T
        return replace(self, positions=self.positions @ turn + at, normals=self.normals @ turn)


def merge(meshes: Sequence[Mesh]) -> Mesh:
    """Join meshes into one."""
    starts = np.cumsum([0] + [len(mesh.positions) for mesh in meshes[:-1]])
    return Mesh(
        np.concatenate([mesh.positions for mesh in meshes]),
        np.concatenate([mesh.normals for mesh in meshes]),
        np.concatenate([mesh.uv for mesh in meshes]),
        np.concatenate([mesh.faces + start for mesh, start in zip(meshes, starts, strict=True)]),
    )


def box(size: Point, at: Point = (0, 0, 0), radius: float = 0) -> Mesh:
    """Return a box whose base is centred on `at`, its edges rounded to `radius`."""
    half = np.array(size) / 2
    radius = min(radius, 0.98 * half.min())
    centre = np.add(at, (0, half[1], 0))
    steps = np.array([0, 0.55, 1] if radius > 0.02 else [0, 1] if radius else [0]) * radius
    ticks = [np.concatenate([steps - side, side - steps[::-1]]) for side in half]
    sides = []
    for axis, u, v in ((0, 2, 1), (1, 0, 2), (2, 0, 1)):
        for sign in (-1, 1):
            points = np.full((len(ticks[v]), len(ticks[u]), 3), sign * half[axis])
            points[..., u], points[..., v] = np.meshgrid(ticks[u], ticks[v])
            uv = (points + centre)[..., [u, v]]
            normals = np.broadcast_to(sign * np.eye(3)[axis], points.shape)
            if radius:
                core = points.clip(radius - half, half - radius)
                normals = _unit(points - core)
                points = core + radius * normals
            sides.append(_sheet(points + centre, normals, uv))
    return merge(sides)


def lathe(profile: Sequence[tuple[float, float]], at: Point = (0, 0, 0)) -> Mesh:
    """Spin (radius, height) points, listed from the bottom up, about the vertical through `at`."""
    radius, height = np.array(profile, float).T[..., None]
    angle = np.linspace(0, 2 * np.pi, 21)
    outward, up = np.stack([np.cos(angle), 0 * angle, np.sin(angle)], -1), np.eye(3)[1]
    points = radius[..., None] * outward + height[..., None] * up
    rise, spread = (np.gradient(values, axis=0)[..., None] for values in (height, radius))
    uv = np.stack(np.broadcast_arrays(angle * radius.max(), height), -1)
    return _sheet(points + at, _unit(rise * outward - spread * up), uv)


def disc(radius: float, thickness: float, at: Point = (0, 0, 0)) -> Mesh:
    """Return an upright cylinder, closed on top."""
    top = lathe([(radius, thickness), (0, thickness)], at)
    rim = lathe([(radius, 0), (radius, thickness)], at)
    return merge([rim, replace(top, uv=top.positions[:, [0, 2]])])


def drape(width: float, height: float, at: Point) -> Mesh:
    """Return a pleated sheet that faces +z."""
    x, y = np.meshgrid(np.linspace(-width / 2, width / 2, 33), (0, height))
    phase = x * 2 * np.pi / 0.13
    points = np.stack([x, y, 0.03 * np.sin(phase)], -1)
    normals = _unit(np.stack([-1.4 * np.cos(phase), 0 * x, 1 + 0 * x], -1))
    return _sheet(points + at, normals, np.stack([x, y], -1))


def leaf(length: float) -> Mesh:
    """Return a blade that rises from the origin and arches towards +z."""
    across, along = np.meshgrid((-1, 0, 1), np.linspace(0, 1, 9))
    width = 0.004 + 0.06 * np.sin(np.pi * along**1.7)
    points = np.stack([across * width, length * np.sin(1.5 * along), 0.4 * length * along**3], -1)
    normals = _unit(np.cross(np.gradient(points, axis=1), np.gradient(points, axis=0)))
    return _sheet(points, normals, points[..., :2])


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def _sheet(points: np.ndarray, normals: np.ndarray, uv: np.ndarray) -> Mesh:
    """Triangulate a (rows, columns) grid of vertices."""
    index = np.arange(points[..., 0].size).reshape(points.shape[:2])
    a, b, c, d = index[:-1, :-1], index[:-1, 1:], index[1:, 1:], index[1:, :-1]
    faces = np.stack([a, b, c, a, c, d], -1).reshape(-1, 3)
    return Mesh(points.reshape(-1, 3), normals.reshape(-1, 3), uv.reshape(-1, 2), faces)
