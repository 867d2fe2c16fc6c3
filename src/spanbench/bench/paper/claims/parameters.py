"""Claims about learning the parameter k: Theorem 3.1 and the PINN."""

import numpy as np
import pandas as pd

from spanbench.bench.paper.claims.criteria import floored, listed, paper_table, pick, slope
from spanbench.bench.paper.claims.trials import Claim, Evidence, Outcome, for_each
from spanbench.bench.paper.experiments import POLYNOMIALS, STENCILS
from spanbench.bench.paper.theory.trend import ENOUGH_RUNS, by_degree, degree_trend
from spanbench.bench.reports.results import Missing
from spanbench.measures.blocks import own_errors

FINEST = 65_536


def _errors(results: Evidence, model: str) -> pd.Series:
    """|w / k - 1| of each sound run, indexed by degree."""
    return by_degree(results.parameters(model).set_index("space").error.dropna())


def fd_exact(results: Evidence) -> Outcome:
    def test(model: str) -> Outcome:
        errors = _errors(results, model)
        worst = errors[errors.index < STENCILS[model]].max()
        if np.isnan(worst):
            raise Missing(f"{model} has no result below degree {STENCILS[model]}")
        number = f"error {worst:.0e} (needs under 1e-10)"
        return Outcome(worst < 1e-10, number, f"at most {worst:.0e}", extremity=worst)

    return for_each(results, STENCILS, test)


def fd_rate(results: Evidence) -> Outcome:
    sweep = results.frame("sweeps/stencils")
    # Rounding in u reaches the second difference times n^2. Eight intervals are not yet asymptotic.
    clean = (sweep.n_grid >= 16) & (sweep.error.abs() > np.finfo(float).eps * sweep.n_grid**2)
    curves = sweep[clean & (sweep.degree >= sweep.order)].groupby(["order", "degree"])
    slopes = pd.Series({key: slope(1 / c.n_grid, c.error.abs()) for key, c in curves if len(c) > 1})
    if slopes.empty:
        raise Missing("no curve has two points before round-off")
    by_order = slopes.groupby(level=0)
    off = max(abs(found - order).max() for order, found in by_order)
    measured = "; ".join(f"q = {q}: slopes {s.min():.2f} to {s.max():.2f}" for q, s in by_order)
    return Outcome(off <= 0.25, f"slopes within {off:.2f} of q (needs 0.25)", measured)


def fd_degree(results: Evidence) -> Outcome:
    def test(model: str) -> Outcome:
        means = _errors(results, model).groupby(level=0).mean().loc[STENCILS[model] :]
        if len(means) < 2:
            raise Missing(f"{model} needs two degrees of {STENCILS[model]} or more")
        least = (means / means.shift()).min()
        number = f"each degree multiplies it by {least:.2f} or more (needs over 1)"
        return Outcome(least > 1, number, listed(means), extremity=-least)

    return for_each(results, STENCILS, test)


def fd_fem(results: Evidence) -> Outcome:
    own = own_errors(paper_table(results, "fd"))
    fem = pick(own, ["fem"]).item()
    others = own.drop("fem").median()
    if np.isnan(others):
        raise Missing("fd has no other row")
    number = f"{fem / others:,.0f} times the others (needs 100)"
    return Outcome(fem >= 100 * others, number, f"{fem:.1e} against a median of {others:.1e}")


def fd_single_mode(results: Evidence) -> Outcome:
    own = pick(own_errors(paper_table(results, "fd")), ["poly1", "sin1", "cos1"])
    measured = f"own errors at most {own.max():.0e}"
    return Outcome(
        own.max() < 1e-20, floored(f"{measured} (needs under 1e-20)", own.max()), measured
    )


def fd_roundoff(results: Evidence) -> Outcome:
    sweep = results.frame("sweeps/stencils").sort_values("n_grid")
    if sweep.n_grid.max() < FINEST:
        raise Missing(f"the sweep stops at {sweep.n_grid.max():,} intervals")
    # Below degree q the error is round-off from the start, so it cannot rise "again".
    sweep = sweep[sweep.degree >= sweep.order]
    errors = sweep.error.abs().clip(lower=np.finfo(float).eps).groupby([sweep.order, sweep.degree])
    rise = errors.last() / errors.min()
    count = f"{sum(rise >= 10)} of {len(rise)} curves with p >= q"
    number = f"rises {rise.max():.0e} times (needs 10)"
    return Outcome(
        rise.max() >= 10, number, f"{count} rise tenfold; at most {rise.max():.0e} times"
    )


def eq35(results: Evidence) -> Outcome:
    matches = results.frame("theory/stencils").query("is_eq35")
    cases = [
        f"q = {row.order}, p = {row.degree} with independent coefficients of {row.independent}"
        for row in matches.itertuples()
    ]
    number = f"it is p = {listed(matches.degree.unique(), 'd') or 'none'} (needs 2)"
    measured = f"it equals {' and '.join(cases) or 'no case'}"
    return Outcome(bool((matches.degree == 2).any()), number, measured)


def pinn_degree(results: Evidence) -> Outcome:
    errors = _errors(results, "pinn")
    if errors.index.nunique() < 3:
        raise Missing("the PINN needs results at three degrees")
    trend = degree_trend(errors)
    weak = f"{trend.runs} runs are too few to detect a trend reliably; that takes {ENOUGH_RUNS}"
    doubts = (weak,) if trend.runs < ENOUGH_RUNS else ()
    number = f"rank correlation {trend.rho:.2f}, with p = {trend.p:.2g} (needs under 0.05)"
    return Outcome(trend.p < 0.05, number, str(trend), doubts)


CLAIMS = [
    Claim("fd_exact", "Thm 3.1", "fig02", "A stencil of order q finds k exactly below degree q.",
          "|w/k - 1| under 1e-10 for p < q", fd_exact, spaces=(), is_exact=True),
    Claim("fd_rate", "Thm 3.1, App. D", "fig13", "The parameter error falls as h^q.",
          "every slope within 0.25 of q, before round-off", fd_rate),
    Claim("fd_degree", "Thm 3.1", "fig02", "The parameter error rises with the degree p.",
          "the mean over seeds is monotone for p >= q", fd_degree, spaces=POLYNOMIALS),
    Claim("fd_fem", "4.3", "fig04", "Finite differences do far worse on fem.",
          "own error 100 times the median of the other rows'", fd_fem),
    Claim("fd_single_mode", "Fig. 11", "fig11",
          "Finite differences fit poly1, sin1 and cos1 to round-off.",
          "own errors under 1e-20", fd_single_mode, spaces=(), is_exact=True),
    Claim("fd_roundoff", "Fig. 13", "fig13", "The parameter error rises again on fine grids.",
          "some curve ends 10 times above its minimum, at 65,536 intervals", fd_roundoff),
    Claim("eq35", "A.2", "fig02", "Eq. 35 is the case p = 2.", "symbolic equality", eq35,
          erratum="An erratum in the paper"),
    Claim("pinn_degree", "4.2", "fig03", "The PINN's parameter error rises with the degree.",
          "positive rank correlation at the 5% level", pinn_degree, "the law of the coefficients"),
]  # fmt: skip
