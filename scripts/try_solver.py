"""Before any job: does a user's solver give a few solutions?"""

from spanbench.problems.generate import generate
from spanbench.problems.recipe import Recipe


def main(recipe: Recipe, space: str, role: str, seed: int, count: int) -> None:
    generate(recipe, space, role=role, seed=seed, count=min(count, 5))
