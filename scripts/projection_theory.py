"""Theorem 3.2: its matrices, and gradient descent on its way to them."""

from pathlib import Path

from spanbench.core.storage import write_arrays
from spanbench.core.tables import write_table
from spanbench.paper.theory.projection import descent_table, green_matrices, projector
from spanbench.problems.generate import generate
from spanbench.problems.recipe import Recipe


def main(output: list[Path], recipe: Recipe, count: int, spaces: list[str]) -> None:
    sets = [generate(recipe, space, role="train", seed=0, count=count) for space in spaces]
    matrices = green_matrices(recipe)
    projectors = {f"projector/{data.space}": projector(data) for data in sets}
    write_arrays(output[0], matrices | projectors, {})
    write_table(output[1], descent_table(sets, matrices["hat"]))
