"""Fit both stencils on ever finer grids (Fig. 13)."""

from pathlib import Path

from spanbench.core.tables import write_table
from spanbench.models.base import RunSpec
from spanbench.paper.theory.sweeps import stencil_sweep
from spanbench.problems.recipe import Recipe


def main(output: Path, recipe: Recipe, count: int, specs: list[RunSpec], finest: int) -> None:
    write_table(output, stencil_sweep(recipe, count, finest, specs))
