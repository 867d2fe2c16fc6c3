"""The experiments that a config defines: the paper's, other readings of it, and the user's own."""

import re
from dataclasses import replace
from pathlib import Path

from spanbench.benchmark.experiment import Experiment
from spanbench.core.errors import InputError
from spanbench.paper.experiments import READINGS, paper_experiments, under_reading
from spanbench.problems.equation import built_in_equations
from spanbench.problems.recipe import Recipe
from spanbench.problems.spaces import ordered
from spanbench.workflow.config import choose, naming
from spanbench.workflow.schema import Config, Measured


def base_recipe(config: Config) -> Recipe:
    return Recipe(
        n_grid=config.n_grid,
        k=config.diffusivity,
        coefficients=config.coefficients,
        normalization=config.normalization,
        set_size=config.train_count,
    )


def default_experiments(config: Config) -> dict[str, Experiment]:
    """Those that `use_experiments: all` stands for."""
    base, models = base_recipe(config), {str(k): v.models for k, v in config.experiments.items()}
    found = paper_experiments(base, config.spaces, config.order_2d, config.noise_level, models)
    for section in ("equations", "datasets"):
        for name, entry in sorted(getattr(config, section).items()):
            with naming(section, name):
                if name in found or name == "all":
                    raise InputError("that name is taken; choose another")
                if section == "datasets":
                    found[name] = _measured(entry)
                else:
                    recipe = replace(base, experiment=name, equation="custom", k=1.0)
                    found[name] = Experiment(config.spaces, entry.models, recipe)
    return found


def further_experiments(config: Config, taken: dict[str, Experiment]) -> dict[str, Experiment]:
    """One for each other built-in equation, unless the user has taken its name."""
    base = base_recipe(config)
    return {
        name: Experiment(config.spaces, ["linear"], replace(base, experiment=name, equation=name))
        for name in built_in_equations()
        if name not in taken
    }


def readings(config: Config, poisson: Experiment) -> dict[str, Experiment]:
    """`poisson` again under each other reading, as `poisson-<reading>`."""
    names = choose(config.conventions.readings, list(READINGS), "reading", "conventions")
    found = {name: under_reading(poisson, name, config.conventions.models) for name in names}
    return {f"poisson-{name}": experiment for name, experiment in found.items() if experiment}


def _measured(entry: Measured) -> Experiment:
    """Each file is one row and column of the heatmap, named after the file."""
    files = {re.sub(r"\W", "_", Path(file).stem): Path(file) for file in entry.files}
    if len(files) < len(entry.files):
        raise InputError("two files have the same name, apart from folder and ending; rename one")
    for path in files.values():
        if not path.is_file():
            raise InputError(f"{path}: no such file")
    keys = entry.model_dump(exclude={"files", "models"})
    return Experiment(ordered(files), entry.models, files=files, keys=keys)
