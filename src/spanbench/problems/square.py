"""-div(exp(f) grad u) = 1 on the unit square, assembled by FEniCSx on quadrilaterals."""

import numpy as np
from scipy.interpolate import BarycentricInterpolator
from scipy.sparse.linalg import splu

from spanbench.problems.elements import MPI, compile_form, fem, mesh, ufl
from spanbench.problems.forcings import Forcings


class Square:
    """exp(f) enters at the quadrature points, so it is never interpolated."""

    def __init__(self, cells: int, degree: int) -> None:
        from basix.ufl import quadrature_element

        self.cells, self.degree, exactness = cells, degree, 2 * degree + 1
        domain = mesh.create_unit_square(MPI.COMM_SELF, cells, cells, mesh.CellType.quadrilateral)
        space = fem.functionspace(domain, ("Lagrange", degree))
        at_points = fem.functionspace(domain, quadrature_element("quadrilateral", degree=exactness))
        self.conductivity = fem.Function(at_points)
        self.points, self.point_index = _on_axes(at_points)
        self.unknowns, self.index = _on_axes(space)
        self.free = np.flatnonzero(((self.index > 0) & (self.index < cells * degree)).all(axis=0))

        u, v = ufl.TrialFunction(space), ufl.TestFunction(space)
        dx = ufl.dx(metadata={"quadrature_degree": exactness})
        self.form = compile_form(self.conductivity * ufl.inner(ufl.grad(u), ufl.grad(v)) * dx)
        self.matrix = fem.create_matrix(self.form)
        self.load = fem.assemble_vector(compile_form(v * dx)).array[self.free]

    def solve(self, inputs: Forcings, nodes: np.ndarray) -> np.ndarray:
        """Flat rows of u, on the grid with `nodes` along each axis."""
        to_nodes, values = self._interpolation(nodes), inputs.basis(self.points)
        u, rows = np.zeros((len(self.unknowns),) * 2), []
        for coefficients in inputs.coefficients:
            f = values.T @ coefficients @ values
            self.conductivity.x.array[:] = np.exp(f.clip(-300, 300))[*self.point_index]
            self.matrix.data[:] = 0
            fem.assemble_matrix(self.matrix, self.form)
            inner = self.matrix.to_scipy()[self.free][:, self.free].T  # symmetric, and so CSC
            factors = splu(inner, "MMD_AT_PLUS_A", 0, options={"SymmetricMode": True})
            u[*self.index[:, self.free]] = factors.solve(self.load)
            rows.append((to_nodes @ u @ to_nodes.T).ravel())
        return np.array(rows)

    def _interpolation(self, nodes: np.ndarray) -> np.ndarray:
        """Along one axis, from the unknowns to `nodes`, by each cell's own polynomial."""
        matrix = np.zeros((len(nodes), len(self.unknowns)))
        shapes = BarycentricInterpolator(self.unknowns[: self.degree + 1], np.eye(self.degree + 1))
        for row, x in enumerate(nodes):
            cell = min(int(x * self.cells), self.cells - 1)
            first = cell * self.degree
            matrix[row, first : first + self.degree + 1] = shapes(x - cell / self.cells)
        matrix[[0, -1]] = 0
        return matrix


def _on_axes(space: fem.FunctionSpace) -> tuple[np.ndarray, np.ndarray]:
    """The coordinates that occur along an axis, and each unknown's two places among them."""
    coordinates = space.tabulate_dof_coordinates()[:, :2].T
    values = np.sort(coordinates[0])
    axis = values[np.diff(values, prepend=-1) > 1e-9]
    return axis.clip(0, 1), np.searchsorted(axis, coordinates - 1e-9)
