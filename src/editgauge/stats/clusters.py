"""Groups of similar vectors, at every scale at once."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from editgauge.core.types import Floats

_DIMENSIONS = 16
_MAX_LEAVES = 3000  # The tree needs memory for every pair.


def nested_clusters(
    vectors: Floats, least: int, most: int
) -> Iterator[tuple[NDArray[np.bool_], float]]:
    """Yield the members of each branch of a Ward tree that holds `least` to `most` rows.

    With them comes how far the branch stands apart, from 0 to 1: the share of the height at which
    it joins another that lies above its own last merge.

    A tree needs no number of clusters: a distinct group is a branch, whatever its size. Rows
    with NaN belong to none.
    """
    from scipy.cluster.hierarchy import linkage
    from scipy.spatial import KDTree

    present = np.isfinite(vectors).all(axis=1)
    if present.sum() < 2:
        return
    centred = vectors[present].astype(np.float64) - vectors[present].mean(axis=0)
    step = -(-len(centred) // _MAX_LEAVES)
    axes = np.linalg.svd(centred[::step], full_matrices=False)[2][:_DIMENSIONS]
    points = (centred @ axes.T).round(6)
    # Equal rows, such as tasks with one reference, are one leaf and are never parted.
    leaves = np.unique(points[::step], axis=0)
    if len(leaves) < 2:
        return
    leaf_of = np.full(len(vectors), -1)
    leaf_of[present] = KDTree(leaves).query(points)[1]
    branches = [[leaf] for leaf in range(len(leaves))]
    sizes = np.bincount(leaf_of[present], minlength=len(leaves)).tolist()
    formed, joined = np.zeros((2, 2 * len(leaves) - 1))
    for first, second, height, _ in linkage(leaves, "ward"):
        left, right = int(first), int(second)
        formed[len(sizes)] = joined[left] = joined[right] = height
        sizes.append(sizes[left] + sizes[right])
        branches.append(branches[left] + branches[right] if sizes[-1] <= most else [])
    for number, branch in enumerate(branches[:-1]):
        if least <= sizes[number] <= most:
            yield np.isin(leaf_of, branch), float(1 - formed[number] / joined[number])
