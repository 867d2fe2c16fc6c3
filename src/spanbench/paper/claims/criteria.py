"""What the criteria share. They look at the paper's 25 spaces, whatever else was run."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from spanbench.benchmark.blocks import block_gaps
from spanbench.benchmark.results import Missing, Results
from spanbench.problems.spaces import PAPER_SPACES

OPERATOR_MODELS = ("linear", "deep_linear", "mlp", "deeponet", "fno", "pi_deeponet")
FAMILIES = ("poly", "cos", "sin")

# Whether the claim holds, and the numbers that say so. A test that cannot tell raises Missing.
Outcome = tuple[bool, str]


@dataclass(frozen=True)
class Claim:
    id: str
    section: str
    claim: str
    criterion: str
    test: Callable[[Results], Outcome]
    depends_on: str = ""  # a convention under whose other readings the verdict moves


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


def describe(gaps: pd.DataFrame) -> str:
    subspace, outside = (listed(gaps[name], "z.1f") for name in ("subspace", "outside"))
    return (
        f"{', '.join(gaps.index)}: subspace gaps {subspace}; out-of-span gaps {outside}; "
        f"own errors {listed(gaps.own, '.0e')}"
    )


def listed(values: Iterable[float], form: str = ".1e") -> str:
    return ", ".join(format(value, form) for value in values)


def for_each(models: Iterable[str], test: Callable[[str], Outcome]) -> Outcome:
    """One model that differs settles it. To hold, it must have been tested on them all."""
    outcomes, reasons = {}, []
    for model in models:
        try:
            outcomes[model] = test(model)
        except Missing as missing:
            reasons.append(str(missing))
    measured = [f"{model}: {text}" for model, (_, text) in outcomes.items()]
    holds = all(held for held, _ in outcomes.values())
    if holds and reasons:
        raise Missing("; ".join(reasons + measured))
    return holds, "; ".join(measured + reasons)


def slope(x: Iterable[float], y: Iterable[float]) -> float:
    """Of the least-squares line on logarithmic axes."""
    return float(np.polyfit(np.log(list(x)), np.log(list(y)), 1)[0])
