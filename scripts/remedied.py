"""Mend one poor train set."""

from pathlib import Path

from spanbench.bench.experiments.remedy import remedied
from spanbench.data.datasets import read_dataset, write_dataset
from spanbench.problems.recipe import Recipe


def main(data: Path, output: Path, recipe: Recipe, seed: int) -> None:
    write_dataset(output, remedied(read_dataset(data), recipe, seed))
