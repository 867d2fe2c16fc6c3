"""Mend a poor train set with the forcings that `coverage` suggests."""

import numpy as np
import pandas as pd

from spanbench.data.datasets import Dataset
from spanbench.measures.green import distance
from spanbench.span.coverage import span_of

START_COUNT = 100


def cure_table(start: Dataset, tests: list[Dataset], exact: np.ndarray) -> pd.DataFrame:
    """Least squares on 100 samples and then, one at a time, suggested forcings or more samples.

    A suggested forcing is nodal values, so its "measurement" is the piecewise-linear solution A f.
    """
    count = max(1, min(START_COUNT, len(start.f) // 2))
    f, u = start.f[:count], start.u[:count]
    suggested = span_of(f).suggest(f.shape[1])
    additions = {
        "suggested": (suggested, suggested @ exact.T),
        "more of the same": (start.f[count:], start.u[count:]),
    }
    rows = []
    for strategy, (more_f, more_u) in additions.items():
        for added in range(len(suggested) + 1):
            inputs, targets = np.vstack([f, more_f[:added]]), np.vstack([u, more_u[:added]])
            matrix = np.linalg.lstsq(inputs, targets, rcond=1e-10)[0].T
            worst = max(np.sum((t.f @ matrix.T - t.u) ** 2) / np.sum(t.u**2) for t in tests)
            rows.append((start.space, strategy, added, worst, distance(matrix, exact)))
    return pd.DataFrame(rows, columns=["space", "strategy", "added", "worst_error", "green_error"])
