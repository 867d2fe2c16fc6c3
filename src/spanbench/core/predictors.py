"""Users' trained models as plain functions from rows to rows, and their ways of fitting one."""

import copy
import inspect
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

import numpy as np

from spanbench.core import plugins
from spanbench.core.datasets import Dataset
from spanbench.core.errors import InputError
from spanbench.core.layouts import LAYOUTS

# From flat rows to flat rows. Inputs that are not on the training grid come as `Dataset.fields`.
Predict = Callable[[np.ndarray], np.ndarray]


def as_predictor(model: Any) -> Predict:
    """From a function, an object with `predict`, or a torch module.

    Theirs may overwrite its argument, and may reuse one array for every answer.
    """
    torch = sys.modules.get("torch")
    if torch and isinstance(model, torch.nn.Module) and not hasattr(model, "predict"):
        return lambda f: _ask_module(torch, model, f)
    predict = getattr(model, "predict", model)
    if not callable(predict):
        raise InputError(
            "expected a function predict(f), an object with a predict method or a torch module, "
            f"but got {type(model).__name__}"
        )
    return lambda f: np.asarray(predict(f.reshape(len(f), -1).copy()), dtype=float).copy()


def _ask_module(torch: ModuleType, module: Any, f: np.ndarray) -> np.ndarray:
    """In eval mode, which is then undone, and in the type and on the device of its weights."""
    weight = next((p for p in module.parameters() if p.is_floating_point()), torch.zeros(()))
    modes = {part: part.training for part in module.modules()}
    fields, failures = torch.tensor(f if f.ndim > 2 else f[..., None]).to(weight), []
    try:
        for layout in LAYOUTS:
            try:
                output = module.eval()(layout.arrange(fields.clone())).detach()
            except Exception as error:
                failures.append(error)
                continue
            return output.reshape(len(f), -1).cpu().double().numpy().copy()
        raise failures[0]
    finally:
        for part, training in modes.items():
            part.training = training


def fit_users_model(fit: Any, data: Dataset, seed: int) -> Predict:
    """Train by `fit(f, u)`, or a fresh copy of an estimator. Answers have their shape checked."""
    if _is_estimator(fit):
        fitted = fit() if isinstance(fit, type) else copy.deepcopy(fit)
        if getattr(fitted, "random_state", 0) is None:
            fitted.random_state = seed
        fitted.fit(data.f.copy(), data.u.copy())
    elif callable(fit):
        fitted = plugins.call(fit, data.f.copy(), data.u.copy(), x=data.x.copy(), seed=seed)
    else:
        raise InputError(f"expected a function fit(f, u) or an estimator, got {type(fit).__name__}")
    if not callable(getattr(fitted, "predict", fitted)):
        raise InputError(
            "fit(f, u) must return a function predict(f), or an object with a predict method, "
            f"but returned {type(fitted).__name__}"
        )

    def predict(f: np.ndarray) -> np.ndarray:
        u, expected = as_predictor(fitted)(f), (len(f), data.u.shape[1])
        if f.ndim == 2 and u.shape != expected:
            raise InputError(f"predict must map shape {f.shape} to {expected}, but gave {u.shape}")
        return u

    return predict


def _is_estimator(thing: Any) -> bool:
    """It has `fit` and `predict`, and is not itself meant to be called with (f, u)."""
    if not (hasattr(thing, "fit") and hasattr(thing, "predict")):
        return False
    parameters = inspect.signature(thing).parameters.values() if callable(thing) else ()
    return sum(p.default is p.empty and p.kind <= p.POSITIONAL_OR_KEYWORD for p in parameters) < 2
