"""What every model offers. The model `name` is the `MODEL` of the module of that name."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from importlib import import_module
from typing import Any, ClassVar, Literal

import numpy as np
from pydantic import BaseModel, Field, model_validator

from spanbench.calling.predictors import Predict
from spanbench.data.datasets import Dataset
from spanbench.problems.settings import Count, Section

Weights = dict[str, np.ndarray]
Needs = Literal["arrays", "coordinates", "even grid", "time", "poisson"]


class ModelSettings(Section):
    """A model's entry under `models` in the config. Each model adds its own keys."""

    seeds: int = Field(1, ge=1, le=100)  # a count
    first_seed: int = Field(0, ge=0)
    steps: Count = 1


class RunSpec(BaseModel):
    """All that decides one run, apart from its train set. Files hold it as one flat mapping."""

    name: str
    module: str  # the file in this package
    stream: str  # with the name, the space and the seed, it keys the random numbers
    seed: int
    settings: ModelSettings
    # Set only for a model that `uses` them, so that changing one retrains no other.
    route: Literal["fast", "stock"] = "fast"
    device: Literal["cpu", "cuda"] = "cpu"
    k: float = 1.0
    standardized: bool = False  # see training/scaling.py
    learns_change: bool = False  # it is trained on u - f, and its answers are added to f
    # For the leaderboard: the rates to choose from (training/rates.py), and whether to note costs.
    rates: tuple[float, ...] = ()
    is_ranked: bool = False

    @model_validator(mode="before")
    @classmethod
    def _from_flat(cls, given: dict[str, Any]) -> dict[str, Any]:
        if "settings" in given:
            return given
        ours = {key: value for key, value in given.items() if key in cls.model_fields}
        if ours["module"] == "custom":  # how the first release stored both kinds of user's model
            ours["module"] = "own_fit" if "fit" in given else "own_module"
        theirs = {key: value for key, value in given.items() if key not in ours}
        return {**ours, "settings": model_class(ours["module"]).Settings(**theirs)}

    def flat(self) -> dict[str, Any]:
        ours = self.model_dump(exclude={"settings"}, exclude_unset=True)
        ours |= {"rates": list(self.rates)} if self.rates else {}  # as JSON gives it back
        return self.settings.model_dump(exclude={"seeds", "first_seed"}) | ours

    def schedule(self) -> dict[str, Any]:
        """What must agree for two runs to be comparable. How they were computed need not."""
        means = ("name", "module", "stream", "seed", "route", "device", "compile")
        return {key: value for key, value in self.flat().items() if key not in means}

    def changed(self, **settings: Any) -> "RunSpec":
        return self.model_copy(update={"settings": self.settings.model_copy(update=settings)})

    def key(self, space: str) -> str:
        """Names a run's random streams. Other readings of the paper share `stream` on purpose."""
        return f"{self.stream}/{self.name}/{space}/{self.seed}"


@dataclass(frozen=True)
class Fit:
    weights: Weights
    curve: np.ndarray  # rows of (step, loss)
    form: str = ""  # what took a network's steps: native, torch, stock, or "native+torch"


class Model(ABC):
    """A map from `n_in` values of f to `n_out` of u. It holds settings, and no weights.

    The class attributes are all that the workflow needs to know of a model.
    """

    Settings: ClassVar[type[ModelSettings]] = ModelSettings  # or a subclass, with its own keys
    title: ClassVar[str] = ""  # in figures; by default its name
    # The data that it can take: any; with coordinates; on one even grid; in time; or 1D Poisson's.
    needs: ClassVar[Needs] = "arrays"
    # An operator has a table and a Green's function; a stencil a table and k; a parameter just k.
    learns: ClassVar[Literal["operator", "stencil", "parameter"]] = "operator"
    sees_solutions: ClassVar[bool] = True  # if not, its best seed is chosen by its own loss
    any_grid: bool | None = False  # if not, it is interpolated to other grids; None to try them
    rule: ClassVar[str] = "fit"  # which rule of rules/train.smk trains it
    uses: ClassVar[tuple[str, ...]] = ()  # which of RunSpec's route, device and k matter to it
    libraries: ClassVar[tuple[str, ...]] = ()  # slow to import, so the worker loads them once
    step_ms: ClassVar[tuple[float, float]] = (0, 0)  # fast and stock route, on one core

    def __init__(self, spec: RunSpec, data: Dataset) -> None:
        self.spec, self.settings = spec, spec.settings
        self.x, self.n_in, self.n_out = data.x, data.f.shape[1], data.u.shape[1]
        self.grid_in, self.channels = data.layout_f.grid.shape, data.channels
        self.grid_out, self.periodic = data.layout_u.grid.shape, data.layout_f.grid.periodic
        # Whether the map is known to be the same at every position.
        self.is_homogeneous = data.meta.get("is_homogeneous", False)

    @abstractmethod
    def predictor(self, weights: Weights, key: str = "") -> Predict:
        """The trained model as a function from rows to rows. `key` is that of its run."""

    def as_scored(self, data: Dataset) -> Dataset:
        """With the model's inputs as f and its targets as u. A stencil has them the other way."""
        return data

    def pairs(self, data: Dataset) -> tuple[np.ndarray, np.ndarray]:
        scored = self.as_scored(data)
        return scored.f, scored.u


class SelfFitting(Model):
    """A model that brings its own fitting method, as opposed to a `Network`."""

    @abstractmethod
    def fit(self, data: Dataset, key: str) -> Fit:
        """Fit from scratch. `key` names the random stream."""


def model_class(module: str) -> type[Model]:
    return import_module(f"spanbench.bench.models.{module}").MODEL


def create(spec: RunSpec, data: Dataset) -> Any:
    """The model that `spec` describes, sized for `data`."""
    return model_class(spec.module)(spec, data)
