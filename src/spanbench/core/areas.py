"""Quadrature weights for any set of points: the length or area that each stands for."""

import numpy as np

from spanbench.core.datasets import Dataset
from spanbench.core.errors import InputError


def input_areas(data: Dataset) -> np.ndarray:
    """One for each value of a row of f. They are all 1 if the file gave no coordinates."""
    if data.x_f is None or not data.meta.get("is_located", True):
        return np.ones(data.f.shape[1])
    found = weights(data.x_f)
    if not found.all():
        raise InputError(
            f"the point {data.x_f[found.argmin()]} of f has no area around it: for points on a "
            "line, give one coordinate"
        )
    return found.repeat(data.channels[0])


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
