"""Appendix D: the same experiments on other grids."""

from dataclasses import replace

import numpy as np
import pandas as pd

from spanbench.bench.models.base import RunSpec, create
from spanbench.data.datasets import Dataset
from spanbench.data.samples import triangle
from spanbench.problems.equations.poisson import Poisson
from spanbench.problems.generate import generate
from spanbench.problems.recipe import Recipe

WEIGHT_GRIDS = (8, 16, 32, 64)
WEIGHT_SPACES = ("poly3", "poly8", "fem")


def weight_sweep(recipe: Recipe, count: int, spec: RunSpec) -> dict[str, np.ndarray]:
    """The linear model's W, keyed `space/intervals`."""
    matrices = {}
    for space in WEIGHT_SPACES:
        for n_grid in WEIGHT_GRIDS:
            data = generate(
                replace(recipe, n_grid=n_grid), space, role="train", seed=0, count=count
            )
            matrices[f"{space}/{n_grid}"] = create(spec, data).fit(data, "").weights["matrix"]
    return matrices


def stencil_sweep(recipe: Recipe, count: int, finest: int, stencils: list[RunSpec]) -> pd.DataFrame:
    """Training MSE and w / k - 1, with the same functions measured on ever finer grids.

    The QR factor of the coefficients stands in for the samples: it has the same least squares.
    """
    rows = []
    for degree in range(1, 9):
        space = f"poly{degree}"
        coefficients = generate(recipe, space, role="train", seed=0, count=count).coefficients
        assert coefficients is not None
        factor = triangle(coefficients)
        factor *= np.sqrt(len(factor) / count)
        for n_grid in 2 ** np.arange(3, int(np.log2(finest)) + 1):
            equation = Poisson(int(n_grid), k=recipe.k)
            basis = equation.solve_basis(recipe.space(space), equation.nodes())
            data = Dataset.combine(basis, factor, {})
            for spec in stencils:
                model = create(spec, data)
                fit = model.fit(data, "")
                error = float(fit.weights["w"]) / recipe.k - 1
                rows.append((model.order, degree, n_grid, fit.curve[-1, 1], error))
    return pd.DataFrame(rows, columns=["order", "degree", "n_grid", "train_mse", "error"])
