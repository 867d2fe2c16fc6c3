"""The pooled errors of a model on a test set, as the workflow's tables have them."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from spanbench.calling.predictors import Answer, Predictor
from spanbench.data.datasets import Dataset
from spanbench.measures.weights import Weights

TOLERANCE = 0.1  # an answer is bad if its relative L2 error is larger, unless a user says otherwise
_BLOCK_VALUES = 2**22


@dataclass(frozen=True, eq=False)
class Scored:
    """A test set and a model's answers to it. One with NaN or infinity gets an infinite error."""

    test: Dataset
    answer: Answer

    @cached_property
    def misses(self) -> np.ndarray:
        """(samples, channels): the mean squared errors."""
        return self._mean_squares(self.answer.u, less=self.test.u)

    @cached_property
    def sizes(self) -> np.ndarray:
        """(samples, channels): the mean squares of the solutions."""
        return self._mean_squares(self.test.u)

    def _mean_squares(self, rows: np.ndarray, less: np.ndarray | None = None) -> np.ndarray:
        """A measured set states its weights. In a generated one all nodes count alike."""
        if self.test.layout_u.grid.stated_weights is None:
            return mean_squares(rows, self.test.channels[1], less)
        return Weights.of(self.test).rms(rows, less) ** 2

    @property
    def mse(self) -> float:
        return float(self.misses.mean())

    @property
    def relative_mse(self) -> float:
        return float(ratio(self.misses.mean(), self.sizes.mean()))

    @property
    def error(self) -> float:
        """The relative L2 error of the whole set, in its worst channel."""
        channels = by_channel(self.misses.mean(axis=0), self.sizes.mean(axis=0))
        return max([self.relative_mse, *map(float, channels.values())]) ** 0.5

    @property
    def errors(self) -> np.ndarray:
        """Each sample's relative L2 error, in its worst channel."""
        return np.sqrt(np.max([self.by_sample, *by_channel(self.misses, self.sizes).values()], 0))

    @property
    def by_sample(self) -> np.ndarray:
        """Each sample's relative MSE, over all channels."""
        return ratio(self.misses.mean(axis=1), self.sizes.mean(axis=1))

    def row(self) -> dict[str, Any]:
        interpolated = self.answer.is_interpolated
        return {"mse": self.mse, "relative_mse": self.relative_mse, "interpolated": interpolated}


def score_on(predictor: Predictor, test: Dataset) -> Scored:
    return Scored(test, predictor.answer(test))


def score_table(predictor: Predictor | None, tests: Iterable[Dataset]) -> pd.DataFrame:
    """A row for each generated or measured set. A run that diverged has no predictor."""
    diverged = {"mse": np.nan, "relative_mse": np.nan, "interpolated": False}
    return pd.DataFrame(
        case_columns(test.meta) | (score_on(predictor, test).row() if predictor else diverged)
        for test in tests
    )


def case_columns(meta: dict[str, Any]) -> dict[str, Any]:
    """Which test set it is, and its solver's own error as a relative MSE."""
    return {
        "test": meta["space"],
        "amplitude": meta.get("amplitude", 1.0),
        "n_grid": meta.get("n_grid", meta.get("physics", {}).get("n_grid", 0)),
        "floor": meta.get("solver_error", 0) ** 2,
    }


def mean_squares(rows: np.ndarray, channels: int, less: np.ndarray | None = None) -> np.ndarray:
    """(samples, channels), of `rows - less`. It is infinite where a value is not finite."""
    found, size = np.empty((len(rows), channels)), max(1, _BLOCK_VALUES // rows.shape[1])
    with np.errstate(all="ignore"):
        for start in range(0, len(rows), size):
            block = slice(start, start + size)
            values = rows[block] if less is None else rows[block] - less[block]
            values = values.reshape(len(values), -1, channels)
            found[block] = np.einsum("ijk,ijk->ik", values, values, dtype=float) / values.shape[1]
    return np.nan_to_num(found, nan=np.inf, posinf=np.inf)


def by_channel(misses: np.ndarray, sizes: np.ndarray) -> dict[str, np.ndarray]:
    """A column for each channel, if there are several: a large one would hide a small one's error.

    The last axis is the channels'. One whose solution is zero is measured against them all.
    """
    sizes = np.where(sizes > 0, sizes, sizes.mean(axis=-1, keepdims=True))
    errors = np.moveaxis(ratio(misses, sizes), -1, 0)
    return {f"relative_mse_{n}": each[()] for n, each in enumerate(errors) if len(errors) > 1}


def ratio(miss: Any, size: Any) -> Any:
    """No miss of a solution that is zero is no error."""
    with np.errstate(all="ignore"):
        return np.where(miss == 0, 0.0, np.divide(miss, size))
