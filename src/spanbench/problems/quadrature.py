"""The integrated Green's function: u(x) = integral of G(x, s) f(s) ds (Eqs. 2 and 9)."""

from collections.abc import Callable

import numpy as np


def integrate(
    green: Callable[[np.ndarray, np.ndarray], np.ndarray],
    forcings: Callable[[np.ndarray], np.ndarray],
    nodes: np.ndarray,
    kinks: int = 1,
) -> np.ndarray:
    """Solutions at the nodes, (functions, nodes), by 8-point Gauss rules on 256 panels or more.

    Panels end at every node and cell centre, where G, hats and boxes have their kinks, so the
    rule is exact for those, and at round-off for smooth forcings. They also end at
    multiples of 1 / `kinks`. A kink elsewhere costs accuracy.
    """
    cells = len(nodes) - 1
    panels = 2 * cells * -(-128 // cells)
    s, weights = gauss_rule(
        np.union1d(np.linspace(0, 1, panels + 1), np.linspace(0, 1, kinks + 1)), 8
    )
    return (forcings(s.ravel()) * weights.ravel()) @ green(s.reshape(-1, 1), nodes)


def gauss_rule(edges: np.ndarray, order: int) -> tuple[np.ndarray, np.ndarray]:
    """Points and weights, each (panels, order), for the panels between `edges`."""
    abscissae, weights = np.polynomial.legendre.leggauss(order)
    halves = np.diff(edges)[:, None] / 2
    return edges[:-1, None] + halves * (abscissae + 1), halves * weights
