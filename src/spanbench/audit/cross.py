"""Cross-evaluation of measured data: each file's map on each file's held-out samples."""

import numpy as np

from spanbench.audit.findings import Findings
from spanbench.core.datasets import same_grid


def cross_errors(audits: list[Findings]) -> np.ndarray:
    """Ratios of norms. Rows are trained on, columns tested on; NaN where the grids differ."""
    return np.array([[_error(train, test) for test in audits] for train in audits])


def _error(train: Findings, test: Findings) -> float:
    comparable = (
        train.fitted.matrix.shape == test.fitted.matrix.shape
        and same_grid(train.x_f, test.x_f)
        and same_grid(train.x_u, test.x_u)
    )
    return train.trial.fitted.error(test.trial.held_out) if comparable else np.nan
