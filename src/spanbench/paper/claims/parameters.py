"""Claims about learning the parameter k: Theorem 3.1 and the PINN."""

import numpy as np
import pandas as pd

from spanbench.benchmark.blocks import own_errors
from spanbench.benchmark.results import Missing, Results
from spanbench.paper.claims.criteria import (
    Claim,
    Outcome,
    for_each,
    listed,
    paper_table,
    pick,
    slope,
)

ORDERS = {"fd": 2, "fd4": 4}
FINEST = 65_536


def _errors(results: Results, model: str) -> pd.Series:
    """|w / k - 1| of each sound run, indexed by degree."""
    table = results.frame(f"parameters/{model}").dropna(subset="error")
    return table.error.abs().set_axis(table.space.str.removeprefix("poly").astype(int))


def fd_exact(results: Results) -> Outcome:
    def test(model: str) -> Outcome:
        errors = _errors(results, model)
        worst = errors[errors.index < ORDERS[model]].max()
        if np.isnan(worst):
            raise Missing(f"{model} has no result below degree {ORDERS[model]}")
        return worst < 1e-10, f"at most {worst:.0e}"

    return for_each(ORDERS, test)


def fd_rate(results: Results) -> Outcome:
    sweep = results.frame("sweeps/stencils")
    # Rounding in u reaches the second difference times n^2. Eight intervals are not yet asymptotic.
    clean = (sweep.n_grid >= 16) & (sweep.error.abs() > np.finfo(float).eps * sweep.n_grid**2)
    curves = sweep[clean & (sweep.degree >= sweep.order)].groupby(["order", "degree"])
    slopes = pd.Series({key: slope(1 / c.n_grid, c.error.abs()) for key, c in curves if len(c) > 1})
    if slopes.empty:
        raise Missing("no curve has two points before round-off")
    by_order = slopes.groupby(level=0)
    holds = all((abs(found - order) <= 0.25).all() for order, found in by_order)
    return holds, "; ".join(f"q = {q}: slopes {s.min():.2f} to {s.max():.2f}" for q, s in by_order)


def fd_degree(results: Results) -> Outcome:
    def test(model: str) -> Outcome:
        means = _errors(results, model).groupby(level=0).mean().loc[ORDERS[model] :]
        if len(means) < 2:
            raise Missing(f"{model} needs two degrees of {ORDERS[model]} or more")
        return bool((means.diff().dropna() > 0).all()), listed(means)

    return for_each(ORDERS, test)


def fd_fem(results: Results) -> Outcome:
    own = own_errors(paper_table(results, "fd"))
    fem = pick(own, ["fem"]).item()
    others = own.drop("fem").median()
    if np.isnan(others):
        raise Missing("fd has no other row")
    return fem >= 100 * others, f"{fem:.1e} against a median of {others:.1e}"


def fd_single_mode(results: Results) -> Outcome:
    own = pick(own_errors(paper_table(results, "fd")), ["poly1", "sin1", "cos1"])
    return own.max() < 1e-20, f"own errors at most {own.max():.0e}"


def fd_roundoff(results: Results) -> Outcome:
    sweep = results.frame("sweeps/stencils").sort_values("n_grid")
    if sweep.n_grid.max() < FINEST:
        raise Missing(f"the sweep stops at {sweep.n_grid.max():,} intervals")
    # Below degree q the error is round-off from the start, so it cannot rise "again".
    sweep = sweep[sweep.degree >= sweep.order]
    errors = sweep.error.abs().clip(lower=np.finfo(float).eps).groupby([sweep.order, sweep.degree])
    rise = errors.last() / errors.min()
    count = f"{sum(rise >= 10)} of {len(rise)} curves with p >= q"
    return rise.max() >= 10, f"{count} rise tenfold; at most {rise.max():.0e} times"


def eq35(results: Results) -> Outcome:
    matches = results.frame("theory/stencils").query("is_eq35")
    cases = [
        f"q = {row.order}, p = {row.degree} with independent coefficients of {row.independent}"
        for row in matches.itertuples()
    ]
    return bool((matches.degree == 2).any()), f"it equals {' and '.join(cases) or 'no case'}"


def pinn_degree(results: Results) -> Outcome:
    from scipy.stats import spearmanr

    errors = _errors(results, "pinn")
    if errors.index.nunique() < 3:
        raise Missing("the PINN needs results at three degrees")
    rho, p = spearmanr(errors.index, errors, alternative="greater")
    return p < 0.05, f"Spearman's rho {rho:.2f}, one-sided p = {p:.2g}, over {len(errors)} runs"


CLAIMS = [
    Claim("fd_exact", "Thm 3.1", "A stencil of order q finds k exactly below degree q.",
          "|w/k - 1| under 1e-10 for p < q", fd_exact),
    Claim("fd_rate", "Thm 3.1, App. D", "The parameter error falls as h^q.",
          "every slope within 0.25 of q, before round-off", fd_rate),
    Claim("fd_degree", "Thm 3.1", "The parameter error rises with the degree p.",
          "the mean over seeds is monotone for p >= q", fd_degree),
    Claim("fd_fem", "4.3", "Finite differences do far worse on fem.",
          "own error 100 times the median of the other rows'", fd_fem),
    Claim("fd_single_mode", "Fig. 11", "Finite differences fit poly1, sin1 and cos1 to round-off.",
          "own errors under 1e-20", fd_single_mode),
    Claim("fd_roundoff", "Fig. 13", "The parameter error rises again on fine grids.",
          "some curve ends 10 times above its minimum, at 65,536 intervals", fd_roundoff),
    Claim("eq35", "A.2", "Eq. 35 is the case p = 2.", "symbolic equality", eq35),
    Claim("pinn_degree", "4.2", "The PINN's parameter error rises with the degree.",
          "positive rank correlation at the 5% level", pinn_degree),
]  # fmt: skip
