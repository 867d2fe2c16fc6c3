"""The solution operator of a user's -(a u')' + b u' + c u = f on [0, 1].

The mesh refines the data's grid, and is halved until the nodal values settle. That fails for
layers thinner than about 1e-4.
"""

from dataclasses import dataclass

import numpy as np

from spanbench.errors import InputError
from spanbench.problems.elements import Elements
from spanbench.problems.expressions import expression
from spanbench.problems.two_point import TwoPointProblem

DEGREE = 6
MAX_CELLS = 4096
SETTLED = 1e-9
UNUSABLE = 1e-4
SINGULAR = 1e-6  # an eigenvalue this small, beside the coefficients, counts as zero


@dataclass(frozen=True)
class Operator:
    """u(nodes) = matrix @ f(points) + offset."""

    points: np.ndarray
    matrix: np.ndarray
    offset: np.ndarray

    def sample_solutions(self) -> np.ndarray:
        """Solutions for forcings as rough as the paper's, and for f = 0."""
        forcings = np.cos(np.pi * np.arange(9) * self.points[:, None])
        return np.column_stack([self.matrix @ forcings, self.offset])


def solve_equation(equation: TwoPointProblem, n_grid: int) -> tuple[Operator, float]:
    """The operator, and its relative error: the change at the last halving of the mesh."""
    nodes = np.linspace(0, 1, n_grid + 1)
    cells = n_grid * -(-32 // n_grid)
    coefficients = [expression(text) for text in (equation.a, equation.b, equation.c)]
    elements = Elements(cells, DEGREE, *coefficients)
    scale = sum(np.abs(coefficient(nodes)).max() for coefficient in coefficients)
    _refuse_singular(elements, equation, scale)
    operator, error = _operator(elements, equation, nodes), np.inf
    while error > SETTLED and cells < MAX_CELLS:
        cells, previous = 2 * cells, operator.sample_solutions()
        operator = _operator(Elements(cells, DEGREE, *coefficients), equation, nodes)
        change = np.abs(operator.sample_solutions() - previous).max(axis=0)
        error = float(np.max(change / np.maximum(np.abs(previous).max(axis=0), 1e-300)))
    if not error <= UNUSABLE:
        raise InputError(
            f"the solution still changes by {error:.0e} on {cells} elements of degree {DEGREE}: "
            "the problem has a layer or a wave too fine to resolve, or is close to singular"
        )
    return operator, error


def _free(equation: TwoPointProblem) -> slice:
    return slice(1 if equation.left.dirichlet else None, -1 if equation.right.dirichlet else None)


def _refuse_singular(elements: Elements, equation: TwoPointProblem, scale: float) -> None:
    """Inverse iteration finds the eigenvalue nearest to zero."""
    vector = np.exp(elements.points)
    try:
        for _ in range(4):
            vector /= np.linalg.norm(vector)
            vector = elements.solve(elements.mass @ vector, _free(equation))
        eigenvalue = 1 / np.linalg.norm(vector)
    except RuntimeError:  # the factorization met an exact zero
        eigenvalue = 0
    if not eigenvalue > SINGULAR * scale:
        raise InputError(
            f"the problem is singular: with these ends the operator has the eigenvalue 0 (found "
            f"{eigenvalue:.0e}), so a solution is not unique, and for most f there is none. "
            "Change c or an end condition"
        )


def _operator(elements: Elements, equation: TwoPointProblem, nodes: np.ndarray) -> Operator:
    free, at_nodes = _free(equation), elements.index(nodes)
    fixed, flux = np.zeros((2, len(elements.points)))
    for end, index, outward in ((equation.left, 0, -1), (equation.right, -1, 1)):
        value, a = (expression(item)(nodes[[index]])[0] for item in (end.value, equation.a))
        if end.dirichlet:
            fixed[index] = value
        else:
            flux[index] = outward * a * value
    offset = fixed + elements.solve(flux - elements.operator @ fixed, free)

    # One adjoint solve for each node gives that node's row of the inverse.
    picks = np.zeros((len(elements.points), len(nodes)))
    picks[at_nodes, np.arange(len(nodes))] = 1
    matrix = (elements.mass @ elements.solve(picks, free, adjoint=True)).T
    return Operator(elements.points, matrix, offset[at_nodes])
