"""Generate one train or test set."""

from pathlib import Path

from spanbench.data.datasets import write_dataset
from spanbench.problems.generate import generate
from spanbench.problems.recipe import Case, Recipe


def main(output: Path, recipe: Recipe, case: Case, role: str, seed: int, count: int) -> None:
    data = generate(recipe, case, role=role, seed=seed, count=count)
    write_dataset(output, data)
    print(f"{data}, solver: {data.meta['solver']}")
