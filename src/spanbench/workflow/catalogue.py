"""The list of models. A new one is a file in `models`, a line here, and one in config.yaml."""

from dataclasses import dataclass
from typing import Any, Literal

from spanbench.workflow import schema


@dataclass(frozen=True)
class Kind:
    settings: type[schema.Runs]
    # fit: a `SelfFitting`. light: a `Network` too small to gain from a GPU. own_fit: `fit(f, u)`.
    job: Literal["fit", "light", "network", "pinn", "own_fit"]
    # What the data must be: anything; with u's coordinates; on one even 1D grid; or 1D Poisson.
    needs: Literal["arrays", "coordinates", "even grid", "poisson"] = "arrays"
    # Per step, on the fast and the stock route, with both cores of a 2 GHz Xeon busy.
    step_ms: tuple[float, float] = (0, 0)


MODELS = {
    "fd": Kind(schema.Runs, "fit", "poisson"),
    "fd4": Kind(schema.Runs, "fit", "poisson"),
    "linear": Kind(schema.LinearSettings, "fit", step_ms=(0.1, 4)),
    "deep_linear": Kind(schema.DeepLinearSettings, "light", step_ms=(1, 15)),
    "mlp": Kind(schema.NetworkSettings, "network", step_ms=(4, 6)),
    "deeponet": Kind(schema.NetworkSettings, "network", "coordinates", (4, 10)),
    "fno": Kind(schema.FNOSettings, "network", "even grid", (55, 190)),
    "pi_deeponet": Kind(schema.NetworkSettings, "network", "poisson", (6, 60)),
    "pinn": Kind(schema.PINNSettings, "pinn", "poisson", (20, 20)),
}
_BUILD = Kind(schema.BuildSettings, "network", step_ms=(50, 50))
_FIT = Kind(schema.FitSettings, "own_fit")


def kind_of(name: str, entry: dict[str, Any]) -> Kind | None:
    if name in MODELS:
        return MODELS[name]
    return _BUILD if "build" in entry else _FIT if "fit" in entry else None
