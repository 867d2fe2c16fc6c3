"""A user's equation, through the solution operator that `problems.operator` stored."""

from pathlib import Path

from spanbench.core.datasets import Basis
from spanbench.core.storage import read_arrays
from spanbench.problems.equation import Equation
from spanbench.problems.recipe import Recipe


def solve(recipe: Recipe, name: str) -> Basis:
    path = Path(recipe.operator)  # that of another grid lies beside it
    operator, _ = read_arrays(path.with_stem(f"{path.stem}{recipe.sample_grid or ''}"))
    x, space = recipe.nodes, recipe.space(name)
    u = space.values(operator["points"]) @ operator["matrix"].T
    return Basis(x, space.values(x), u, operator["offset"], "dolfinx")


EQUATION = Equation(solve)
