"""Cross-evaluation of measured data: each file's map on each file's held-out samples."""

from dataclasses import replace

import numpy as np

from spanbench.calling.predictors import Predictor
from spanbench.checks.audit.findings import Findings
from spanbench.checks.audit.trial import relative_error


def cross_errors(audits: list[Findings]) -> np.ndarray:
    """Ratios of norms. Rows are trained on, columns tested on; NaN for unlike grids."""
    return np.array([[_error(train, test) for test in audits] for train in audits])


def _error(train: Findings, test: Findings) -> float:
    """Between even grids over one domain, the inputs and the answers are interpolated."""
    like, held, fitted = train.trial.held_out, test.trial.held_out, train.trial.fitted
    if not (held.shares_grids(like) or held.can_resample(like)):
        return np.nan
    given = replace(held, f=held.f * test.units[0], u=held.u * test.units[1])

    def predict(f: np.ndarray) -> np.ndarray:
        return fitted(f / train.units[0]) * train.units[1]

    u = Predictor.of(predict, like).answer(given).u
    return relative_error(u / test.units[1], held.u)
