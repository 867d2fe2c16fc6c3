"""What every model offers. The model `name` is the `MODEL` of the module of that name."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from typing import Any

import numpy as np

from spanbench.problems.datasets import Dataset

Weights = dict[str, np.ndarray]
Predict = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Fit:
    weights: Weights
    curve: np.ndarray  # rows of (step, loss)


class Model(ABC):
    """A map from `n_in` values of f to u on the grid `x`. It holds settings, and no weights."""

    def __init__(self, settings: dict[str, Any], x: np.ndarray, n_in: int) -> None:
        self.settings, self.x, self.n_in, self.n_out = settings, x, n_in, len(x)

    @abstractmethod
    def predictor(self, weights: Weights) -> Predict:
        """The trained model as a function from inputs to targets; samples are rows."""

    def pairs(self, data: Dataset) -> tuple[np.ndarray, np.ndarray]:
        """The inputs and targets on which the model is scored."""
        return data.f, data.u


class SelfFitting(Model):
    """A model that brings its own fitting method, as opposed to a `Network`."""

    @abstractmethod
    def fit(self, data: Dataset, key: str) -> Fit:
        """Fit from scratch. `key` names the random stream."""


def create(settings: dict[str, Any], data: Dataset) -> Any:
    """The model that `settings` describe, sized for `data`."""
    kind = import_module(f"spanbench.models.{settings['module']}").MODEL
    return kind(settings, data.x, data.f.shape[1])
