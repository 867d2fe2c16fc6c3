"""Draw a dataset: random combinations of a space's functions, and their solutions."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from spanbench.data.datasets import Basis, Dataset
from spanbench.data.layouts import Layout
from spanbench.data.streams import stream
from spanbench.errors import InputError
from spanbench.problems.equation import LinearEquation, SolvedEquation, SteppedEquation
from spanbench.problems.forcings import Forcings
from spanbench.problems.recipe import MAX_VALUES, Case, Recipe, equation_of
from spanbench.problems.spaces import Space, orders, split

# Each law's sampler, mean and variance.
_LAWS = {
    "symmetric": (lambda rng, shape: rng.uniform(-1, 1, shape), 0.0, 1 / 3),
    "positive": (lambda rng, shape: rng.uniform(0, 1, shape), 0.5, 1 / 12),
    "normal": (lambda rng, shape: rng.standard_normal(shape), 0.0, 1.0),
}


def generate(recipe: Recipe, case: Case | str, *, role: str, seed: int, count: int) -> Dataset:
    """A space's name stands for its case at amplitude 1 on the training grid.

    For an equation in time, the `count` pairs are those of whole trajectories, one after another.
    Each role and seed has its own starts, so no two sets share a trajectory.
    """
    case = Case(case) if isinstance(case, str) else case
    equation, parts = equation_of(recipe), case.space.split("+")
    rng = stream(recipe.experiment, case.space, seed, role)
    draws, left = divmod(count, recipe.trajectory_steps)
    if left:
        raise InputError(
            f"{count:,} pairs do not make whole trajectories of {recipe.trajectory_steps:,} steps"
        )
    source = rng.integers(len(parts), size=draws) if len(parts) > 1 else np.zeros(draws, int)
    draw = _combined if isinstance(equation, LinearEquation) else _solved
    if isinstance(equation, SteppedEquation):
        draw = _starts
    sets = [
        draw(recipe, replace(case, space=part), rng, int(np.sum(source == index)))
        for index, part in enumerate(parts)
    ]
    data = _mixed(sets, source) if len(parts) > 1 else sets[0]
    if isinstance(equation, SteppedEquation):
        data = _followed(recipe, case, data)
    meta = {"space": case.space, "count": count, "physics": recipe.physics}
    if case.key:
        meta |= {"amplitude": case.amplitude, "n_grid": case.n_grid or recipe.n_grid}
    data = replace(data, meta=data.meta | meta)
    if not recipe.noise_level:
        return data
    f, u = (_with_noise(array, recipe.noise_level, rng) for array in (data.f, data.u))
    return replace(data, f=f, u=u, basis=None, coefficients=None)


def _combined(recipe: Recipe, case: Case, rng: np.random.Generator, count: int) -> Dataset:
    """For a linear equation. The scale comes from the training grid, whichever grid is sampled."""
    equation, space = equation_of(recipe), recipe.space(case.space)
    assert isinstance(equation, LinearEquation)
    basis = equation.solve_basis(space, equation.nodes())
    sizes = [len(basis.f)] if equation.dimension == 1 else orders(case.space)
    coefficients: np.ndarray = np.ones((count, 1))
    moment: np.ndarray = np.ones((1, 1))
    for size in sizes:  # in 2D a coefficient is a product, with one factor an axis
        factor, its_moment = _draw(recipe, space, size, rng, count)
        products = coefficients[:, :, None] * factor[:, None, :]
        coefficients = products.reshape(count, len(moment) * size)
        moment = np.kron(moment, its_moment)
    coefficients = coefficients / _norms(recipe, basis, coefficients, moment) * case.amplitude
    if case.n_grid:
        basis = equation.solve_basis(space, equation.nodes(case.n_grid))
    return Dataset.combine(basis, coefficients, {"solver": basis.solver})


def _solved(recipe: Recipe, case: Case, rng: np.random.Generator, count: int) -> Dataset:
    """For any other equation. The expected mean square of f at the nodes is amplitude squared."""
    equation, space = equation_of(recipe), recipe.space(case.space)
    assert isinstance(equation, SolvedEquation)
    values = space.values(equation.nodes())
    size, gram = len(values), values @ values.T / values.shape[1]
    if equation.dimension == 1:
        coefficients, moment = _draw(recipe, space, size, rng, count)
        square = np.sum(moment * gram)
    else:  # every product of two functions has a coefficient of its own
        if count * size**2 > MAX_VALUES:
            raise InputError(f"{case.space} has too many functions in 2D for {count:,} samples")
        sample, mean, variance = _law(recipe, space)
        coefficients = sample(rng, (count, size, size))
        square = variance * np.trace(gram) ** 2 + (mean * gram.sum()) ** 2
    inputs = Forcings(coefficients * case.amplitude / np.sqrt(square), space.values, recipe.n_grid)
    nodes, form = equation.nodes(case.n_grid), Layout(equation.grid(case.n_grid))
    try:
        u, error = equation.solve(inputs, nodes) if count else (np.empty((0, form.size)), 0.0)
    except InputError as failure:
        raise InputError(f"{case.space} at amplitude {case.amplitude:g}: {failure}") from failure
    source = recipe.arguments.get("solver")
    meta = {"solver": source if isinstance(source, str) else recipe.equation, "solver_error": error}
    return Dataset(inputs.at(nodes).reshape(u.shape), u, form, form, meta=meta)


def _starts(recipe: Recipe, case: Case, rng: np.random.Generator, count: int) -> Dataset:
    """States that have yet to be stepped. Their expected mean square is amplitude squared."""
    equation, space = equation_of(recipe), recipe.space(case.space)
    assert isinstance(equation, SteppedEquation)

    def basis(n_grid: int) -> np.ndarray:
        values = space.values(equation.nodes(n_grid))
        if equation.dimension == 2:
            values = np.kron(values, values)
        return values if equation.has_mean else values - values.mean(axis=1, keepdims=True)

    usual = basis(recipe.n_grid)
    coefficients, moment = _draw(recipe, space, len(usual), rng, count)
    square = np.sum(moment * (usual @ usual.T)) / usual.shape[1]
    if not square > 1e-24:
        raise InputError(f"{case.space} is all but constant, and here a state has a mean of 0")
    f = coefficients @ basis(case.n_grid) * case.amplitude / np.sqrt(square)
    form = Layout(equation.grid(case.n_grid))
    return Dataset(f, np.empty((count, 0)), form, form)


def _followed(recipe: Recipe, case: Case, starts: Dataset) -> Dataset:
    """The pairs of the trajectory from each start."""
    equation, steps = equation_of(recipe), recipe.trajectory_steps
    assert isinstance(equation, SteppedEquation)
    form, states, worst = starts.layout_f, [starts.f], 0.0
    try:
        for _ in range(steps):
            following, error = equation.step(states[-1].reshape(-1, *form.grid.shape))
            states.append(following)
            worst = max(worst, error)
    except InputError as failure:
        raise InputError(f"{case.space} at amplitude {case.amplitude:g}: {failure}") from failure
    f, u = (np.stack(part, axis=1).reshape(-1, form.size) for part in (states[:-1], states[1:]))
    meta = {"solver": recipe.equation, "solver_error": worst}
    meta["is_homogeneous"] = equation.is_homogeneous
    trajectory = np.arange(len(starts.f)).repeat(steps)
    return Dataset(f, u, form, form, trajectory=trajectory, meta=meta)


def _mixed(sets: list[Dataset], source: np.ndarray) -> Dataset:
    """Sample i comes from `sets[source[i]]`."""
    place = np.argsort(np.argsort(source, kind="stable"))
    meta = max((data.meta for data in sets), key=lambda meta: meta.get("solver_error", 0))
    bases = [data.basis for data in sets if data.basis]
    if not bases:
        f, u = np.vstack([data.f for data in sets]), np.vstack([data.u for data in sets])
        return replace(sets[0], f=f[place], u=u[place], meta=meta)
    from scipy.linalg import block_diag

    basis = replace(bases[0], f=np.vstack([b.f for b in bases]), u=np.vstack([b.u for b in bases]))
    return Dataset.combine(basis, block_diag(*(data.coefficients for data in sets))[place], meta)


def _law(recipe: Recipe, space: Space) -> tuple[Callable[..., np.ndarray], float, float]:
    if space.gaussian:
        return _LAWS["normal"]
    return _LAWS["positive" if recipe.coefficients == "roots" else recipe.coefficients]


def _draw(
    recipe: Recipe, space: Space, size: int, rng: np.random.Generator, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """Coefficients of `size` functions, and their exact second moments."""
    if recipe.coefficients == "roots" and split(space.name)[0] == "poly":
        if size > 10:
            raise InputError(
                f"{space.name} cannot be drawn by its roots: rounding takes over past poly9"
            )
        return _from_roots(size - 1, rng, count)
    sample, mean, variance = _law(recipe, space)
    return sample(rng, (count, size)), variance * np.eye(size) + mean**2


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
