"""-k u'''' = f on [0, 1], simply supported: u = u'' = 0 at both ends. The sign is the paper's."""

import numpy as np

from spanbench.problems.equation import Equation
from spanbench.problems.equations.poisson import Poisson, with_zero_ends
from spanbench.problems.spaces import Integral, Space


class Biharmonic(Poisson):
    offers = Equation.offers  # the models that know Poisson's equation cannot take it

    def green(self, s: np.ndarray, x: np.ndarray) -> np.ndarray:
        a, b = np.minimum(s, x), np.maximum(s, x)
        return -a * (1 - b) * (2 * b - b**2 - a**2) / 6

    def by_integral(self, integral: Integral, x: np.ndarray) -> np.ndarray:
        ends = integral(x[[0, -1]], 2)
        cubic = (ends[:, :1] * (1 - x) ** 3 + ends[:, 1:] * x**3) / 6
        return -with_zero_ends(integral(x, 4) - cubic, x)

    def by_elements(self, space: Space, x: np.ndarray) -> np.ndarray:
        """Two Poisson solves. The first one's solution is piecewise cubic, hence cubic elements."""
        from spanbench.problems.elements import Elements

        elements = Elements(self.n_grid, degree=3)
        curvature = elements.solve(elements.mass @ space.values(elements.points).T)
        return -elements.solve(elements.mass @ curvature)[elements.index(x)].T


EQUATION = Biharmonic
