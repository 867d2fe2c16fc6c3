"""What a model's stored runs were really trained with, read from the files and not the config."""

from pathlib import Path
from typing import Any

import numpy as np

from spanbench.bench.models.base import RunSpec
from spanbench.bench.training.runs import agreed
from spanbench.data.datasets import read_dataset
from spanbench.data.storage import read_arrays, read_json
from spanbench.problems.generate import generate
from spanbench.problems.recipe import Recipe


def read_schedule(
    runs: list[Path], trains: list[Path], tests: list[Path], recipes: dict[str, Recipe]
) -> dict[str, Any]:
    """The settings that all of a model's runs share. Runs or sets that disagree are refused.

    `trains` are the runs' train sets, in order. `recipes` are the config's, by space, and identify
    old sets that do not record their settings. Measured data has none. An unknown setting is None.
    """
    records: dict[Path, dict[str, Any]] = {}
    specs = []
    for run, train in zip(runs, trains, strict=True):
        meta = read_arrays(run, only=[])[1]
        specs.append(RunSpec(**meta["settings"]))
        records[run] = specs[-1].schedule()
        if recipes:
            records[run] |= _about(train, meta.get("data", {}), recipes[meta["space"]])
    schedule = agreed(records)
    if not recipes:  # measured files may differ in size
        counts = [read_arrays(run, only=[])[1].get("data", {}).get("count", 0) for run in runs]
        schedule["train_count"] = max(counts)
    if recipes:
        test_sets = {
            path: _about(path, read_arrays(path, only=[])[1], recipes[path.parent.name])
            for path in tests
        }
        agreed(records | test_sets)
        unknown = [*next(iter(recipes.values())).physics, "train_count"]
        count = agreed(test_sets).get("test_count")
        schedule = dict.fromkeys(unknown) | schedule | {"test_count": count}
    means = {
        key: sorted({getattr(spec, key) for spec in specs}) for key in ("seed", "device", "route")
    }
    return {"schedule": schedule, **{f"{key}s": values for key, values in means.items()}}


def by_model(files: list[Path]) -> dict[str, dict[str, Any]]:
    """The schedules in stored files, by experiment/model."""
    return {f"{path.parent.name}/{path.stem}": read_json(path)["schedule"] for path in files}


def _about(path: Path, meta: dict[str, Any], recipe: Recipe) -> dict[str, Any]:
    role = "test" if path.stem == "test" else "train"
    if "physics" not in meta and path.exists():
        meta = _identify(path, recipe, role)
    about = dict(meta.get("physics", {}))
    if role == "test":
        about.pop("noise_level", None)  # test sets are clean
    return about | ({f"{role}_count": meta["count"]} if "count" in meta else {})


def _identify(path: Path, recipe: Recipe, role: str) -> dict[str, Any]:
    """The settings of a set from version 0.1: `recipe`'s, if that draws the same samples again."""
    data = read_dataset(path)
    count, found = len(data.f), {"n_grid": len(np.unique(data.x)) - 1}
    recipe = recipe.for_role(role).without_dolfinx()
    seed = int(path.stem.removeprefix(role) or 0)
    if found["n_grid"] == recipe.n_grid:
        again = generate(recipe, data.space, role=role, seed=seed, count=count)
        pairs = [(data.f, again.f), (data.u, again.u)]
        if all(np.linalg.norm(old - new) <= 1e-9 * np.linalg.norm(new) for old, new in pairs):
            found = recipe.physics
    return {"count": count, "physics": found}
