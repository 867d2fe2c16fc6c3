"""A guard in use: for each query, whether to trust the model's answer, and why not."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from spanbench.calling.predictors import Predictor, adapt
from spanbench.data.datasets import Dataset
from spanbench.data.layouts import real_array
from spanbench.errors import InputError
from spanbench.guards.calibration import FALSE_ALARMS
from spanbench.guards.features import INPUT_FLOORS, Features
from spanbench.guards.forecast import Forecast
from spanbench.guards.guard_file import read_guard, write_guard
from spanbench.guards.novelty import InputGuard
from spanbench.guards.quantities import values_of
from spanbench.measures.errors import TOLERANCE, score_on

SAME_MODEL = 2e-3  # answers may differ by this much, as they do between devices


@dataclass(frozen=True, eq=False, repr=False)
class Guard:
    inputs: InputGuard
    probes: Dataset  # a few inputs with the model's answers, by which it is known again
    forecast: Forecast | None = None
    predictor: Predictor | None = None

    def __repr__(self) -> str:
        calibration = self.inputs.calibration
        about = f"from {calibration.count:,} {calibration.counted}"
        if self.forecast:
            about += f", with a forecast from {len(self.forecast.regression.points)} solutions"
        return "\n  ".join([f"Guard({about})", *self.notes])

    @property
    def notes(self) -> list[str]:
        """What was inferred, and why its rate or its forecast may not hold."""
        return self.inputs.notes + (self.forecast.notes if self.forecast else [])

    def check(
        self,
        queries: Any,
        false_alarms: float | None = None,
        tolerance: float = TOLERANCE,
        *,
        parameters: Mapping[str, Any] | None = None,
    ) -> pd.DataFrame:
        """A row for each query: whether it is `accepted`, the `reason` if not, and its `novelty`.

        `queries` are loaded data, or an array or tensor in the training data's axes with any
        `parameters` by name. Without a model, `false_alarms` is the share of inputs like the
        training ones that is refused on average: by default 1%, or the least that they allow.

        With a model, `error` is the likely relative L2 error, and a query is accepted if
        `error_high` is within `tolerance`. That is infinite where the guard does not know.
        """
        data = read_inputs(queries, self.probes, parameters)
        values = values_of(data, self.inputs.parameters)
        novelties = self.inputs.novelties(values, INPUT_FLOORS)
        novelty = novelties[:, 0]
        if self.forecast is None:
            accepted = np.isfinite(novelty) & (novelty <= self._threshold(false_alarms))
            reasons = self.inputs.reasons(values, novelty, ~accepted)
            return pd.DataFrame({"accepted": accepted, "reason": reasons, "novelty": novelty})

        if not 0 < tolerance < np.inf:
            raise InputError(f"tolerance must be a positive relative error, not {tolerance!r}")
        is_asked = np.isfinite(novelty)
        answers = self._answers(data, is_asked)
        features = Features(self.inputs, self.forecast.answers)
        error, high = self.forecast.predict(features.of_values(values, novelties, answers))
        accepted = high <= tolerance
        is_strange = novelty > self.inputs.usual_threshold
        reasons = self.inputs.reasons(values, novelty, ~accepted & (is_strange | ~is_asked))
        for row in np.flatnonzero(~accepted & is_asked):
            reasons[row] = _with_forecast(reasons[row], error[row], high[row])
        columns = {"accepted": accepted, "reason": reasons, "novelty": novelty}
        return pd.DataFrame(columns | {"error": error, "error_high": high}, copy=False)

    def save(self, path: str | PathLike[str]) -> None:
        """Write one .npz file, without the model. `spanbench.guard(path, model=...)` reads it."""
        parts = {"inputs": self.inputs, "probes": self.probes, "forecast": self.forecast}
        try:
            write_guard(Path(path), parts)
        except OSError as error:
            raise InputError(f"cannot write {path}: {error.strerror}") from error

    @classmethod
    def load(cls, path: Path, model: Any) -> "Guard":
        saved = cls(**read_guard(path))
        if saved.forecast is None:
            if model is not None:
                raise InputError(f"the guard in {path} was made without a model: leave model out")
            return saved
        if model is None:
            raise InputError(f"the guard in {path} forecasts a model's error: give model=")
        predictor = adapt(model, saved.probes)
        change = score_on(predictor, saved.probes).errors.max()
        if change > SAME_MODEL:
            raise InputError(
                f"the guard in {path} was made for another model: this one's answers differ by "
                f"{change:.1%}. Make a new guard after any training, or a change of precision"
            )
        return replace(saved, predictor=predictor)

    def _answers(self, data: Dataset, is_asked: np.ndarray) -> np.ndarray:
        """A model may raise on NaN, or spread it over its batch, so it never gets any."""
        assert self.predictor is not None
        answers = np.full((len(data.f), self.probes.layout_u.size), np.nan)
        if is_asked.any():
            answers[is_asked] = self.predictor.predict(
                data if is_asked.all() else data.subset(is_asked)
            )
        return answers

    def _threshold(self, false_alarms: float | None) -> float:
        calibration = self.inputs.calibration
        if false_alarms is None:
            false_alarms = calibration.usual_rate
            if false_alarms > FALSE_ALARMS:
                warnings.warn(
                    f"{calibration.too_few(FALSE_ALARMS)}, so that rate is used.", stacklevel=3
                )
        return calibration.threshold(false_alarms)


def read_inputs(
    given: Any, like: Dataset, parameters: Mapping[str, Any] | None = None, name: str = "queries"
) -> Dataset:
    """Loaded data, or a batch or one sample in the axes of `like`. They may hold NaN."""
    form, numbers = like.layout_f, dict(parameters or {})
    if unknown := numbers.keys() - like.parameters.keys():
        raise InputError(f"the training data has no parameter {min(unknown)!r}")
    if isinstance(given, Dataset):
        if given.layout_f.channels != form.channels or not form.grid.matches(given.layout_f.grid):
            raise InputError(f"the {name} must have the grid and channels of the training data")
        f, numbers = given.f, given.parameters | numbers
    else:
        array = real_array(given, name)
        f = form.read(array, name) if array.size else np.empty((0, form.size))
    found = {}
    for key in like.parameters:
        if key not in numbers:
            raise InputError(f"the {name} need {key}: give parameters={{{key!r}: values}}")
        values = real_array(numbers[key], key).astype(float).ravel()
        if len(values) not in (1, len(f)):
            raise InputError(f"{key} has {len(values)} values for {len(f)} {name}")
        found[key] = np.resize(values, len(f))
    return replace(like.with_inputs(f.astype(float, copy=False)), parameters=found)


def _with_forecast(reason: str, error: float, high: float) -> str:
    """`reason` is what sets the input apart, if anything does."""
    if np.isnan(error):
        verdict = "the model's answer is not finite"
    elif np.isinf(high):
        verdict = "the guard does not know the error so far from what was solved"
    else:
        verdict = f"likely {_percent(error)} off, and up to {_percent(high)}"
    return f"{reason}; {verdict}" if reason else verdict


def _percent(error: float) -> str:
    return f"{error:,.0%}" if error >= 0.1 else f"{100 * error:.2g}%"
