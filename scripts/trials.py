"""Before any job: a brief trial of all that a user brings."""

from pathlib import Path
from typing import Any

from spanbench.bench.models.base import RunSpec
from spanbench.bench.training.trial import SAMPLES, try_model
from spanbench.errors import tell
from spanbench.problems.generate import generate
from spanbench.problems.recipe import Case, Recipe
from spanbench.problems.two_point import TwoPointProblem
from spanbench.readers.measured import check_files, read_split


def gpu() -> None:
    """Does a kernel run on the GPU?"""
    from spanbench.bench.training.devices import prepare_device  # it imports torch

    prepare_device("cuda")


def equation(problem: TwoPointProblem, n_grid: int) -> None:
    """Can a user's equation be solved?"""
    from spanbench.problems.operator import solve_equation  # it starts MPI, so not in the worker

    tell(f"solved with a relative error of {solve_equation(problem, n_grid)[1]:.0e}")


def files(paths: list[Path], keys: dict[str, Any]) -> None:
    """Do a user's files read, and share their grids?"""
    check_files(paths, keys)


def space(recipe: Recipe, case: Case) -> None:
    """Does a user's family give a basis?"""
    for part in case.space.split("+"):
        recipe.space(part).values(recipe.nodes)


def solver(recipe: Recipe, case: Case, role: str, seed: int, count: int) -> None:
    """Does a user's solver give a few solutions?"""
    generate(recipe, case, role=role, seed=seed, count=min(count, 5))


def model(
    spec: RunSpec, space: str, recipe: Recipe | None, path: Path | None, keys: dict[str, Any]
) -> None:
    """Does a user's model train, store, reload and predict?"""
    if recipe:
        data = generate(recipe, space, role="train", seed=0, count=SAMPLES)
    else:
        assert path is not None
        data = read_split(path, keys, space)[0].subset(slice(SAMPLES))
    try_model(spec, data)
