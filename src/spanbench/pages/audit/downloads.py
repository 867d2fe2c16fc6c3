"""The suggested inputs as tables, in the file's own units."""

import numpy as np
import pandas as pd

from spanbench.checks.audit.findings import Findings
from spanbench.data.layouts import SPACE


def as_rows(found: Findings) -> str:
    """A row for each input, with no header: a sample in the file's own axes, flattened."""
    form, lines = found.layout_f, []
    for row in found.suggestions.rows:
        lines.append(",".join(f"{value:.17g}" for value in form.arrange(row[None]).ravel()) + "\n")
    return "".join(lines)


def as_points(found: Findings) -> str:
    """A row for each input and point, with its coordinates or else its index."""
    form, rows = found.layout_f, found.suggestions.rows
    grid = form.grid
    points = np.arange(grid.size)[:, None] if grid.is_unknown else grid.coordinates
    table = pd.DataFrame(np.tile(points, (len(rows), 1)), columns=SPACE[: grid.dimension])
    table.insert(0, "sample", np.arange(1, len(rows) + 1).repeat(grid.size))
    names = ["f"] if form.channels == 1 else [f"f{channel}" for channel in range(form.channels)]
    table[names] = rows.reshape(-1, form.channels)
    return table.to_csv(index=False, lineterminator="\n")
