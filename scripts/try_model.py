"""Before any job: does a user's model train, store, reload and predict?"""

from pathlib import Path
from typing import Any

from spanbench.models.base import RunSpec
from spanbench.problems.generate import generate
from spanbench.problems.recipe import Recipe
from spanbench.training.trial import SAMPLES, try_model


def main(
    spec: RunSpec, space: str, recipe: Recipe | None, path: Path | None, keys: dict[str, Any]
) -> None:
    if recipe:
        data = generate(recipe, space, role="train", seed=0, count=SAMPLES)
    else:
        from spanbench.readers.measured import read_split

        assert path is not None
        data = read_split(path, keys, space)[0].subset(slice(SAMPLES))
    try_model(spec, data)
