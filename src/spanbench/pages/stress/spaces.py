"""What a stress test says of the built-in spaces."""

import numpy as np
import pandas as pd

from spanbench.measures.verdicts import HOLDS, MIXED
from spanbench.solves.sets import SPACE
from spanbench.words import listed, percent


def findings(table: pd.DataFrame, samples: pd.DataFrame) -> list[str]:
    """For one model. It starts from the amplitude and the grid that are nearest to training's."""
    table = table[(table.kind == SPACE) & table.error.notna()]
    if table.empty:
        return []
    table = table.assign(works=table.verdict.isin([HOLDS, MIXED]))
    amplitude = table.amplitude.iloc[np.abs(np.log(table.amplitude)).argmin()]
    grid = table.n_grid.iloc[(table.n_grid - table.train_grid).abs().argmin()]
    usual = table[(table.amplitude == amplitude) & (table.n_grid == grid)]
    works, worst = usual.test[usual.works], usual.loc[usual.error.idxmax()]
    named = f": {listed(works, 6)}" if 0 < len(works) < len(usual) else ""
    said = [
        f"At amplitude {amplitude:g} on {grid:g} intervals, its mean error is within the "
        f"tolerance on {len(works)} of {len(usual)} spaces{named}.",
        f"It is worst on {worst.test}, where it is {percent(worst.error)} off.",
    ]
    elsewhere = table[table.test.isin(works)].drop(usual.index, errors="ignore")
    for (size, mesh), rows in elsewhere.groupby(["amplitude", "n_grid"]):
        if size == amplitude or mesh == grid:
            where = f"At amplitude {size:g}" if mesh == grid else f"On {mesh:g} intervals"
            said.append(
                f"{where} it fails on {(~rows.works).sum()} of those {len(rows)}, with a median "
                f"error of {percent(rows.error.median())}."
            )
    return said + _on_the_guard(samples[samples.kind == SPACE])


def caveats(table: pd.DataFrame) -> list[str]:
    """A built-in solver has an error of its own, as a relative MSE in the column `floor`."""
    if "floor" not in table or not (count := int((table.relative_mse < table.floor).sum())):
        return []
    return [
        f"{count} score(s) lie under the solver's own error, a relative MSE of up to "
        f"{table.floor.max():.0e}."
    ]


def _on_the_guard(samples: pd.DataFrame) -> list[str]:
    if "accepted" not in samples:
        return []
    known = samples.dropna(subset=["failed", "accepted"])
    is_refused, is_bad = ~known.accepted.astype(bool), known.failed.astype(bool)
    kinds = {"that are past the tolerance": is_bad, "within it": ~is_bad}
    shares = [
        f"{is_refused[rows].mean():.1%} of the answers {words}"
        for words, rows in kinds.items()
        if rows.any()
    ]
    said = f"A guard of the training inputs would have refused {' and '.join(shares)}."
    return [said] if shares else []
