"""From a matrix to a Green's function: quadrature weights, and where it is undetermined."""

import numpy as np

from spanbench.span.coverage import Coverage, distances

# Column y of G is the response to a source at y, here a Gaussian of this standard deviation as a
# fraction of the domain. It is undetermined if more than MAX_UNSEEN of its energy was never seen.
SOURCE_WIDTH = 0.025
MAX_UNSEEN = 0.01


def weights(x: np.ndarray) -> np.ndarray:
    """w such that sum(w * f) integrates f over the convex hull of the points, in any order.

    This is the trapezoid rule on a line or a rectangular grid, and its analogue on the Delaunay
    triangles of scattered points.
    """
    points = x.reshape(len(x), -1)
    axes = [np.unique(axis, return_inverse=True) for axis in points.T]
    if np.prod([len(nodes) for nodes, _ in axes]) == len(points):
        return np.prod([_trapezoid(nodes)[index] for nodes, index in axes], axis=0)
    return _triangle_weights(points)


def _trapezoid(nodes: np.ndarray) -> np.ndarray:
    if len(nodes) == 1:  # nothing to integrate along this axis
        return np.ones(1)
    steps = np.diff(nodes)
    return (np.append(steps, 0) + np.append(0, steps)) / 2


def _triangle_weights(points: np.ndarray) -> np.ndarray:
    from scipy.spatial import Delaunay, QhullError

    try:
        corners = Delaunay(points - points.mean(axis=0)).simplices
    except QhullError:  # points on one slanted line enclose no area
        return np.zeros(len(points))
    areas = np.abs(np.linalg.det(points[corners[:, 1:]] - points[corners[:, :1]])) / 2
    return np.bincount(corners.ravel(), np.repeat(areas / 3, 3), len(points))


def undetermined(determined: Coverage, *, located: bool) -> np.ndarray:
    """Which columns the data leaves open. Without coordinates, a source is a single point."""
    x = determined.x
    sources = np.exp(-((distances(x) / SOURCE_WIDTH) ** 2) / 2) if located else np.eye(len(x))
    return determined.outside(sources) > MAX_UNSEEN
