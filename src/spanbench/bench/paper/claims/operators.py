"""Claims about the learned operator itself: Theorem 3.2 and the Green's functions."""

from dataclasses import replace

import numpy as np
import pandas as pd

from spanbench.bench.paper.claims.criteria import listed, pick, slope
from spanbench.bench.paper.claims.trials import Claim, Evidence, Outcome, for_each
from spanbench.bench.paper.row_errors import SHOWS, impulse_errors, inverse_errors
from spanbench.bench.paper.theory.trained import linear_against_theory
from spanbench.bench.reports.results import Missing
from spanbench.measures.green import interior_inverse
from spanbench.problems.spaces import PAPER_SPACES
from spanbench.words import percent

WELL_CONDITIONED = 30  # descent slows with its square, and then still converges in the steps taken


def _impulse_errors(results: Evidence, model: str) -> pd.Series:
    return impulse_errors(results.green(model)).reindex(PAPER_SPACES).dropna()


def gd_projection(results: Evidence) -> Outcome:
    table = results.frame("theory/descent")
    ends = table[(table.step == table.step.max()) & (table.condition <= WELL_CONDITIONED)]
    if ends.empty:
        raise Missing("no well-conditioned space was run")
    worst = ends.distance.max()
    counts = f"{ends.space.nunique()} of {table.space.nunique()}"
    scope = f"for u = A f, on the {counts} spaces that are well conditioned"
    # Each step shrinks the distance by 1 - 1 / condition^2 at least, so this is known beforehand.
    reachable = np.sqrt(table.step.max() / np.log(2e8))
    slow = ends.space[ends.get("sample_condition", 0 * ends.step) > reachable].unique()
    weak = f"the samples span {', '.join(slow)} too weakly for descent to finish"
    doubts = (weak,) if len(slow) else ()
    number = f"distance {worst:.0e} (needs under 1e-8), {scope}"
    return Outcome(worst < 1e-8, number, f"at most {worst:.0e} from both starts, {scope}", doubts)


def linear_theory(results: Evidence) -> Outcome:
    table = linear_against_theory(results)
    ratios = pick(table.trained / table.predicted, ["poly1", "poly2", "poly3"])
    factor = max(ratios.max(), 1 / ratios.min())
    measured = f"trained over predicted: {listed(ratios, '.2f')}"
    return Outcome(factor <= 1.5, f"off by a factor of {factor:.2f} (needs 1.5 or less)", measured)


def green_linear(results: Evidence) -> Outcome:
    error = pick(_impulse_errors(results, "linear"), ["fem"]).item()
    energy = interior_inverse(results.green("linear").rows["fem"]["impulse"]) ** 2
    share = np.triu(np.tril(energy, 1), -1).sum() / energy.sum()
    number = f"{share:.1%} on three diagonals (needs 95%)"
    if error >= 0.01 or share >= 0.95:
        number = f"error {error:.0e} (needs under 0.01)"
    measured = f"error {error:.0e}; {share:.1%} on three diagonals"
    return Outcome(error < 0.01 and share >= 0.95, number, measured)


def inverse_only_fem(results: Evidence) -> Outcome:
    errors = inverse_errors(results.green("linear")).reindex(PAPER_SPACES).dropna()
    nearest = errors.drop("fem", errors="ignore")
    if nearest.empty:
        raise Missing("linear has no row but fem")
    measured = f"the nearest, {nearest.idxmin()}, has error {nearest.min():.2g}"
    return Outcome(
        nearest.min() > 0.5, f"nearest error {nearest.min():.2g} (needs over 0.5)", measured
    )


def green_networks(results: Evidence) -> Outcome:
    def test(model: str) -> Outcome:
        fem, cubic = pick(_impulse_errors(results, model), ["fem", "poly3"])
        number = f"error {percent(fem)} on fem (needs 25% or less)"
        if cubic <= SHOWS:
            number = f"error {percent(cubic)} on poly3 (needs over 25%)"
        measured = f"error {percent(fem)} on fem, {percent(cubic)} on poly3"
        return Outcome(fem <= SHOWS < cubic, number, measured)

    outcome = for_each(results, ["mlp", "deeponet"], test)
    return replace(outcome, number=outcome.measured) if outcome.holds else outcome


def green_fno(results: Evidence) -> Outcome:
    errors = _impulse_errors(results, "fno")
    others = errors.drop("cos7", errors="ignore")
    quoted = errors[errors.index.isin(["fem", "cos7"]) | (errors == errors.min())]
    measured = "error " + ", ".join(f"{percent(e)} on {space}" for space, e in quoted.items())
    if others.min() <= SHOWS:  # one such row is enough, whatever cos7 shows
        number = f"error {percent(others.min())} on {others.idxmin()} (needs over 25%)"
        return Outcome(False, number, measured)
    cos7 = pick(errors, ["cos7", "fem"])["cos7"]
    number = f"error {percent(cos7)} on cos7 (needs to be its lowest)"
    return Outcome(cos7 <= others.min(), number, measured)


def grid_scaling(results: Evidence) -> Outcome:
    fem = [w for key, w in results.arrays("sweeps/weights").items() if key.startswith("fem/")]
    found = slope([1 / (len(w) - 1) for w in fem], [np.abs(w).max() for w in fem])
    return Outcome(
        abs(found - 1) <= 0.1, f"slope {found:.2f} (needs 0.9 to 1.1)", f"slope {found:.3f}"
    )


CLAIMS = [
    Claim("gd_projection", "Thm 3.2", "descent", "Gradient descent reaches the limit of Eq. 11.",
          "within 1e-8, with u = A f, on spaces of condition number 30 or less", gd_projection),
    Claim("linear_theory", "4.1", "fig02",
          "The trained W's error matches the theory at low degree.",
          "distance to A within a factor 1.5 of the corrected Eq. 47, for p <= 3", linear_theory,
          spaces=()),
    Claim("green_linear", "4.4", "fig01",
          "Trained on fem, W is A, and its inverse is a local stencil.",
          "within 1%; 95% of the inverse's energy on three diagonals", green_linear,
          spaces=(), is_exact=True),
    Claim("inverse_only_fem", "Fig. 9", "by_row", "No other W can be inverted.",
          "no other row's inverse is within 50% of A's", inverse_only_fem),
    Claim("green_networks", "4.4", "fig10", "The MLP and DeepONet show A on fem, and not on poly3.",
          "Eq. 14 less its offset is within 25% of A on fem only, for each", green_networks,
          "weight decay", spaces=(), rows_can_show=("holds", "differs"),
          rows_figure="rows_poisson"),
    Claim("green_fno", "4.4", "by_row", "The FNO shows A only on cos7.",
          "by Eq. 14 less its offset, cos7 is its best row, and no other is within 25% of A",
          green_fno, rows_can_show=("differs",), rows_figure="rows_poisson"),
    Claim("grid_scaling", "App. D", "fig12", "W keeps its shape and scales with h.",
          "on fem, the largest entry's slope in h is within 0.1 of 1", grid_scaling, spaces=()),
]  # fmt: skip
