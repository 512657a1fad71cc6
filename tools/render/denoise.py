"""Smooth one-path light estimates without blurring across geometric edges."""

import numba
import numpy as np

# Per pixel: surface index, position and normal.
Guide = tuple[np.ndarray, np.ndarray, np.ndarray]


def denoise(light: np.ndarray, traced: Guide, wanted: Guide) -> np.ndarray:
    """Filter light with an edge-avoiding à-trous wavelet (Dammertz et al., 2010).

    `light` was traced where `traced` says; the result is resampled onto the pixels of `wanted`.
    """
    for step in (1, 2, 4, 5):
        light = _gather(light, traced, traced, step, 0.0)
    # With the grain gone, shadows stand out from the noise, and wide passes can spare them.
    for step, tolerance in ((7, 0.35), (11, 0.2), (17, 0.1), (3, 0.1)):
        light = _gather(light, traced, traced, step, tolerance)
    return _gather(light, traced, wanted, 1, 0.0)


@numba.njit(fastmath=True, cache=True)
def _gather(
    light: np.ndarray, source: Guide, target: Guide, step: int, tolerance: float
) -> np.ndarray:
    """Give each target pixel the mean of the 3×3 source pixels that lie on its tangent plane.

    A `tolerance` above zero also leaves out pixels whose brightness differs by that share.
    """
    surfaces, positions, normals = source
    surface, position, normal = target
    rows, columns = surfaces.shape
    smooth = np.zeros_like(position)
    for y, x in np.ndindex(surface.shape):
        row = int((y + 0.5) * rows / surface.shape[0])
        column = int((x + 0.5) * columns / surface.shape[1])
        total = 0.0
        for j in range(row - step, row + step + 1, step):
            for i in range(column - step, column + step + 1, step):
                if not (0 <= j < rows and 0 <= i < columns):
                    continue
                weight = 1e-7  # A sliver that no path hit borrows its neighbours' light.
                if surfaces[j, i] == surface[y, x]:
                    facing = gap = 0.0
                    for k in range(3):
                        facing += normal[y, x, k] * normals[j, i, k]
                        gap += normal[y, x, k] * (positions[j, i, k] - position[y, x, k])
                    weight = 1e-3 + max(facing, 0.0) ** 12 * max(1 - abs(gap) / 0.02, 0.0)
                    if tolerance:
                        contrast = light[j, i, 1] / (light[row, column, 1] + 1e-6) - 1
                        weight *= max(1 - (contrast / tolerance) ** 2, 0.0)
                total += weight
                for k in range(3):
                    smooth[y, x, k] += weight * light[j, i, k]
        for k in range(3):
            smooth[y, x, k] /= total
    return smooth
