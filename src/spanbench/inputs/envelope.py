"""The part of their box that the training designs fill, such as a flight envelope.

Each parameter, pair and triple of parameters is looked at in turn. It has a hole if there is an
empty ball in which evenly spread designs would have put many. There, the designs are joined into
triangles, and the envelope is made of the triangles that are not unusually large.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from math import comb
from typing import Any

import numpy as np

from spanbench.data.samples import evenly

_FEW_LEVELS = 12  # a parameter with no more distinct values is measured by their ranks
_LARGE = {1: 12.0, 2: 2.3, 3: 1.6}  # times the median radius of a cell, by the dimension
_PROBES, _MOST_POINTS, _MOST_VIEWS = 1024, 2000, 120


@dataclass(frozen=True, eq=False)
class View:
    """The training designs as seen along a few parameters, in which they leave a hole."""

    columns: list[int]
    points: np.ndarray  # the distinct ones, in the unit box

    def is_among(self, rows: np.ndarray) -> np.ndarray:
        """Whether each row lies between training designs. New designs are drawn only there."""
        return self._is_in_small_cell(rows) | (self._distances(rows) <= self._radius / 4)

    def is_near(self, rows: np.ndarray) -> np.ndarray:
        """The same, or as close to a training design as those are to each other."""
        spacing = np.quantile(self._tree.query(self.points, [2])[0], 0.98)
        return self._is_in_small_cell(rows) | (self._distances(rows) <= 0.999 * spacing)

    def has_hole(self, probes: np.ndarray, surprise: float) -> bool:
        """`probes` fill the unit box evenly. A hole would have held `surprise` designs or more."""
        from scipy.spatial import KDTree

        here, distances = probes[:, self.columns], self._distances(probes)
        furthest = np.argsort(-distances)[:64]
        inside = KDTree(here).query_ball_point(
            here[furthest], distances[furthest], return_length=True
        )
        is_empty = (inside - 1) / len(probes) * len(self.points) > surprise
        return bool(is_empty.any() and not self._is_in_small_cell(probes[furthest[is_empty]]).all())

    def _distances(self, rows: np.ndarray) -> np.ndarray:
        return self._tree.query(rows[:, self.columns])[0]

    def _is_in_small_cell(self, rows: np.ndarray) -> np.ndarray:
        here = rows[:, self.columns].clip(1e-5, 1 - 1e-5)
        if len(self.columns) == 1:
            cells = np.searchsorted(self.points[:, 0], here[:, 0]).clip(1, len(self.points) - 1) - 1
        else:
            cells = self._triangles.find_simplex(here)
        return (cells >= 0) & (self._radii[cells] <= _LARGE[len(self.columns)] * self._radius)

    @cached_property
    def _tree(self) -> Any:
        from scipy.spatial import KDTree

        return KDTree(self.points)

    @cached_property
    def _triangles(self) -> Any:
        from scipy.spatial import Delaunay

        # A little noise decides between the equally good triangulations of a regular grid.
        return Delaunay(self.points + np.random.default_rng(0).normal(0, 1e-7, self.points.shape))

    @cached_property
    def _radii(self) -> np.ndarray:
        """Of the ball through each cell's corners. It is NaN for a cell with no volume."""
        if len(self.columns) == 1:
            return np.diff(self.points[:, 0]) / 2
        corners = self._triangles.points[self._triangles.simplices]
        sides = corners[:, 1:] - corners[:, :1]
        centres = np.linalg.pinv(sides) @ (np.sum(sides**2, axis=2, keepdims=True) / 2)
        volumes = np.abs(np.linalg.det(sides))
        return np.where(
            volumes > 1e-3 * volumes.mean(), np.linalg.norm(centres, axis=(1, 2)), np.nan
        )

    @cached_property
    def _radius(self) -> float:
        return float(np.nanmedian(self._radii))


@dataclass(frozen=True, eq=False)
class Envelope:
    """Its methods take rows in the unit box, with a column for each parameter."""

    levels: list[np.ndarray]  # each column's distinct values if they are few, or else 0 and 1
    views: list[View]  # empty if the designs fill their box

    @classmethod
    def of(cls, rows: np.ndarray, columns: list[int]) -> "Envelope":
        """Only `columns` are looked at."""
        from scipy.stats import qmc

        distinct = [np.unique(column) for column in rows.T]
        levels = [v if 1 < len(v) <= _FEW_LEVELS else np.array([0.0, 1.0]) for v in distinct]
        found = cls(levels, [])
        ranked = found._ranked(rows)
        probes = qmc.Sobol(max(rows.shape[1], 1), seed=0).random(_PROBES)
        sizes = [size for size in _LARGE if comb(len(columns), size) <= _MOST_VIEWS]
        choices = [list(each) for size in sizes for each in combinations(columns, size)]
        for chosen in choices:
            points = np.unique(ranked[:, chosen].round(6), axis=0)
            is_explained = any({*view.columns} < {*chosen} for view in found.views)
            if is_explained or len(points) <= _FEW_LEVELS:
                continue
            if len(chosen) > 1:
                points = np.random.default_rng(0).permutation(points)
            view = View(chosen, points[evenly(len(points), _MOST_POINTS)])
            if view.has_hole(probes, np.log(len(view.points) * len(choices)) + 5):
                found.views.append(view)
        return found

    def contains(self, rows: np.ndarray) -> np.ndarray:
        ranked, is_inside = self._ranked(rows), np.ones(len(rows), bool)
        for view in self.views:
            is_inside[is_inside] = view.is_among(ranked[is_inside])
        return is_inside

    def holes(self, rows: np.ndarray) -> list[list[int]]:
        """For each row, the columns along which it lies in a hole. Empty if it does not."""
        found: list[list[int]] = [[] for _ in rows]
        for view in reversed(self.views):
            for number in np.flatnonzero(~view.is_near(self._ranked(rows))):
                found[number] = view.columns
        return found

    def _ranked(self, rows: np.ndarray) -> np.ndarray:
        ranked = np.empty(rows.shape)
        for column, levels in enumerate(self.levels):
            ranked[:, column] = np.interp(rows[:, column], levels, np.linspace(0, 1, len(levels)))
        return ranked
