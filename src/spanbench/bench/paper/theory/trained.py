"""The linear model as AdamW trained it, beside Theorem 3.2."""

import numpy as np
import pandas as pd

from spanbench.bench.reports.results import Results
from spanbench.measures.green import distance


def linear_against_theory(results: Results) -> pd.DataFrame:
    """By space, from a zero start and relative to |A|; `from_limit` is relative to the limit."""
    probes, theory = results.green("linear"), results.arrays("theory/matrices")
    hat, constant = theory["hat"], theory["constant"]
    rows = {}
    for space, row in probes.rows.items():
        if (projection := theory.get(f"projector/{space}")) is not None:
            rows[space] = {
                "trained": distance(row["impulse"], hat),
                "predicted": distance(hat @ projection, hat),
                "predicted_constant": distance(constant @ projection, constant),
                "printed_eq47": np.linalg.norm(hat @ projection) / np.linalg.norm(hat),
                "from_limit": distance(row["impulse"], hat @ projection),
            }
    return pd.DataFrame.from_dict(rows, "index").rename_axis("space")
