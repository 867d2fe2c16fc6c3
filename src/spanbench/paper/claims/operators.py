"""Claims about the learned operator itself: Theorem 3.2 and the Green's functions."""

import numpy as np
import pandas as pd

from spanbench.benchmark.green import distance, interior_inverse
from spanbench.benchmark.results import Missing, Results
from spanbench.paper.claims.criteria import Claim, Outcome, for_each, listed, pick, slope
from spanbench.paper.theory.trained import linear_against_theory
from spanbench.problems.spaces import PAPER_SPACES

SHOWS = 0.25
WELL_CONDITIONED = 30  # descent slows with its square, and then still converges in the steps taken


def _impulse_errors(results: Results, model: str) -> pd.Series:
    probes = results.green(model)
    errors = {space: distance(row["impulse"], probes.exact) for space, row in probes.rows.items()}
    return pd.Series(errors).reindex(PAPER_SPACES).dropna()


def gd_projection(results: Results) -> Outcome:
    table = results.frame("theory/descent")
    ends = table[(table.step == table.step.max()) & (table.condition <= WELL_CONDITIONED)]
    if ends.empty:
        raise Missing("no well-conditioned space was run")
    worst = ends.distance.max()
    return worst < 1e-8, f"at most {worst:.0e}, over {ends.space.nunique()} spaces and both starts"


def linear_theory(results: Results) -> Outcome:
    table = linear_against_theory(results)
    ratios = pick(table.trained / table.predicted, ["poly1", "poly2", "poly3"])
    return bool(
        ratios.between(1 / 1.5, 1.5).all()
    ), f"trained over predicted: {listed(ratios, '.2f')}"


def green_linear(results: Results) -> Outcome:
    error = pick(_impulse_errors(results, "linear"), ["fem"]).item()
    energy = interior_inverse(results.green("linear").rows["fem"]["impulse"]) ** 2
    share = np.triu(np.tril(energy, 1), -1).sum() / energy.sum()
    return error < 0.01 and share >= 0.95, f"error {error:.0e}; {share:.1%} on three diagonals"


def inverse_only_fem(results: Results) -> Outcome:
    probes = results.green("linear")
    others = _impulse_errors(results, "linear").index.drop("fem", errors="ignore")
    if others.empty:
        raise Missing("linear has no row but fem")
    exact = interior_inverse(probes.exact)
    errors = {s: distance(interior_inverse(probes.rows[s]["impulse"]), exact) for s in others}
    nearest = pd.Series(errors).fillna(np.inf)
    return nearest.min() > 0.5, f"the nearest, {nearest.idxmin()}, has error {nearest.min():.2g}"


def green_networks(results: Results) -> Outcome:
    def test(model: str) -> Outcome:
        fem, cubic = pick(_impulse_errors(results, model), ["fem", "poly3"])
        return fem <= SHOWS < cubic, f"error {fem:.2g} on fem, {cubic:.2g} on poly3"

    return for_each(["mlp", "deeponet"], test)


def green_fno(results: Results) -> Outcome:
    errors = _impulse_errors(results, "fno")
    cos7 = pick(errors, ["cos7", "fem"])["cos7"]
    best = f"its best row is {errors.idxmin()}, with error {errors.min():.2g}"
    return errors.idxmin() == "cos7", f"{best}; cos7 has {cos7:.2g}"


def grid_scaling(results: Results) -> Outcome:
    fem = [w for key, w in results.arrays("sweeps/weights").items() if key.startswith("fem/")]
    found = slope([1 / (len(w) - 1) for w in fem], [np.abs(w).max() for w in fem])
    return abs(found - 1) <= 0.1, f"slope {found:.3f}"


CLAIMS = [
    Claim("gd_projection", "Thm 3.2", "Gradient descent reaches the limit of Eq. 11.",
          "within 1e-8, with u = A f, on spaces of condition number 30 or less", gd_projection),
    Claim("linear_theory", "4.1", "The trained W's error matches the theory at low degree.",
          "distance to A within a factor 1.5 of the corrected Eq. 47, for p <= 3", linear_theory),
    Claim("green_linear", "4.4", "Trained on fem, W is A, and its inverse is a local stencil.",
          "within 1%; 95% of the inverse's energy on three diagonals", green_linear),
    Claim("inverse_only_fem", "Fig. 9", "No other W can be inverted.",
          "no other row's inverse is within 50% of A's", inverse_only_fem),
    Claim("green_networks", "4.4", "The MLP and DeepONet show A on fem, and not on poly3.",
          "Eq. 14 less its offset is within 25% of A on fem only, for each", green_networks),
    Claim("green_fno", "4.4", "The FNO shows A only on cos7.",
          "cos7 is its best row by Eq. 14 less its offset", green_fno),
    Claim("grid_scaling", "App. D", "W keeps its shape and scales with h.",
          "on fem, the largest entry's slope in h is within 0.1 of 1", grid_scaling),
]  # fmt: skip
