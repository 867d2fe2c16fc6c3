"""Cross-evaluation of measured data: each file's map on each file's held-out samples."""

from functools import partial

import numpy as np

from spanbench.calling.predictors import Predictor
from spanbench.checks.audit.linearity import LinearFit


def cross_errors(fits: list[LinearFit]) -> np.ndarray:
    """Rows are fitted to, and columns tested on. It is NaN where the grids cannot be compared."""
    return np.array([[_error(train, test) for test in fits] for train in fits])


def _error(train: LinearFit, test: LinearFit) -> float:
    """Between even grids over one domain, the inputs and the answers are interpolated."""
    template, held_out = train.trial.held_out, test.trial.held_out
    if train is test:
        return test.trial.error
    if not (held_out.shares_grids(template) or held_out.can_resample(template)):
        return np.nan
    predictor = Predictor.of(partial(train.units.predict, train.map), template)
    return test.units.error(held_out, predictor.answer(held_out).u)
