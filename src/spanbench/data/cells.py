"""The length, area or volume of the cell that each point of a grid stands for."""

from itertools import combinations, product
from math import factorial

import numpy as np

from spanbench.errors import InputError, tell

_FLAT = 1e-5  # points that leave a line or plane by less than this share of their extent lie in it
_THIN = 0.2  # a neighbourhood this much thinner than it is long has no extent that way
_HOLE = 3  # a triangle this much longer than those around it may span a hole or a bay
_NEIGHBOURS = 16
_MOST_FOR_TETRAHEDRA = 200_000  # more points in 3D take too long and too much memory to triangulate


def along_line(nodes: np.ndarray, period: float = 0.0) -> np.ndarray:
    """The trapezoid rule on rising nodes. With a `period`, the last is next to the first."""
    if len(nodes) == 1:  # nothing to integrate along this axis
        return np.ones(1)
    steps = np.diff(nodes)
    around = period - steps.sum() if period else 0
    return (np.append(steps, around) + np.append(around, steps)) / 2


def along_latitude(degrees: np.ndarray) -> np.ndarray:
    """The area, for each radian of longitude, of the band around each of these rising latitudes.

    Bands meet halfway between two latitudes. One that comes near a pole reaches it.
    """
    if len(degrees) == 1:
        return np.ones(1)
    steps = np.diff(degrees)
    edges = np.r_[degrees[0] - steps[0] / 2, degrees[:-1] + steps / 2, degrees[-1] + steps[-1] / 2]
    for end, pole in ((0, -90), (-1, 90)):
        if abs(pole - degrees[end]) < 0.9 * steps[end]:
            edges[end] = pole
    return np.diff(np.sin(np.radians(edges)))


def along_longitude(degrees: np.ndarray) -> np.ndarray:
    """The width in radians of the cell around each of these rising longitudes.

    A region may lie on both sides of the place where the numbers jump, as 350 and 10 do.
    """
    if len(degrees) == 1:
        return np.ones(1)
    after = np.diff(degrees, append=degrees[0] + 360)
    before, last = np.roll(after, 1), int(after.argmax())
    first = (last + 1) % len(degrees)
    if after[last] > 1.5 * max(before[last], after[first]):  # the gap outside a region
        after[last], before[first] = before[last], after[first]
    return np.radians(before + after) / 2


def on_unit_sphere(longitude: np.ndarray, latitude: np.ndarray) -> np.ndarray:
    """Places in degrees, as (points, 3)."""
    east, north = np.radians(longitude), np.radians(latitude)
    return np.c_[np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)]


def of_bent_grid(nodes: np.ndarray) -> np.ndarray:
    """For nodes as (*shape, coordinates): each cell gives an equal share to its corners.

    An axis whose last nodes are next to its first, as around a cylinder, has a cell between them.
    """
    axes = range(nodes.ndim - 1)
    rings = [axis for axis in axes if _is_ring(np.moveaxis(nodes, axis, 0))]
    numbers = np.arange(nodes[..., 0].size).reshape(nodes.shape[:-1])
    numbers = np.pad(numbers, [(0, int(axis in rings)) for axis in axes], mode="wrap")
    points = nodes.reshape(-1, nodes.shape[-1])
    corners = {
        sides: numbers[tuple(slice(1, None) if side else slice(-1) for side in sides)].ravel()
        for sides in product((0, 1), repeat=len(axes))
    }
    mean_edges = [
        sum(points[at] * (2 * sides[axis] - 1) for sides, at in corners.items()) * 2 / len(corners)
        for axis in axes
    ]
    shares = _spanned(np.stack(mean_edges, axis=1)) / len(corners)
    return np.sum([np.bincount(at, shares, len(points)) for at in corners.values()], axis=0)


def of_scattered(points: np.ndarray) -> np.ndarray:
    """For points in no order, which may fill a region or lie along a curve or on a surface."""
    centred = points - points.mean(axis=0)
    extents = np.ptp(centred, axis=0)
    sizes = np.linalg.svd(centred / np.where(extents > 0, extents, 1), compute_uv=False)
    rank = int((sizes > _FLAT * sizes[0]).sum())
    if rank < points.shape[1]:
        centred = centred @ np.linalg.svd(centred, full_matrices=False)[2][:rank].T
    if rank == 1:
        nodes, index = np.unique(centred[:, 0], return_inverse=True)
        return along_line(nodes)[index]
    dimension = _dimension(centred / np.ptp(centred, axis=0))
    where = {1: "along a curve", 2: "on a surface", 3: "in a volume"}[dimension]
    if dimension == rank and (rank == 2 or len(points) <= _MOST_FOR_TETRAHEDRA):
        weights = _of_simplices(centred)
    else:
        tell(
            f"The {len(points):,} points lie {where}, and each is weighed by the part of it that "
            "is nearest. To overrule that, load the data with `weights`."
        )
        weights = _of_nearest_parts(centred, dimension)
    is_sound = np.isfinite(weights) & (weights > 0)
    if is_sound.mean() < 0.95:
        raise InputError(
            f"cannot tell how much each of the {len(points):,} points {where} stands for: load "
            'the data with weights=, which takes the sizes of their cells, or "equal"'
        )
    return np.where(is_sound, weights, weights[is_sound].min())


