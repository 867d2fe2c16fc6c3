"""The least-squares map u = matrix @ f + offset, on the directions that the data determines."""

from dataclasses import dataclass

import numpy as np

from spanbench.data.samples import rounding_level
from spanbench.span.summary import Summary

# Directions this close to the strongest cannot amplify noise much, and are always fitted.
STRONG = 0.1


@dataclass(frozen=True, eq=False)
class Map:
    """The matrix is `responses.T @ duals`, and is zero on whatever is L2-orthogonal to `basis`.

    It is kept as those two factors, since for large fields it would not fit in memory.
    """

    responses: np.ndarray  # (k, n_u): u for each row of `basis`
    duals: np.ndarray  # (k, n_f): what takes f to its coordinates in `basis`
    offset: np.ndarray  # (n_u,)
    basis: np.ndarray  # orthonormal rows: the directions of f that were fitted

    def __call__(self, f: np.ndarray) -> np.ndarray:
        return f @ self.duals.T @ self.responses + self.offset


def fit(data: Summary, weights: np.ndarray, *, affine: bool) -> Map:
    """Solve by a truncated SVD. An affine map is the linear map of the centred samples.

    Of all the solutions, this one's kernel is least in the L2 norm that the quadrature `weights`
    give. The least matrix would print an uneven grid's spacing onto the Green's function.
    """
    skip, (coordinates, frame) = int(affine), data.frame
    left, values, right = np.linalg.svd(coordinates[skip:], full_matrices=False)
    # Values were rounded before they were centred, so the mean counts towards the rounding.
    scales = np.append(values, np.linalg.norm(coordinates[:skip]))
    rank = int(np.sum(values > rounding_level(scales, (data.count, data.n_f), data.precision)))
    responses = left[:, :rank].T @ data.u[skip:]
    miss = left[:, :rank] @ responses
    miss -= data.u[skip:]
    kept = _worth_fitting(values[:rank], responses, float(np.vdot(miss, miss)), data.count - skip)
    del miss
    duals = basis = right[:kept] @ frame
    if np.ptp(weights):
        duals = np.linalg.inv((basis * weights) @ basis.T) @ basis
        duals *= weights
    responses = responses[:kept]
    responses /= values[:kept, None]
    offset = skip * (data.u[0] - data.f[0] @ duals.T @ responses) / data.ones[0]
    return Map(responses, duals, offset, basis)


def _worth_fitting(values: np.ndarray, responses: np.ndarray, unfitted: float, count: int) -> int:
    """How many directions to keep, by generalised cross-validation: min RSS(k) / (count - k)^2.

    Beyond that the response is noise, which dividing by a small singular value would blow up.
    """
    rank = len(values)
    strong = int(np.sum(values >= STRONG * values.max(initial=0)))
    if strong == rank:
        return rank
    energy = np.append(np.einsum("ij,ij->i", responses, responses), unfitted)
    rss = np.cumsum(energy[::-1])[::-1]
    k = np.arange(strong, min(rank, count - 1) + 1)
    best = int(k[np.argmin(rss[k] / (count - k) ** 2)])
    # The score is undefined at k = count. If it falls all the way there, no noise was met.
    return rank if best == count - 1 else best
