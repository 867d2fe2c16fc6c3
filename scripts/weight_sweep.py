"""Train the linear model on several grids (Fig. 12)."""

from pathlib import Path

from spanbench.core.storage import write_arrays
from spanbench.models.base import RunSpec
from spanbench.paper.theory.sweeps import weight_sweep
from spanbench.problems.recipe import Recipe


def main(output: Path, recipe: Recipe, count: int, specs: list[RunSpec]) -> None:
    (spec,) = specs
    meta = {"model": spec.name, "steps": spec.settings.steps}
    write_arrays(output, weight_sweep(recipe, count, spec), meta)
