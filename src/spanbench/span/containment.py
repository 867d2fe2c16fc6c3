"""Which space contains which, from their bases on the grid."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from spanbench.problems.recipe import Recipe
from spanbench.problems.spaces import split

TOLERANCE = 1e-10


def orthonormal(basis: np.ndarray) -> np.ndarray:
    """Orthonormal rows with the span of the rows of `basis`."""
    _, values, directions = np.linalg.svd(basis, full_matrices=False)
    return directions[values > 1e-14 * values[0]]


def span_table(bases: dict[str, np.ndarray]) -> pd.DataFrame:
    """A row for each pair of spaces: whether `train` `contains` `test`, or lies `within` it.

    S holds T when T's basis, less its projection on S, is under 1e-10 of itself. For an orthonormal
    basis that is the largest principal angle's sine. Taking the basis as it is drawn keeps the
    answer sound for monomials and random fields, whose weakest directions are lost to rounding.
    """
    spans = {name: orthonormal(basis) for name, basis in bases.items()}

    def holds(big: str, small: str) -> bool:
        rest = bases[small] - bases[small] @ spans[big].T @ spans[big]
        return bool(np.linalg.norm(rest) < TOLERANCE * np.linalg.norm(bases[small]))

    contains = {(train, test): holds(train, test) for train in bases for test in bases}
    rows = [(train, test, held, contains[test, train]) for (train, test), held in contains.items()]
    return pd.DataFrame(rows, columns=["train", "test", "contains", "within"])


def spans_by_name(names: Iterable[str], recipe: Recipe) -> pd.DataFrame:
    """`span_table` of spaces on the recipe's grid. In 2D, one axis decides for both."""

    def basis(name: str) -> np.ndarray:
        if "+" in name:
            return np.vstack([basis(part) for part in name.split("+")])
        family, order = split(name)
        if "x" in order:
            return np.kron(*(basis(family + along) for along in order.split("x")))
        return recipe.space(name).values(recipe.nodes)

    return span_table({name: basis(name) for name in names})
