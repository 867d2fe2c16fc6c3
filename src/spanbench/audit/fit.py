"""The least-squares map u = matrix @ f + offset, on the directions that the data determines."""

from dataclasses import dataclass

import numpy as np

from spanbench.audit.summary import Summary
from spanbench.span.coverage import Coverage, from_triangle
from spanbench.span.spectrum import rounding_level

# Directions this close to the strongest cannot amplify noise much, and are always fitted.
STRONG = 0.1


@dataclass(frozen=True, eq=False)
class Map:
    matrix: np.ndarray  # (n_u, n_f); zero on whatever is L2-orthogonal to `basis`
    offset: np.ndarray  # (n_u,)
    basis: np.ndarray  # orthonormal rows: the directions of f that were fitted

    def __call__(self, f: np.ndarray) -> np.ndarray:
        return f @ self.matrix.T + self.offset

    def error(self, data: Summary) -> float:
        """|prediction - u| / |u| in the Frobenius norm; 1 for any miss of a u that is zero."""
        miss = float(np.linalg.norm(data.f @ self.matrix.T + data.ones * self.offset - data.u))
        return miss / (float(np.linalg.norm(data.u)) or miss or 1.0)


def fit(data: Summary, weights: np.ndarray, *, affine: bool) -> Map:
    """Solve by a truncated SVD. An affine map is the linear map of the centred samples.

    Of all the solutions, this one's kernel is least in the L2 norm that the quadrature `weights`
    give. The least matrix would print an uneven grid's spacing onto the Green's function.
    """
    skip = int(affine)
    f, u = data.f[skip:], data.u[skip:]
    left, values, right = np.linalg.svd(f, full_matrices=False)
    # Values were rounded before they were centred, so the mean counts towards the rounding.
    scales = np.append(values, np.linalg.norm(data.f[:skip]))
    rank = int(np.sum(values > rounding_level(scales, (data.count, data.n_f), data.precision)))
    responses = left[:, :rank].T @ u
    unfitted = float(np.sum((u - left[:, :rank] @ responses) ** 2))
    kept = _worth_fitting(values[:rank], responses, unfitted, data.count - skip)
    basis, weighted = right[:kept], right[:kept] * weights
    matrix = (responses[:kept].T / values[:kept]) @ np.linalg.solve(weighted @ basis.T, weighted)
    offset = (data.u[0] - matrix @ data.f[0]) / data.ones[0] if affine else np.zeros(len(matrix))
    return Map(matrix, offset, basis)


def _worth_fitting(values: np.ndarray, responses: np.ndarray, unfitted: float, count: int) -> int:
    """How many directions to keep, by generalised cross-validation: min RSS(k) / (count - k)^2.

    Beyond that the response is noise, which dividing by a small singular value would blow up.
    """
    rank = len(values)
    strong = int(np.sum(values >= STRONG * values.max(initial=0)))
    if strong == rank:
        return rank
    energy = np.append(np.sum(responses**2, axis=1), unfitted)
    rss = np.cumsum(energy[::-1])[::-1]
    k = np.arange(strong, min(rank, count - 1) + 1)
    best = int(k[np.argmin(rss[k] / (count - k) ** 2)])
    # The score is undefined at k = count. If it falls all the way there, no noise was met.
    return rank if best == count - 1 else best


def span_of(data: Summary, fitted: Map, x: np.ndarray | None) -> Coverage:
    """The forcings' coverage. What looks like a noise floor is signal if u responds to it."""
    cover = from_triangle(data.f, data.count, data.precision, x=x)
    if cover.noise == 0:
        return cover
    exact = from_triangle(data.f, data.count, data.precision, x=x, noise=0.0)
    return exact if len(fitted.basis) > (cover.rank + exact.rank) / 2 else cover
