"""-(a u')' + b u' + c u = f on [0, 1], assembled by FEniCSx on Lagrange elements."""

import atexit
import os
from collections.abc import Callable
from tempfile import TemporaryDirectory

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

# Without these, importing dolfinx starts an MPI that listens on every network interface.
os.environ.setdefault("OMPI_MCA_pml", "ob1")
os.environ.setdefault("OMPI_MCA_btl", "self")

import ufl
from dolfinx import fem, mesh
from mpi4py import MPI

Coefficient = Callable[[np.ndarray], np.ndarray]

# A killed compile leaves a cache entry on which later ones hang, so no two processes share one.
_JIT_CACHE = TemporaryDirectory(prefix="spanbench-jit-")
atexit.register(_JIT_CACHE.cleanup)


def compile_form(form: ufl.Form) -> fem.Form:
    return fem.form(form, jit_options={"cache_dir": _JIT_CACHE.name})


class Elements:
    """The operator and mass matrices, with unknowns sorted by their coordinates `points`."""

    def __init__(
        self,
        cells: int,
        degree: int,
        a: Coefficient = np.ones_like,
        b: Coefficient = np.zeros_like,
        c: Coefficient = np.zeros_like,
    ) -> None:
        interval = mesh.create_unit_interval(MPI.COMM_SELF, cells)
        self._space = fem.functionspace(interval, ("Lagrange", degree))
        self._coordinates = self._space.tabulate_dof_coordinates()[:, 0]
        self._order = np.argsort(self._coordinates)
        self.points = self._coordinates[self._order].clip(0, 1)

        u, v = ufl.TrialFunction(self._space), ufl.TestFunction(self._space)
        a_h, b_h, c_h = (self._interpolate(coefficient) for coefficient in (a, b, c))
        self.operator = self._assemble(a_h * u.dx(0) * v.dx(0) + (b_h * u.dx(0) + c_h * u) * v)
        self.mass = self._assemble(u * v)

    def solve(
        self, load: np.ndarray, free: slice = slice(1, -1), *, adjoint: bool = False
    ) -> np.ndarray:
        """Solutions for loads in columns. Unknowns outside `free` are zero."""
        solution = np.zeros_like(load)
        solution[free] = splu(self.operator[free, free]).solve(load[free], "T" if adjoint else "N")
        return solution

    def index(self, nodes: np.ndarray) -> np.ndarray:
        """The unknowns at the nodes of a uniform grid that this mesh refines."""
        return np.rint(nodes * (len(self.points) - 1)).astype(int)

    def _interpolate(self, coefficient: Coefficient) -> fem.Function:
        function = fem.Function(self._space)
        function.x.array[:] = coefficient(self._coordinates.clip(0, 1))
        return function

    def _assemble(self, integrand: ufl.Form) -> sparse.csc_matrix:
        form = compile_form(integrand * ufl.dx)
        matrix = fem.assemble_matrix(form).to_scipy().tocsr()
        return matrix[self._order][:, self._order].tocsc()
