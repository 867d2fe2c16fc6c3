"""Which samples are independent of each other, and which are copies of training samples."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from spanbench.data.datasets import Dataset
from spanbench.data.meshes import Data, Meshes
from spanbench.data.samples import evenly

STRETCHES = 5  # a lone trajectory is cut into this many, and no fewer groups are ever inferred
_SAME = 1e-5  # of the inputs' spread: two inputs that are this close are one, saved twice
_FEWEST, _LOOKED_AT = 20, 100  # samples, to look for trajectories among them


@dataclass(frozen=True, eq=False)
class Groups:
    """Samples of one group, such as the steps of one trajectory, count as a single draw."""

    numbers: np.ndarray  # of each sample's group
    counted: str = "distinct samples"  # what the groups are, in words
    note: str = ""  # what was inferred

    @property
    def are_single(self) -> bool:
        return len(np.unique(self.numbers)) == len(self.numbers)


def groups_of(data: Data) -> Groups:
    """Groups that can be held out in turn: `trajectories_in`, with a lone one cut in stretches."""
    found, rows = trajectories_in(data), np.arange(data.count)
    if data.count < 2 or np.ptp(found.numbers):
        return found
    note = (
        f"There is one trajectory, so {STRETCHES} stretches of it are held out in turn. That says "
        "nothing of other trajectories, nor of this one if it drifts."
    )
    return Groups(rows * STRETCHES // data.count, "stretches of one trajectory", note)


def trajectories_in(data: Data) -> Groups:
    """The trajectories that the data states, or that its samples form in whatever order."""
    if data.trajectory is not None:
        return Groups(data.trajectory, "trajectories")
    alone = Groups(np.arange(data.count))
    if isinstance(data, Meshes) or data.is_table or data.count < _FEWEST:
        return alone
    directions = _directions(data, 32)
    points, advice = data.f @ directions, "Load them as trajectories to state that."
    if (
        data.u.shape == data.f.shape
        and (linked := _linked(points, data.u @ directions)) is not None
    ):
        count = len(np.unique(linked))
        note = f"Most solutions are another sample's input, so these are {count:,} trajectories."
        return Groups(linked, "trajectories", f"{note} {advice}")
    chains = _chains(points)
    if chains is None:
        return alone
    if (count := len(np.unique(chains))) < STRETCHES:
        note = (
            "The samples lie close together along a line, as the states of a trajectory do. If "
            f"they are such states, they are far from independent. {advice}"
        )
        return Groups(alone.numbers, note=note)
    note = f"The samples form {count:,} chains of near neighbours, which count as trajectories."
    return Groups(chains, "chains of near neighbours", f"{note} {advice}")


def is_among(sets: Sequence[Data], known: Data) -> list[np.ndarray]:
    """For each sample of each set, whether `known` has its input, to within rounding."""
    if isinstance(known, Meshes) or any(isinstance(data, Meshes) for data in sets):
        keys = input_keys(known)
        return [np.isin(input_keys(data), keys) for data in sets]
    from scipy.spatial import KDTree

    shadows, found = _shadows_by(known), []
    tree = KDTree(shadows(known))
    for data in (part for each in sets for part in each.parts):
        if data.count and data.layout_f.grid.matches(known.layout_f.grid):
            found.append(tree.query(shadows(data), distance_upper_bound=_SAME)[0] < np.inf)
        else:
            found.append(np.zeros(data.count, bool))
    return found


def is_repeat(data: Data) -> np.ndarray:
    """For each sample, whether an earlier one has the same input, to within rounding."""
    if isinstance(data, Meshes):
        firsts = np.unique(input_keys(data), return_index=True)[1]
        return ~np.isin(np.arange(data.count), firsts)
    from scipy.spatial import KDTree

    points = _shadows_by(data)(data)
    copies = KDTree(points).query_ball_point(points, _SAME) if data.count else []
    return np.array([min(each) < row for row, each in enumerate(copies)], bool)


def input_keys(data: Data) -> list[str]:
    """A name for each sample's input: its field, its parameters and its points.

    Each channel is rounded to 24 bits of its largest value, so that the last digits of a sum,
    which differ between processors, do not change the name.
    """
    keys = []
    for part in data.parts:
        shared = hashlib.sha256(repr((part.channels[0], list(part.parameters))).encode())
        for layout in (part.layout_f, part.layout_u):
            shared.update(_rounded(layout.grid.coordinates))
        for index, row in enumerate(part.f):
            digest = shared.copy()
            digest.update(_rounded(row.reshape(part.layout_f.grid.size, -1)))
            for values in part.parameters.values():
                is_text = values.dtype.kind == "U"
                digest.update(f"{values[index]:{'' if is_text else '.9g'}}\n".encode())
            keys.append(digest.hexdigest()[:20])
    return keys


def _rounded(columns: np.ndarray) -> bytes:
    columns = np.ascontiguousarray(columns.T, float)
    exponents = np.frexp(np.abs(columns).max(axis=1, initial=0) * 1.01)[1][:, None]
    return (
        np.rint(columns * 2.0 ** (24 - exponents)).astype("<i4").tobytes()
        + exponents.astype("<i4").tobytes()
    )


def _directions(data: Dataset, count: int) -> np.ndarray:
    """Random directions, along which each channel of the inputs has a spread of about 1."""
    some = data.f[evenly(data.count, _LOOKED_AT)].reshape(
        -1, data.layout_f.grid.size, data.channels[0]
    )
    scale = np.abs(some).max(axis=(0, 1)) + 1e-300  # so that no square overflows
    spreads = np.sqrt((some / scale).var(axis=0).sum(axis=0))
    spreads = scale * np.where(spreads > 1e-12, spreads, 1)
    directions = np.random.default_rng(0).normal(size=(data.f.shape[1], count))
    return directions / np.tile(spreads, data.layout_f.grid.size)[:, None]


def _shadows_by(known: Dataset) -> Callable[[Dataset], np.ndarray]:
    """Gives a few numbers for each input that tell inputs apart, in units of the known ones."""
    directions = np.empty((0, 0)) if known.is_table else _directions(known, 4)

    def shadows(data: Dataset) -> np.ndarray:
        columns = [data.f @ directions]
        for name, theirs in known.parameters.items():
            ours = data.parameters[name][:, None]
            if theirs.dtype.kind == "U":
                columns.append(ours == np.unique(theirs))
            else:  # by its logarithm, unless it is near zero
                columns.append(np.arcsinh(1e3 * ours / (np.median(np.abs(theirs)) or 1)) * 10)
        return np.nan_to_num(np.hstack(columns), posinf=0, neginf=0)

    return shadows


def _linked(inputs: np.ndarray, solutions: np.ndarray) -> np.ndarray | None:
    """The groups that form where a solution is another sample's input, if a third or more are."""
    from scipy.spatial import KDTree

    distances, following = KDTree(inputs[:, :4]).query(solutions[:, :4], distance_upper_bound=_SAME)
    has_moved = np.linalg.norm(solutions[:, :4] - inputs[:, :4], axis=1) > 2 * _SAME
    rows = np.flatnonzero((distances < np.inf) & has_moved)
    return _components(rows, following[rows], len(inputs)) if len(rows) >= len(inputs) / 3 else None


def _chains(points: np.ndarray) -> np.ndarray | None:
    """The groups of near neighbours, if the points lie along lines at even steps.

    There a point has one neighbour on each side, and the next two are twice as far. Independent
    samples lack the first if they lie on a line, and the second if they do not.
    """
    from scipy.spatial import KDTree
    from scipy.spatial.distance import cdist

    distinct, which = np.unique(points, axis=0, return_inverse=True)
    if len(distinct) < _FEWEST:
        return None
    distances = np.sort(cdist(distinct[evenly(len(distinct), _LOOKED_AT)], distinct), axis=1)
    first, second, fourth = distances[:, [1, 2, 4]].T
    if np.median(second / first) > 1.3 or np.median(fourth / second) < 1.6:
        return None
    gaps, neighbours = KDTree(distinct).query(distinct, [2, 3])
    rows, places = np.nonzero(gaps <= 2.5 * gaps[:, :1])
    return _components(rows, neighbours[rows, places], len(distinct))[which.ravel()]


def _components(starts: np.ndarray, ends: np.ndarray, count: int) -> np.ndarray:
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    links = coo_array((np.ones(len(starts)), (starts, ends)), (count, count))
    return connected_components(links, directed=False)[1]
