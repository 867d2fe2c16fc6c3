"""The theorems, and Appendix D's sweeps over grids."""

from pathlib import Path

from spanbench.bench.models.base import RunSpec
from spanbench.bench.paper.theory.projection import descent_table, green_matrices, projector
from spanbench.bench.paper.theory.stencils import stencil_table
from spanbench.bench.paper.theory.sweeps import stencil_sweep, weight_sweep
from spanbench.data.storage import write_arrays
from spanbench.data.tables import write_table
from spanbench.problems.generate import generate
from spanbench.problems.recipe import Recipe


def stencil_theory(output: Path, n_grid: int) -> None:
    """Theorem 3.1, in sympy."""
    write_table(output, stencil_table(n_grid))


def projection_theory(output: list[Path], recipe: Recipe, count: int, spaces: list[str]) -> None:
    """Theorem 3.2: its matrices, and gradient descent on its way to them."""
    sets = [generate(recipe, space, role="train", seed=0, count=count) for space in spaces]
    matrices = green_matrices(recipe)
    projectors = {f"projector/{data.space}": projector(data) for data in sets}
    write_arrays(output[0], matrices | projectors, {})
    write_table(output[1], descent_table(sets, matrices["hat"]))


def weights(output: Path, recipe: Recipe, count: int, specs: list[RunSpec]) -> None:
    """Train the linear model on several grids (Fig. 12)."""
    (spec,) = specs
    meta = {"model": spec.name, "steps": spec.settings.steps}
    write_arrays(output, weight_sweep(recipe, count, spec), meta)


def stencils(output: Path, recipe: Recipe, count: int, specs: list[RunSpec], finest: int) -> None:
    """Fit both stencils on ever finer grids (Fig. 13)."""
    write_table(output, stencil_sweep(recipe, count, finest, specs))
