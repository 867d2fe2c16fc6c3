"""The experiments that a config asks for: each is some spaces, a way to their data, and models."""

import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from spanbench.errors import InputError
from spanbench.problems.recipe import Recipe
from spanbench.problems.spaces import ordered
from spanbench.workflow.catalogue import kind_of
from spanbench.workflow.config import check_size, naming
from spanbench.workflow.schema import Config, Measured, unknown

# Other readings of the paper: changes to the data's recipe, or to the linear model.
READINGS: dict[str, dict[str, Any]] = {
    "symmetric": {"coefficients": "symmetric"},
    "positive": {"coefficients": "positive"},
    "normal": {"coefficients": "normal"},
    "space_norm": {"normalization": "space"},
    "sample_norm": {"normalization": "sample"},
    "set_norm": {"normalization": "set"},
    "weight_decay": {},
}
_EVERYTHING = {"arrays", "coordinates", "even grid", "poisson"}


@dataclass(frozen=True)
class Experiment:
    spaces: list[str]
    models: list[str]
    recipe: Recipe | None = None  # None for measured data
    train_from: str | None = None  # another experiment, whose sets this one uses
    test_from: str | None = None
    model_changes: dict[str, Any] = field(default_factory=dict)


def plan_experiments(config: Config) -> dict[str, Experiment]:
    """All that are defined, used or not, apart from the readings."""
    spaces, orders = config.spaces, range(1, config.order_2d + 1)
    base = Recipe(
        n_grid=config.n_grid,
        k=config.diffusivity,
        coefficients=config.coefficients,
        normalization=config.normalization,
        set_size=config.train_count,
    )

    def models(name: str, offers: set[str]) -> list[str]:
        chosen = config.experiments[name].models  # type: ignore[index]
        return _models(config, chosen, offers, "experiments", name, "models")

    planned = {
        "poisson": Experiment(spaces, models_in_use(config), base),
        "noise": Experiment(
            spaces,
            models("noise", _EVERYTHING),
            replace(base, experiment="noise", noise_level=config.noise_level),
            test_from="poisson",
        ),
        "biharmonic": Experiment(
            spaces,
            models("biharmonic", _EVERYTHING - {"poisson"}),
            replace(base, experiment="biharmonic", equation="biharmonic"),
        ),
        "poisson2d": Experiment(
            [f"sin{p}x{q}" for p in orders for q in orders],
            models("poisson2d", {"arrays", "coordinates"}),
            replace(base, experiment="poisson2d", equation="poisson2d"),
        ),
        "float32": Experiment(
            spaces,
            _models(config, ["linear"], _EVERYTHING),
            base,
            "poisson",
            "poisson",
            {"precision": "float32"},
        ),
    }
    for section in ("equations", "datasets"):
        for name, entry in sorted(getattr(config, section).items()):
            if name in planned or name == "all":
                raise InputError(f"config: {section}.{name}: that name is taken; choose another")
            if section == "equations":
                own = replace(base, experiment=name, equation="custom", k=1.0)
                names, offers = spaces, _EVERYTHING - {"poisson"}
            else:
                with naming(section, name):
                    own, names, offers = None, list(measured_files(entry)), _offers(entry)
            chosen = _models(config, entry.models, offers, section, name, "models")
            planned[name] = Experiment(names, chosen, own)
    return planned


def plan_readings(config: Config, poisson: Experiment) -> dict[str, Experiment]:
    """`poisson` again under each other reading, as `poisson-<reading>`."""
    assert poisson.recipe is not None
    models = _models(config, config.conventions.models, _EVERYTHING, "conventions", "models")
    planned = {}
    for name in choose(config.conventions.readings, list(READINGS), "reading", "conventions"):
        recipe = replace(poisson.recipe, **READINGS[name])
        if (
            name == "weight_decay" and "linear" in models
        ):  # Appendix B's, against Section 4.3's none
            planned[f"poisson-{name}"] = Experiment(
                poisson.spaces, ["linear"], recipe, "poisson", "poisson", {"weight_decay": 0.01}
            )
        elif recipe != poisson.recipe and models:
            planned[f"poisson-{name}"] = Experiment(poisson.spaces, models, recipe)
    return planned


def experiments_in_use(config: Config, planned: dict[str, Experiment]) -> list[str]:
    names = choose(config.use_experiments, list(planned), "experiment", "use_experiments")
    used = [name for name in names if planned[name].models]
    if not used:
        raise InputError("config: use_models: none of these is a model of `use_experiments`")
    if "poisson2d" in used:
        with naming("use_experiments", "poisson2d"):
            if config.n_grid > 64:
                raise InputError("n_grid may be 64 at most in 2D; leave this experiment out")
            check_size(max(config.train_count, config.test_count), (config.n_grid + 1) ** 2)
    return used


def models_in_use(config: Config) -> list[str]:
    return choose(config.use_models, list(config.models), "model", "use_models")


def choose(chosen: list[str], allowed: list[str], what: str, *key: str) -> list[str]:
    """`chosen` in the order of `allowed`; "all" stands for them all."""
    with naming(*key):
        for name in chosen:
            if name not in (*allowed, "all"):
                raise InputError(unknown(what, name, [*allowed, "all"]))
    return [name for name in allowed if name in chosen or "all" in chosen]


def measured_files(entry: Measured) -> dict[str, Path]:
    """Each file is one row and column of the heatmap, named after the file."""
    files = {re.sub(r"\W", "_", Path(file).stem): Path(file) for file in entry.files}
    if len(files) < len(entry.files):
        raise InputError("two files have the same name, apart from folder and ending; rename one")
    return {name: files[name] for name in ordered(files)}


def _offers(entry: Measured) -> set[str]:
    from spanbench.problems.splits import common_shape

    return common_shape(measured_files(entry).values(), entry.reader_options())


def _models(config: Config, chosen: list[str], offers: set[str], *key: str) -> list[str]:
    """Those of `chosen` that are in use. "all" means all that can take the data."""
    kinds = {name: kind_of(name, entry) for name, entry in config.models.items()}
    able = [
        name for name, kind in kinds.items() if kind and kind.needs in offers and name != "pinn"
    ]
    for name in set(chosen) & set(kinds) - set(able):
        with naming(*key):
            raise InputError(f"{name} cannot take this data; allowed: {', '.join(able)}, all")
    return [name for name in choose(chosen, able, "model", *key) if name in models_in_use(config)]
