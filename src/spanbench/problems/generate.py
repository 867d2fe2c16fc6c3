"""Draw a dataset: solve for each basis function once, then combine with random coefficients."""

from dataclasses import replace
from numbers import Integral

import numpy as np

from spanbench.core.datasets import Basis, Dataset
from spanbench.core.errors import InputError
from spanbench.core.streams import stream
from spanbench.problems.equation import equation
from spanbench.problems.recipe import MAX_GRID, MAX_VALUES, Recipe
from spanbench.problems.spaces import split

# Each law's sampler, mean and variance.
_LAWS = {
    "symmetric": (lambda rng, shape: rng.uniform(-1, 1, shape), 0.0, 1 / 3),
    "positive": (lambda rng, shape: rng.uniform(0, 1, shape), 0.5, 1 / 12),
    "normal": (lambda rng, shape: rng.standard_normal(shape), 0.0, 1.0),
}


def dataset(space: str, *, n_grid: int = 22, count: int = 1000, seed: int = 0) -> Dataset:
    """Samples of -u'' = f on [0, 1] with u(0) = u(1) = 0, and f drawn from `space`.

    Returns `.x`, the n_grid + 1 nodes with both ends, and `.f` and `.u`, each (count, nodes) in
    float64, scaled so that the expected squared norm of a row of `u` is one.
    """
    check_sizes(n_grid, count)
    return generate(Recipe(n_grid=n_grid), space, role="train", seed=seed, count=count)


def check_sizes(n_grid: int, count: int) -> None:
    if not isinstance(n_grid, Integral) or not 4 <= n_grid <= MAX_GRID:
        raise InputError(f"n_grid must be a whole number from 4 to {MAX_GRID}, got {n_grid!r}")
    most = MAX_VALUES // (n_grid + 1)
    if not isinstance(count, Integral) or not 1 <= count <= most:
        raise InputError(f"count must be a whole number from 1 to {most:,}, got {count!r}")


def generate(recipe: Recipe, space: str, *, role: str, seed: int, count: int) -> Dataset:
    basis = equation(recipe.equation).solve_basis(recipe, space)
    rng = stream(recipe.experiment, space, seed, role)
    if recipe.coefficients == "roots" and split(space)[0] == "poly" and len(basis.f) > 10:
        raise InputError(
            f"{space} cannot be drawn by its roots: past degree 9, rounding takes over"
        )
    coefficients, moment = _draw(recipe, space, basis, rng, count)
    coefficients /= _norms(recipe, basis, coefficients, moment)
    meta = {"space": space, "solver": basis.solver, "count": count, "physics": recipe.physics}
    data = Dataset.combine(basis, coefficients, meta)
    if not recipe.noise_level:
        return data
    f, u = (_with_noise(array, recipe.noise_level, rng) for array in (data.f, data.u))
    return replace(data, f=f, u=u, basis=None, coefficients=None)


def _draw(
    recipe: Recipe, space: str, basis: Basis, rng: np.random.Generator, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """Coefficients and their exact second moments. In 2D each is a product, one factor an axis."""
    if basis.x.ndim == 2:
        law, sizes = recipe.coefficients, [int(size) for size in space[3:].split("x")]
    elif recipe.coefficients == "roots" and split(space)[0] == "poly":
        return _from_roots(len(basis.f) - 1, rng, count)
    else:
        law = "normal" if recipe.space(space).gaussian else recipe.coefficients
        sizes = [len(basis.f)]
    sample, mean, variance = _LAWS["positive" if law == "roots" else law]
    coefficients: np.ndarray = np.ones((count, 1))
    moment: np.ndarray = np.ones((1, 1))
    for size in sizes:
        factor = sample(rng, (count, size))
        coefficients = (coefficients[:, :, None] * factor[:, None, :]).reshape(count, -1)
        moment = np.kron(moment, variance * np.eye(size) + mean**2)
    return coefficients, moment


def _from_roots(degree: int, rng: np.random.Generator, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The same for products of `degree` factors (x - r), with each r uniform on (0, 1)."""
    times_x = np.eye(degree + 1, k=1)  # acts on a row of monomial coefficients
    coefficients = np.tile(np.eye(1, degree + 1), (count, 1))
    moment = np.outer(coefficients[0], coefficients[0])
    for roots in rng.uniform(0, 1, (count, degree)).T:
        coefficients = coefficients @ times_x - roots[:, None] * coefficients
        shifted = moment @ times_x  # the mean of r is 1/2, and that of its square 1/3
        moment = times_x.T @ shifted - (shifted + shifted.T) / 2 + moment / 3
    return coefficients, moment


def _norms(
    recipe: Recipe, basis: Basis, coefficients: np.ndarray, moment: np.ndarray
) -> np.ndarray:
    """What to divide by for "unit norm in u". Boundary values are not scaled."""
    if recipe.normalization == "sample":
        return np.linalg.norm(coefficients @ basis.u, axis=1, keepdims=True)
    expected = np.sum(moment * (basis.u @ basis.u.T))
    return np.sqrt(expected * (recipe.set_size if recipe.normalization == "set" else 1))


def _with_noise(array: np.ndarray, level: float, rng: np.random.Generator) -> np.ndarray:
    return array + level * np.sqrt(np.mean(array**2)) * rng.standard_normal(array.shape)