def _is_ring(nodes: np.ndarray) -> bool:
    """Whether one more step along the first axis leads from the last nodes to the first."""
    if len(nodes) < 5:
        return False
    seam, before, after = (np.linalg.norm(nodes[at + 1] - nodes[at], axis=-1) for at in (-1, -2, 0))
    return bool((seam <= 1.6 * np.maximum(before, after) + 1e-9 * seam.max()).all())


def _spanned(edges: np.ndarray) -> np.ndarray:
    """The size of each parallelogram, or its like, from (cells, edges, coordinates)."""
    if edges.shape[1] == edges.shape[2]:
        return np.abs(np.linalg.det(edges))
    return np.sqrt(np.abs(np.linalg.det(edges @ edges.swapaxes(1, 2))))


def _dimension(points: np.ndarray) -> int:
    """In how many directions the neighbours of a typical point lie.

    A few hundred points are also looked at alone, since up close a stretched mesh looks flat.
    """
    from scipy.spatial import KDTree

    if len(points) < 2 * _NEIGHBOURS:
        return points.shape[1]
    some = np.random.default_rng(0).permutation(len(points))[:500]
    found = []
    for among in (points, points[some]):
        count = min(12, len(among) // 8 + 2)
        near = among[KDTree(among).query(points[some], count)[1]]
        sizes = np.linalg.svd(near - near.mean(axis=1, keepdims=True), compute_uv=False)
        found.append(np.median((sizes > _THIN * sizes[:, :1]).sum(axis=1)))
    return int(np.ceil(max(found)))


def _of_simplices(points: np.ndarray) -> np.ndarray:
    """Each Delaunay triangle or tetrahedron gives an equal share to its corners.

    One that is long, and whose middle is far from every point, lies outside the domain.
    """
    from scipy.spatial import Delaunay, KDTree

    extents = np.ptp(points, axis=0)
    scaled = points / extents if extents.max() > 10 * extents.min() else points
    cells = Delaunay(scaled).simplices
    corners = cells.shape[1]
    shares = _spanned(points[cells[:, 1:]] - points[cells[:, :1]]) / factorial(corners)
    longest = np.zeros(len(cells))
    for a, b in combinations(cells.T, 2):
        longest = np.maximum(longest, np.linalg.norm(scaled[a] - scaled[b], axis=1))
    finest = np.full(len(points), np.inf)  # the length of the smallest cell at each point
    np.minimum.at(finest, cells[shares > 0], longest[shares > 0, None])
    around = finest[cells].max(axis=1)
    long = np.flatnonzero(longest > _HOLE * around)
    emptiness = KDTree(scaled).query(scaled[cells[long]].mean(axis=1))[0]
    shares[long[emptiness > around[long]]] = 0
    return np.bincount(cells.ravel(), np.repeat(shares, corners), len(points))


def _of_nearest_parts(points: np.ndarray, dimension: int) -> np.ndarray:
    """The size of each point's Voronoi cell within its own tangent line or plane.

    Rays leave the point, and each ends where another point is nearer, or where the points end.
    """
    from scipy.spatial import KDTree

    rays, ball = _rays(dimension)
    tree, count = KDTree(points), min(_NEIGHBOURS + 1, len(points))
    weights = np.empty(len(points))
    for start in range(0, len(points), 4096):
        own = points[start : start + 4096]
        distances, numbers = tree.query(own, range(2, count + 1))
        offsets = points[numbers] - own[:, None]
        # The nearest neighbours say most about the tangent.
        directions = offsets / np.maximum(distances, 1e-3 * distances[:, -1:])[..., None] ** 1.5
        tangents = np.linalg.eigh(directions.swapaxes(1, 2) @ directions)[1][..., -dimension:]
        ahead = offsets @ tangents @ rays.T  # (points, neighbours, rays)
        closeness = (2 * ahead / np.maximum(distances, 1e-100)[..., None] ** 2).max(axis=1)
        lengths = np.minimum(1 / np.maximum(closeness, 1e-100), ahead.max(axis=1).clip(0))
        weights[start : start + 4096] = ball * (lengths**dimension).mean(axis=1)
    return weights


def _rays(dimension: int) -> tuple[np.ndarray, float]:
    """Unit vectors that point every way alike, and the size of the unit ball."""
    if dimension == 1:
        return np.array([[1.0], [-1.0]]), 2.0
    if dimension == 2:
        angles = np.linspace(0, 2 * np.pi, 30, endpoint=False)
        return np.c_[np.cos(angles), np.sin(angles)], np.pi
    heights = np.linspace(-1, 1, 101)[1::2]
    golden_angles = 137.508 * np.arange(len(heights))
    return on_unit_sphere(golden_angles, np.degrees(np.arcsin(heights))), 4 * np.pi / 3
