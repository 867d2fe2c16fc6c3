"""The paper's models and experiments, and other readings of what it leaves open."""

from dataclasses import dataclass, field, replace
from typing import Any

from spanbench.bench.experiments.experiment import Experiment
from spanbench.problems.recipe import Recipe

MODELS = ("fd", "fd4", "linear", "deep_linear", "mlp", "deeponet", "fno", "pi_deeponet", "pinn")
STENCILS = {"fd": 2, "fd4": 4}  # the order of each finite-difference model
POLYNOMIALS = tuple(f"poly{degree}" for degree in range(1, 9))
CURED = ("poly3", "sin3", "cos3")  # the poor train sets of the figure `cure`
ROOTS = "poisson-roots"
ROOTS_CAVEAT = (
    "On the left, coefficients are independent with zero mean, which is the only law that the "
    "paper states. On the right, a polynomial is a product of factors (x - r) with each r uniform "
    "on (0, 1), and other coefficients are uniform on (0, 1). That reading was found by looking "
    "for one that fits: it shows what would explain the paper, not what its authors did."
)


@dataclass(frozen=True)
class Reading:
    words: str  # they finish the sentence "The claim holds if .."
    data: dict[str, Any] = field(default_factory=dict)  # changes to the recipe
    models: tuple[str, ...] = ()  # or some models,
    settings: dict[str, Any] = field(default_factory=dict)  # and changes to their settings


READINGS = {
    "symmetric": Reading("coefficients are uniform on (-1, 1)", {"coefficients": "symmetric"}),
    "positive": Reading("coefficients are positive", {"coefficients": "positive"}),
    "roots": Reading("polynomials are drawn by their roots", {"coefficients": "roots"}),
    "normal": Reading("coefficients are normal", {"coefficients": "normal"}),
    "space_norm": Reading("u has unit norm in expectation", {"normalization": "space"}),
    "sample_norm": Reading("each u has unit norm", {"normalization": "sample"}),
    "set_norm": Reading("the whole train set has unit norm", {"normalization": "set"}),
    # Appendix B's, against Section 4.3's none.
    "weight_decay": Reading(
        "the linear model has weight decay", models=("linear",), settings={"weight_decay": 0.01}
    ),
    # Section 4.3's none, against Appendix B's, for the networks whose Green's functions it shows.
    "no_decay": Reading(
        "the networks have no weight decay",
        models=("mlp", "deeponet", "fno"),
        settings={"weight_decay": 0},
    ),
}


def paper_experiments(
    base: Recipe, spaces: list[str], order_2d: int, noise_level: float, models: dict[str, list[str]]
) -> dict[str, Experiment]:
    """`models` are those that the config names for `noise`, `biharmonic` and `poisson2d`."""
    orders = range(1, order_2d + 1)
    poisson = Experiment(spaces, ["all"], base)
    return {
        "poisson": poisson,
        "noise": Experiment(
            spaces,
            models["noise"],
            replace(base, experiment="noise", noise_level=noise_level),
            title="noisy training data",
            base="poisson",
            shares=("test",),
        ),
        "biharmonic": Experiment(
            spaces,
            models["biharmonic"],
            replace(base, experiment="biharmonic", equation="biharmonic"),
        ),
        "poisson2d": Experiment(
            [f"sin{p}x{q}" for p in orders for q in orders],
            models["poisson2d"],
            replace(base, experiment="poisson2d", equation="poisson2d"),
            title="2D Poisson",
        ),
        "float32": _same_data(poisson, ["linear"], {"precision": "float32"}),
    }


def under_reading(poisson: Experiment, name: str, models: list[str]) -> Experiment | None:
    """`poisson` again under another reading; None if that changes nothing for these models."""
    reading = READINGS[name]
    if reading.models:
        wanted = [model for model in reading.models if model in models or "all" in models]
        return _same_data(poisson, wanted, reading.settings) if wanted else None
    assert poisson.recipe is not None
    recipe = replace(poisson.recipe, **reading.data)
    if recipe == poisson.recipe:
        return None
    return replace(
        poisson,
        models=models,
        recipe=recipe,
        amplitudes=[],
        test_grids=[],
        title=f"reading: {name}",
    )


def _same_data(poisson: Experiment, models: list[str], changes: dict[str, Any]) -> Experiment:
    return replace(
        poisson, models=models, base="poisson", shares=("train", "test"), model_changes=changes
    )
