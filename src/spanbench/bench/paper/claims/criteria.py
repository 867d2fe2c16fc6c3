"""What the criteria share. They look at the paper's 25 spaces, whatever else was run."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from spanbench.bench.paper.claims.trials import Outcome
from spanbench.bench.reports.results import Missing, Results
from spanbench.measures.blocks import FLOOR, LEARNED, block_gaps
from spanbench.problems.spaces import PAPER_SPACES

OPERATOR_MODELS = ("linear", "deep_linear", "mlp", "deeponet", "fno", "pi_deeponet")
FAMILIES = ("poly", "cos", "sin")


def paper_table(results: Results, model: str, experiment: str = "poisson") -> pd.DataFrame:
    table = results.table(model, experiment)
    if experiment != "poisson2d":
        table = table[table.train.isin(PAPER_SPACES) & table.test.isin(PAPER_SPACES)]
    if not (table.status == "ok").any():
        raise Missing(f"{model} has no run on the paper's spaces that did not diverge")
    return table


def pick(values: pd.Series, names: Iterable[str]) -> pd.Series:
    chosen = values.reindex(list(names))
    if chosen.isna().any():
        raise Missing(f"no result for {', '.join(chosen.index[chosen.isna()])}")
    return chosen


def gaps_of(
    results: Results, model: str, experiment: str = "poisson", blocks: Iterable[str] = FAMILIES
) -> pd.DataFrame:
    gaps = block_gaps(paper_table(results, model, experiment), results.spans(experiment))
    if absent := [block for block in blocks if block not in gaps.index]:
        raise Missing(f"{model} lacks results on two nested spaces for: {', '.join(absent)}")
    return gaps.loc[list(blocks)]


def about_gaps(holds: bool, number: str, gaps: pd.DataFrame) -> Outcome:
    """The outcome of a claim about gaps. It is in doubt if a block was not learned at all."""
    unlearned = ", ".join(gaps.index[gaps.own >= LEARNED])
    doubts = (f"nothing was learned on {unlearned}",) if unlearned else ()
    return Outcome(bool(holds), floored(number, gaps.own.min()), describe(gaps), doubts)


def floored(number: str, smallest_error: float) -> str:
    """Say so beside a number that would be another one without the floor on errors."""
    if smallest_error > FLOOR:
        return number
    return f"{number}, with errors floored at {FLOOR:.0e}"


def describe(gaps: pd.DataFrame) -> str:
    subspace, outside = (listed(gaps[name], "z.1f") for name in ("subspace", "outside"))
    return (
        f"{', '.join(gaps.index)}: subspace gaps {subspace}; out-of-span gaps {outside}; "
        f"own errors {listed(gaps.own, '.0e')}"
    )


def listed(values: Iterable[float], form: str = ".1e") -> str:
    return ", ".join(format(value, form) for value in values)


def slope(x: Iterable[float], y: Iterable[float]) -> float:
    """The power p of the best fit y = c x^p."""
    return float(np.polyfit(np.log(list(x)), np.log(list(y)), 1)[0])
