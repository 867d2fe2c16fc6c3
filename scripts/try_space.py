"""Before any job: does a user's family give a basis?"""

from spanbench.problems.recipe import Recipe


def main(recipe: Recipe, space: str) -> None:
    recipe.space(space).values(recipe.nodes)
