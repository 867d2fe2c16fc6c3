"""A trained model, whoever's it is, as one thing that answers any test set."""

import copy
import inspect
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from spanbench.calling import plugins
from spanbench.calling.callees import callee_of, is_out_of_memory
from spanbench.calling.conventions import WrongShape, answer_in_batches, find_convention
from spanbench.data.datasets import Dataset
from spanbench.errors import InputError, describe

# A built-in model, from flat rows to flat rows. Inputs on another grid come as `Layout.fields`.
Predict = Callable[[np.ndarray], np.ndarray]
# How NumPy, torch, JAX and scikit-learn say that an array has the wrong size.
_SIZE_ERRORS = (ValueError, RuntimeError, IndexError, TypeError, AssertionError)


class UnsupportedGrid(InputError):
    """The model cannot take inputs on this grid. The message says how that showed."""


@dataclass(frozen=True, eq=False)
class Answer:
    u: np.ndarray
    is_interpolated: bool = False
    why: str = ""  # it had to be


@dataclass(frozen=True, eq=False)
class Predictor:
    predict: Callable[[Dataset], np.ndarray]  # rows of u for a set's inputs
    like: Dataset  # any set on the grids that it was trained on
    any_grid: bool | None = None  # whether it takes other grids; None to find out by trying

    @classmethod
    def of(cls, predict: Predict, like: Dataset, any_grid: bool | None = False) -> "Predictor":
        def on_its_grid(data: Dataset) -> np.ndarray:
            return predict(data.f if data.shares_grids(like) else data.layout_f.fields(data.f))

        return cls(on_its_grid, like, any_grid)

    def __call__(self, f: np.ndarray, **parameters: np.ndarray) -> np.ndarray:
        """From rows to rows, on the training grids."""
        return self.predict(self.like.with_inputs(f, **parameters))

    def answer(self, test: Dataset) -> Answer:
        """If it cannot take the grid, inputs are interpolated to its own, and answers back."""
        if self.any_grid or test.shares_grids(self.like):
            return Answer(self.predict(test))
        try:
            return Answer(self._try_grid(test))
        except UnsupportedGrid as refusal:
            if not test.can_resample(self.like):
                raise UnsupportedGrid(
                    f"the model cannot take this grid ({refusal}), and it cannot be interpolated: "
                    "that takes two even grids over one domain, with the same channels"
                ) from refusal
            f = test.layout_f.grid.resample(test.f, self.like.layout_f.grid)
            u = self.like.layout_u.grid.resample(self(f, **test.parameters), test.layout_u.grid)
            return Answer(u, True, str(refusal))

    def _try_grid(self, test: Dataset) -> np.ndarray:
        if self.any_grid is False:
            raise UnsupportedGrid("it is made for one grid")
        try:
            return self.predict(test)
        except _SIZE_ERRORS as error:
            if is_out_of_memory(error):
                raise
            raise UnsupportedGrid(describe(error)[:200]) from error


def adapt(model: Any, like: Dataset) -> Predictor:
    """A user's function, estimator or module. It is tried on `like`, which has its grids."""
    if isinstance(model, Predictor):
        return model
    callee = callee_of(model)
    try:
        convention = find_convention(lambda: callee, like)
    except InputError as refusal:
        if like.is_solved or not isinstance(refusal.__cause__, WrongShape):
            raise
        like = _with_its_channels(like, refusal.__cause__.shape)
        convention = find_convention(lambda: callee, like)
    return Predictor(
        lambda data: answer_in_batches(convention, callee, data), like, callee.any_grid
    )


def adapt_on_line(model: Any, x: np.ndarray) -> Predictor:
    """The same with no data at hand, for a model that takes values at `x` and gives any number."""
    waves = np.cos(np.outer(np.arange(9), np.arange(len(x))))
    like = Dataset.of(waves, waves, x, x)
    try:
        return adapt(model, like)
    except InputError as refusal:
        shape = getattr(refusal.__cause__, "shape", ())
        if len(shape) < 2:
            raise
        return adapt(model, Dataset.of(waves, np.zeros((9, int(np.prod(shape[1:])))), x))


def _with_its_channels(like: Dataset, shape: tuple[int, ...]) -> Dataset:
    """Inputs that come with no solutions do not say how many channels an answer has."""
    axes = [axis for axis in like.layout_f.axes if axis != "time"]
    count = shape[min(axes.index("sample"), len(shape) - 1)] if shape else 1
    channels = max(1, int(np.prod(shape)) // (count * like.layout_f.grid.size))
    return replace(like, layout_u=replace(like.layout_f, channels=channels).with_channel_axis())


def fit_users_model(fit: Any, data: Dataset, seed: int) -> Predictor:
    """Train by `fit(f, u)`, or a fresh copy of an estimator."""
    if _is_estimator(fit):
        fitted = fit() if isinstance(fit, type) else copy.deepcopy(fit)
        if getattr(fitted, "random_state", 0) is None:
            fitted.random_state = seed
        fitted.fit(data.f.copy(), data.u.copy())
    elif callable(fit):
        fitted = plugins.call(fit, data.f.copy(), data.u.copy(), x=data.x.copy(), seed=seed)
    else:
        raise InputError(f"expected a function fit(f, u) or an estimator, got {type(fit).__name__}")
    if not callable(getattr(fitted, "predict", getattr(fitted, "module", fitted))):
        raise InputError(
            "fit(f, u) must return a function predict(f), or an object with a predict method, "
            f"but returned {type(fitted).__name__}"
        )
    return adapt(fitted, data)


def _is_estimator(thing: Any) -> bool:
    """It has `fit` and `predict`, and is not itself meant to be called with (f, u)."""
    if not (hasattr(thing, "fit") and hasattr(thing, "predict")):
        return False
    parameters = inspect.signature(thing).parameters.values() if callable(thing) else ()
    return sum(p.default is p.empty and p.kind <= p.POSITIONAL_OR_KEYWORD for p in parameters) < 2
