"""A guard in use: for each query, whether to trust the model's answer, and why not."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from spanbench.calling.predictors import Predictor, adapt
from spanbench.data.datasets import Dataset
from spanbench.errors import InputError
from spanbench.guards.calibration import FALSE_ALARMS, Calibration
from spanbench.guards.designs import DesignGuard, impossible, off_scale
from spanbench.guards.features import Features, answers_to
from spanbench.guards.forecast import Forecast
from spanbench.guards.guard_file import read_guard, write_guard
from spanbench.guards.novelty import InputGuard
from spanbench.guards.queries import read_inputs
from spanbench.inputs.parameters import Parameter
from spanbench.measures.criteria import Limits, limits_by_name
from spanbench.measures.errors import TOLERANCE
from spanbench.solves.solutions import gap
from spanbench.words import percent

SAME_MODEL = 2e-3  # answers may differ by this much, as they do between devices
_STORED = ("inputs", "probes", "forecast", "tolerances", "limited", "noise")


@dataclass(frozen=True, eq=False, repr=False)
class Guard:
    inputs: InputGuard | DesignGuard
    probes: Dataset  # a few inputs with the model's answers, by which it is known again
    forecast: Forecast | None = None
    tolerances: dict[str, float] = field(default_factory=dict)  # by channel and quantity
    limited: list[Parameter] = field(default_factory=list)  # parameters and constant channels
    noise: float = 0.0  # how far apart two answers to one input are, for a model that samples
    predictor: Predictor | None = None

    def __repr__(self) -> str:
        if isinstance(self.inputs, DesignGuard):
            about = f"from {self.inputs.train.count:,} designs"
        else:
            about = f"from {self.inputs.calibration.count:,} {self.inputs.calibration.counted}"
        if self.forecast:
            about += f", with a forecast from {len(self.forecast.regression.points)} solutions"
        inferred = [line for each in self.limited for line in each.notes]
        return "\n  ".join([f"Guard({about})", *self.notes, *inferred])

    @property
    def notes(self) -> list[str]:
        """What was inferred, and why its rate or its forecast may not hold."""
        return self.inputs.notes + (self.forecast.notes if self.forecast else [])

    @property
    def calibration(self) -> Calibration:
        """What the rate of false alarms rests on. A guard of designs states no such rate."""
        assert isinstance(self.inputs, InputGuard)
        return self.inputs.calibration

    def check(
        self,
        queries: Any = None,
        false_alarms: float | None = None,
        tolerance: Limits | None = None,
        *,
        parameters: Mapping[str, Any] | None = None,
    ) -> pd.DataFrame:
        """Says of each query whether to trust the model's answer to it.

        Args:
            queries: Loaded data, or an array or tensor in the training data's axes. For a design
                table, a (samples, parameters) array, or a DataFrame or dict with those names.
            false_alarms: For a guard without a model, the share of inputs like the training ones
                that is refused on average. By default 1%, or the least that their number allows.
            tolerance: For a guard with a model, in place of the one that it was made with.
            parameters: By name, a value for each query, where the data has a field and parameters.

        Returns:
            A row for each query: whether it is `accepted`, the `reason` if not, and its `novelty`.
            With a model, `error` is the likely relative L2 error and `error_high` a high estimate
            of it, which is infinite where the guard does not know. A quantity has `error_NAME`
            and `error_high_NAME`.
        """
        data = read_inputs(queries, self.probes, parameters)
        novelty = self.inputs.novelty(data)
        if isinstance(self.inputs, DesignGuard):
            reasons = self.inputs.refusals(data)
            is_strange = np.zeros(data.count, bool)
        else:
            numbers = self.inputs.with_numbers(data)
            past, off = impossible(self.limited, numbers), off_scale(self.limited, numbers)
            reasons = [first or second for first, second in zip(past, off, strict=True)]
            limit = self.inputs.usual_threshold if self.forecast else self._threshold(false_alarms)
            is_strange = ~np.isfinite(novelty) | (novelty > limit)
        is_asked = np.isfinite(novelty) & np.array([not reason for reason in reasons], bool)

        columns: dict[str, np.ndarray] = {}
        accepted, doubts = is_asked & ~is_strange, [""] * data.count
        if self.forecast:
            columns, excess, doubts = self._forecasts(data, is_asked, tolerance)
            accepted = is_asked & (excess <= 1)
        if isinstance(self.inputs, InputGuard):
            traits = self.inputs.reasons(data, novelty, is_strange & ~accepted)
            reasons = [reason or trait for reason, trait in zip(reasons, traits, strict=True)]
        for row in np.flatnonzero(is_asked & ~accepted):
            reasons[row] = "; ".join(filter(None, [reasons[row], doubts[row]]))
        return pd.DataFrame(
            {"accepted": accepted, "reason": reasons, "novelty": novelty} | columns, copy=False
        )

    def is_possible(self, data: Dataset) -> np.ndarray:
        """Flags the inputs whose parameters are within their limits, and of known categories."""
        if isinstance(self.inputs, DesignGuard):
            reasons = impossible(list(self.inputs.designs.parameters.values()), data)
        else:
            reasons = impossible(self.limited, self.inputs.with_numbers(data))
        return np.array([not reason for reason in reasons], bool)

    def expected_excess(self, data: Dataset) -> np.ndarray:
        """For each input, its likely miss over the most that is allowed. It needs a forecast."""
        predicted = self._predicted(data, np.ones(data.count, bool))
        excesses = self._excesses({key: likely for key, (likely, _) in predicted.items()}, None)
        return np.nan_to_num(np.max(list(excesses.values()), axis=0), nan=1 / TOLERANCE)

    def save(self, path: str | PathLike[str]) -> None:
        """Writes one .npz file, without the model. `spanbench.guard(path, model=...)` reads it."""
        write_guard(Path(path), {name: getattr(self, name) for name in _STORED})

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
        answers = answers_to(predictor, saved.probes)
        change = (
            gap(saved.probes, answers, saved.probes.u) if np.isfinite(answers).all() else np.inf
        )
        if change > max(SAME_MODEL, 2.5 * saved.noise):
            raise InputError(
                f"the guard in {path} was made for another model: this one's answers differ by "
                f"{percent(change)}. Make a new guard after any training, or a change of precision"
            )
        return replace(saved, predictor=predictor)

    def _forecasts(
        self, data: Dataset, is_asked: np.ndarray, tolerance: Limits | None
    ) -> tuple[dict[str, np.ndarray], np.ndarray, list[str]]:
        """The columns of errors, each query's high estimate over its limit, and that in words."""
        predicted = self._predicted(data, is_asked)
        columns: dict[str, np.ndarray] = {}
        for key, (likely, high) in predicted.items():
            if key.startswith("error"):
                columns |= {key: likely, key.replace("error", "error_high", 1): high}
        excesses = self._excesses({key: high for key, (_, high) in predicted.items()}, tolerance)
        keys, stacked = list(excesses), np.array(list(excesses.values()))
        words = [""] * data.count
        for row in np.flatnonzero(is_asked & ~(stacked.max(axis=0) <= 1)):
            key = keys[stacked[:, row].argmax()]
            words[row] = _in_words(
                key.removeprefix("error").lstrip("_"), *(v[row] for v in predicted[key])
            )
        return columns, stacked.max(axis=0), words

    def _predicted(
        self, data: Dataset, is_asked: np.ndarray
    ) -> dict[str, tuple[np.ndarray, np.ndarray]]:
        """A model may raise on NaN or on an impossible design, so it is asked about no such."""
        assert self.predictor and self.forecast
        answers = np.full((data.count, self.probes.layout_u.size), np.nan)
        if is_asked.any():
            asked = data if is_asked.all() else data.subset(is_asked)
            answers[is_asked] = answers_to(self.predictor, asked)
        return self.forecast.predict(self._features.of(data, answers))

    @cached_property
    def _features(self) -> Features:
        assert self.forecast
        return Features(self.inputs, self.forecast.answers)

    def _excesses(
        self, errors: dict[str, np.ndarray], tolerance: Limits | None
    ) -> dict[str, np.ndarray]:
        """For each column that decides, its error over the most that is allowed."""
        channels = list(self.probes.layout_u.named_channels())
        limits = self.tolerances or dict.fromkeys(channels, TOLERANCE)
        if tolerance is not None:
            limits = limits | limits_by_name("tolerance", tolerance, list(limits))
        found: dict[str, np.ndarray] = {}
        for name, limit in limits.items():
            key = f"error_{name}" if f"error_{name}" in errors else "error"
            excess = np.minimum(errors[key] / limit, errors.get(f"absolute_{name}", np.inf))
            found[key] = np.maximum(excess, found.get(key, 0))
        return found

    def _threshold(self, false_alarms: float | None) -> float:
        if false_alarms is None:
            false_alarms = self.calibration.usual_rate
            if false_alarms > FALSE_ALARMS:
                too_few = self.calibration.too_few(FALSE_ALARMS)
                warnings.warn(f"{too_few}, so that rate is used.", stacklevel=3)
        return self.calibration.threshold(false_alarms)


def _in_words(name: str, likely: float, high: float) -> str:
    if np.isnan(likely):
        return "the model's answer is not finite"
    if np.isinf(high):
        return "the guard does not know the error so far from what was solved"
    return f"{name + ' is ' if name else ''}likely {percent(likely)} off, and up to {percent(high)}"
