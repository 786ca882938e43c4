"""Lines that stand in for a wireframe, since bare points are hard to read as a shape."""

import numpy as np
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial import ConvexHull, QhullError
from scipy.spatial.distance import cdist

from shapelearn._core import Array

_MOST_LANDMARKS = 100  # More than this outline a shape by themselves.
_LONGEST_OUTLINE = 1.4  # Times the hull's perimeter. A longer loop meanders through inner landmarks.


def guide_links(shape: Array) -> Array:
    """A loop through the landmarks if they lie along a planar outline; else the shortest tree."""
    present = np.flatnonzero(np.isfinite(shape[:, 0]))
    if len(present) > _MOST_LANDMARKS:
        return np.empty((0, 2), dtype=int)
    distances = cdist(shape[present], shape[present])
    loop = _outline(shape[present], distances) if shape.shape[1] == 2 else None
    ends = minimum_spanning_tree(distances).nonzero() if loop is None else (loop, np.roll(loop, -1))
    return np.asarray(present[np.transpose(ends)])


def _outline(points: Array, distances: Array) -> Array | None:
    """The convex hull, with each inner point inserted where it makes the least detour."""
    try:
        hull = ConvexHull(points)
    except QhullError:  # The points lie on a line.
        return None
    loop = hull.vertices
    while len(loop) < len(points):
        inner, following = np.setdiff1d(np.arange(len(points)), loop), np.roll(loop, -1)
        detours = distances[inner][:, loop] + distances[inner][:, following] - distances[loop, following]
        point, edge = np.unravel_index(detours.argmin(), detours.shape)
        loop = np.insert(loop, edge + 1, inner[point])
    return (
        np.asarray(loop) if distances[loop, np.roll(loop, -1)].sum() <= _LONGEST_OUTLINE * hull.area else None
    )
