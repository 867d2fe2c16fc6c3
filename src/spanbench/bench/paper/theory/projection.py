"""Theorem 3.2: gradient descent learns A on the span of the data, and nothing outside it."""

import numpy as np
import pandas as pd

from spanbench.data.datasets import Dataset
from spanbench.data.streams import stream
from spanbench.problems.equations.poisson import green
from spanbench.problems.quadrature import integrate
from spanbench.problems.recipe import Recipe
from spanbench.span.containment import orthonormal

DESCENT_STEPS = 30_000


def green_matrices(recipe: Recipe) -> dict[str, np.ndarray]:
    """A of Eq. 9, for hat functions and for boxes centred on the nodes."""
    nodes = recipe.nodes
    bases = {
        "hat": recipe.space("fem").values,
        "constant": lambda s: 1.0 * (np.abs(s - nodes[:, None]) < nodes[1] / 2),
    }
    return {name: integrate(green, basis, nodes).T / recipe.k for name, basis in bases.items()}


def projector(data: Dataset) -> np.ndarray:
    """U U' of Eq. 11."""
    assert data.basis is not None
    span = orthonormal(data.basis.f)
    return span.T @ span


def limit(exact: np.ndarray, projection: np.ndarray, start: np.ndarray) -> np.ndarray:
    """Eq. 11."""
    return exact @ projection + start @ (np.eye(len(projection)) - projection)


def descent_table(sets: list[Dataset], exact: np.ndarray) -> pd.DataFrame:
    """Plain gradient descent on u = A f, from a zero and a random start: its distance to Eq. 11.

    The step is one over the largest curvature. `predicted_error` is the corrected Eq. 47,
    |(W0 - A)(I - U U')|, and like the distance it is relative to |A|.
    """
    size = np.linalg.norm(exact)
    noise = stream("descent", "start").standard_normal(exact.shape)
    starts = {"zero": 0 * exact, "random": noise * size / np.linalg.norm(noise)}
    moments = np.array([data.f.T @ data.f for data in sets])
    moments /= np.linalg.norm(moments, 2, axis=(1, 2), keepdims=True)
    reported = set(np.geomspace(1, DESCENT_STEPS, 28).round().astype(int))
    spaces, rows = [data.space for data in sets], []
    for name, start in starts.items():
        limits = np.array([limit(exact, projector(data), start) for data in sets])
        predicted = np.linalg.norm(limits - exact, axis=(1, 2)) / size
        matrices = np.repeat(start[None], len(sets), axis=0)
        for step in range(1, DESCENT_STEPS + 1):
            matrices -= (matrices - exact) @ moments
            if step in reported:
                left = np.linalg.norm(matrices - limits, axis=(1, 2)) / size
                rows += [(name, step, *row) for row in zip(spaces, left, predicted, strict=True)]
    table = pd.DataFrame(rows, columns=["start", "step", "space", "distance", "predicted_error"])
    about = pd.DataFrame(
        [(data.space, *_conditions(data)) for data in sets],
        columns=["space", "condition", "sample_condition"],
    )
    return about.merge(table)


def _conditions(data: Dataset) -> tuple[float, float]:
    """Of the basis, and of the samples within its span; infinite if they are too few to fill it."""
    assert data.basis is not None
    within = data.f @ orthonormal(data.basis.f).T
    is_filled = len(within) >= within.shape[1]
    return float(np.linalg.cond(data.basis.f)), np.linalg.cond(within) if is_filled else np.inf
