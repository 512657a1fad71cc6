"""Find what each pixel of a camera sees. A z-buffer does this far faster than tracing rays."""

from dataclasses import dataclass

import numba
import numpy as np

from tools.render.rooms import Camera, Room
from tools.render.shapes import merge


@dataclass(frozen=True)
class View:
    """The first surface along each pixel's central ray."""

    surface: np.ndarray  # index into `surface_names`
    position: np.ndarray
    normal: np.ndarray
    uv: np.ndarray
    depth: np.ndarray  # metres along the optical axis
    surface_names: tuple[str, ...]

    def mask(self, name: str) -> np.ndarray:
        """Return the pixels that show a surface; none if the room lacks it."""
        return np.array([known == name for known in self.surface_names])[self.surface]


def look(room: Room, size: tuple[int, int]) -> View:
    """View a room through its camera, at (width, height)."""
    surfaces = room.surfaces()
    mesh = merge(list(surfaces.values()))
    owner = np.repeat(np.arange(len(surfaces)), [len(part.faces) for part in surfaces.values()])
    corners = _project(mesh.positions, room.camera, size)[mesh.faces]
    attributes = np.hstack([mesh.positions, mesh.normals, mesh.uv])[mesh.faces]
    face, depth, values = _rasterise(corners, attributes, *size)
    position, normal, uv = map(np.ascontiguousarray, np.split(values, [3, 6], axis=-1))
    return View(owner.astype(np.int16)[face], position, normal, uv, depth, tuple(surfaces))


def _project(points: np.ndarray, camera: Camera, size: tuple[int, int]) -> np.ndarray:
    """Return homogeneous pixel coordinates: (x × depth, y × depth, depth)."""
    forward = np.subtract(camera.target, camera.origin)
    right = np.cross(forward, (0, 1, 0))
    axes = np.array([right, np.cross(forward, right), forward])
    axes /= np.linalg.norm(axes, axis=1, keepdims=True)
    focal = size[0] / 2 / np.tan(np.radians(camera.fov) / 2)
    lens = np.array([[focal, 0, (size[0] - 1) / 2], [0, focal, (size[1] - 1) / 2], [0, 0, 1]])
    return (points - camera.origin) @ (lens @ axes).T


@numba.njit(cache=True)
def _rasterise(
    corners: np.ndarray, attributes: np.ndarray, width: int, height: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Homogeneous rasterisation, which needs no clipping of triangles that pass the camera."""
    face = np.zeros((height, width), np.int32)
    depth = np.full((height, width), np.inf, np.float32)
    values = np.zeros((height, width, attributes.shape[2]), np.float32)
    for index, triangle in enumerate(corners):
        z = triangle[:, 2]
        if z.max() <= 0 or abs(np.linalg.det(triangle)) < 1e-9:
            continue
        left, right, top, bottom = 0, width, 0, height
        if z.min() > 0:
            xs, ys = triangle[:, 0] / z, triangle[:, 1] / z
            left, right = max(int(xs.min()), 0), min(int(xs.max()) + 1, width)
            top, bottom = max(int(ys.min()), 0), min(int(ys.max()) + 1, height)
        edges = np.linalg.inv(triangle)
        for y in range(top, bottom):
            for x in range(left, right):
                a = x * edges[0, 0] + y * edges[1, 0] + edges[2, 0]
                b = x * edges[0, 1] + y * edges[1, 1] + edges[2, 1]
                c = x * edges[0, 2] + y * edges[1, 2] + edges[2, 2]
                if min(a, b, c) < -1e-9 or (a + b + c) * depth[y, x] <= 1:
                    continue
                face[y, x], depth[y, x] = index, 1 / (a + b + c)
                for k in range(attributes.shape[2]):
                    blend = a * attributes[index, 0, k] + b * attributes[index, 1, k]
                    values[y, x, k] = (blend + c * attributes[index, 2, k]) * depth[y, x]
    return face, depth, values
