"""The integrated Green's function: u(x) = integral of G(x, s) f(s) ds (Eqs. 2 and 9)."""

from collections.abc import Callable

import numpy as np


def integrate(
    green: Callable[[np.ndarray, np.ndarray], np.ndarray],
    forcings: Callable[[np.ndarray], np.ndarray],
    nodes: np.ndarray,
) -> np.ndarray:
    """Solutions at the nodes, (functions, nodes), by 8-point Gauss rules on 256 panels or more.

    Panels end at every node and cell centre, where G, hats and boxes have their kinks, so the
    rule is exact for those, and at round-off for smooth forcings. A kink elsewhere costs accuracy.
    """
    cells = len(nodes) - 1
    panels = 2 * cells * -(-128 // cells)
    abscissae, weights = np.polynomial.legendre.leggauss(8)
    s = ((np.arange(panels)[:, None] + (abscissae + 1) / 2) / panels).ravel()
    return (forcings(s) * np.tile(weights / (2 * panels), panels)) @ green(s[:, None], nodes)
