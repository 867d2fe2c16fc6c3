"""Theorem 3.1 in closed form: the w that least squares finds on polynomial data."""

from typing import Literal

import pandas as pd
import sympy as sp

x, h = sp.symbols("x h", positive=True)

# As the paper prints it, to be compared with what is derived here.
EQUATION_35 = 3 * (105 * h**2 + 223) / (245 * h**4 + 630 * h**2 + 669)


def second_difference(u: sp.Expr, order: int) -> sp.Expr:
    """The central stencil of any even `order`, applied to u(x)."""
    offsets = range(-order // 2, order // 2 + 1)
    weights = sp.finite_diff_weights(2, list(offsets), 0)[2][-1]
    terms = (weight * u.subs(x, x + i * h) for weight, i in zip(weights, offsets, strict=True))
    return sp.expand(sum(terms) / h**2)


def parameter_ratio(order: int, degree: int, independent: Literal["f", "u"]) -> sp.Expr:
    """w / k for f of `degree`, with independent zero-mean coefficients of f (Eq. 15) or of u.

    The loss is the mean of (w FD(u) - k u'')^2 over [0, 1], so each monomial adds its own term.
    """
    numerator = denominator = sp.Integer(0)
    for m in range(degree + 1):
        u = x ** (m + 2) / ((m + 2) * (m + 1) if independent == "f" else 1)
        difference = second_difference(u, order)
        numerator += _mean(difference * u.diff(x, 2))
        denominator += _mean(difference**2)
    return sp.cancel(numerator / denominator)


def stencil_table(n_grid: int) -> pd.DataFrame:
    rows = []
    conventions: tuple[Literal["f", "u"], ...] = ("f", "u")
    for order in (2, 4):
        for degree in range(1, 9):
            for independent in conventions:
                ratio = parameter_ratio(order, degree, independent)
                error = float(ratio.subs(h, sp.Rational(1, n_grid)) - 1)
                is_35 = sp.cancel(ratio - EQUATION_35) == 0
                rows.append((order, degree, independent, error, is_35, str(ratio)))
    columns = ["order", "degree", "independent", "error", "is_eq35", "w_over_k"]
    return pd.DataFrame(rows, columns=columns)


def _mean(polynomial: sp.Expr) -> sp.Expr:
    return sp.Poly(polynomial, x).integrate().eval(1)
