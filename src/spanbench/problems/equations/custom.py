"""A user's equation, through the solution operator that `problems.operator` stored."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from spanbench.data.datasets import Basis
from spanbench.data.storage import read_arrays
from spanbench.problems.equation import LinearEquation
from spanbench.problems.spaces import Space


@dataclass(frozen=True)
class TwoPoint(LinearEquation):
    operator: str = ""  # the file for the training grid; that of another grid lies beside it

    def solve_basis(self, space: Space, x: np.ndarray) -> Basis:
        path, n_grid = Path(self.operator), len(x) - 1
        stored, _ = read_arrays(
            path if n_grid == self.n_grid else path.with_stem(f"operator{n_grid}")
        )
        u = space.values(stored["points"]) @ stored["matrix"].T
        return Basis(x, space.values(x), u, stored["offset"], "dolfinx")


EQUATION = TwoPoint
