"""The built-in spaces of functions, as one more source of test sets."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from spanbench.calling.solvers import Solver, name_of
from spanbench.data.datasets import Dataset
from spanbench.data.layouts import Layout, as_array
from spanbench.errors import InputError
from spanbench.guards.novelty import as_inputs
from spanbench.measures.errors import case_columns
from spanbench.problems.direct import dimension_of, draw, recipe_for, recipe_on, spaces_for
from spanbench.problems.recipe import Case, Recipe, equation_of
from spanbench.problems.spaces import PAPER_SPACES
from spanbench.solves.sets import SPACE, TestSet, aligned_sets
from spanbench.span.coverage import as_samples

_COUNTS = {1: 1000, 2: 100}  # samples of a space for a built-in equation, by the dimension


@dataclass(frozen=True, eq=False)
class Spaces:
    """Each of some spaces, at each amplitude and on each grid."""

    equation: str | Solver
    recipe: Recipe
    cases: list[Case]

    @classmethod
    def of(
        cls,
        names: Sequence[str] | None,
        equation: str | Solver,
        amplitudes: Sequence[float] | None,
        grids: Sequence[int] | None,
        n_grid: int | None,
    ) -> "Spaces":
        recipe = recipe_for(equation, n_grid)
        chosen = distinct(spaces_for(recipe, PAPER_SPACES if names is None else names))
        sizes = [1.0] if amplitudes is None else distinct(amplitudes)
        meshes = [recipe.n_grid] if grids is None else distinct(grids)
        if not chosen or not sizes or not meshes or 0 in meshes:
            raise InputError(
                f"need a space, an amplitude and a grid or more; got {chosen}, {sizes} and {meshes}"
            )
        return cls(
            equation,
            recipe,
            [Case(name, size, mesh) for mesh in meshes for size in sizes for name in chosen],
        )

    @property
    def cost_solves(self) -> bool:
        """A built-in equation is solved as its data is drawn, at no cost to the user."""
        return callable(self.equation)

    @property
    def spent(self) -> int:
        """The solves that it took to find out whether the user's solver is periodic."""
        is_probed = self.cost_solves and getattr(self.equation, "periodic", None) is None
        return (1 + 2 * equation_of(self.recipe).dimension) * is_probed

    def draw(self, count: int | None = None) -> list[Dataset]:
        """With their solutions."""
        count = _COUNTS[equation_of(self.recipe).dimension] if count is None else count
        return [draw(self.recipe, case, "test", 0, count) for case in self.cases]

    def template(self) -> Dataset:
        """A few inputs on the grid that the model was trained on."""
        return replace(self, cases=[Case(self.cases[0].space)])._inputs(7)[0]

    def test_sets(self, count: int | None, template: Dataset) -> list[TestSet]:
        """All nodes count alike in them, as in the paper."""
        if not template.shares_grids(self.template()):
            raise InputError(
                "the built-in spaces lie on an even grid over the unit interval or square, with "
                "one channel, and the training data does not"
            )
        sets = []
        for data in self._inputs(count):
            columns = case_columns(data.meta) | {
                "equation": name_of(self.equation),
                "train_grid": self.recipe.n_grid,
            }
            sets.append(TestSet(str(columns.pop("test")), SPACE, data, columns=columns))
        return [
            replace(each, data=_with_equal_weights(each.data.parts[0]))
            for each in aligned_sets(sets, template)
        ]

    def _inputs(self, count: int | None) -> list[Dataset]:
        """A user's solver is not called here, but with all other solves, within the budget."""
        if not self.cost_solves:
            return self.draw(count)

        def stand_in(f: np.ndarray, x: np.ndarray) -> np.ndarray:
            return f

        vars(stand_in)["batched"] = True
        recipe = replace(self.recipe, arguments=self.recipe.arguments | {"solver": stand_in})
        sets = replace(self, recipe=recipe).draw(count)
        return [replace(each, u=each.u[:, :0]) for each in sets]


def intervals_of(points: int, equation: str | Solver) -> int:
    """The `n_grid` of the equation's grid that has this many points."""
    return recipe_on(equation, round(points ** (1 / dimension_of(equation)))).n_grid


def rows_as_inputs(rows: Any, name: str = "trained_on") -> Dataset:
    return as_inputs(as_samples(as_array(rows), name))


def on_grid_of(inputs: Dataset, template: Dataset) -> Dataset:
    """Plain rows of training inputs, placed on the grid of the spaces."""
    if inputs.layout_f.size != template.layout_f.size:
        raise InputError(f"trained_on has {inputs.layout_f.size} points a row, unlike the grid")
    return replace(inputs, layout_f=template.layout_f, layout_u=template.layout_u)


def distinct(values: Any) -> list[Any]:
    """One value or several, without repeats."""
    return list(dict.fromkeys([values] if np.isscalar(values) else values))


def _with_equal_weights(data: Dataset) -> Dataset:
    layout: Layout = data.layout_u
    grid = replace(layout.grid, stated_weights=np.ones(layout.grid.size))
    return replace(data, layout_u=replace(layout, grid=grid))
