"""`spanbench.guard`: for each query, whether to trust the model's answer, and why not."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from spanbench.core.datasets import Dataset
from spanbench.core.errors import InputError
from spanbench.core.forms import Form, real_array
from spanbench.span.calibration import FALSE_ALARMS
from spanbench.span.coverage import as_samples
from spanbench.span.guard import InputGuard, as_inputs


@dataclass(frozen=True, eq=False)
class Guard:
    inputs: InputGuard
    form_f: Form = field(repr=False)

    def check(
        self,
        queries: Any,
        false_alarms: float | None = None,
        *,
        parameters: Mapping[str, Any] | None = None,
    ) -> pd.DataFrame:
        """A row for each query: `accepted`, the `reason` if it is not, and its `novelty`."""
        values = self._values(queries, parameters)
        novelty = self.inputs.novelty(values)
        accepted = np.isfinite(novelty) & (novelty <= self._threshold(false_alarms))
        reasons = self.inputs.reasons(values, ~accepted)
        return pd.DataFrame({"accepted": accepted, "reason": reasons, "novelty": novelty})

    def _threshold(self, false_alarms: float | None) -> float:
        calibration = self.inputs.calibration
        if false_alarms is None:
            false_alarms = calibration.usual_rate
            if false_alarms > FALSE_ALARMS:
                warnings.warn(
                    f"{calibration.too_few(FALSE_ALARMS)}, so that rate is used.", stacklevel=3
                )
        return calibration.threshold(false_alarms)

    def _values(self, queries: Any, parameters: Mapping[str, Any] | None) -> np.ndarray:
        """A row for each query: its fields, and then its parameters."""
        form, given = self.form_f, dict(parameters or {})
        if isinstance(queries, Dataset):
            if queries.form_f.channels != form.channels or not form.grid.matches(
                queries.form_f.grid
            ):
                raise InputError("the queries must have the grid and channels of the training data")
            f, given = queries.f, queries.parameters | given
        else:
            f = form.read(queries, "queries")
        columns = [f]
        for name in self.inputs.parameters:
            if name not in given:
                raise InputError(f"the queries need {name}: give parameters={{{name!r}: values}}")
            numbers = real_array(given[name], name).ravel()
            if len(numbers) not in (1, len(f)):
                raise InputError(f"{name} has {len(numbers)} values for {len(f)} queries")
            columns.append(np.broadcast_to(numbers, len(f)))
        return np.column_stack(columns).astype(float, copy=False)


def guard(train: Any) -> Guard:
    """A guard for a model that was trained on `train`: loaded data, or a row for each input."""
    data = train if isinstance(train, Dataset) else as_inputs(as_samples(train, "train"))
    inputs = InputGuard.fit(data)
    inputs.warn()
    return Guard(inputs, data.form_f)
