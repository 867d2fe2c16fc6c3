"""`spanbench.coverage`: the span of some inputs, together with their guard."""

import warnings
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from spanbench.data.datasets import Dataset
from spanbench.data.meshes import Meshes
from spanbench.errors import InputError
from spanbench.guards.guard import Guard
from spanbench.guards.make_guard import guard_of_inputs
from spanbench.guards.novelty import as_inputs
from spanbench.span.coverage import Span, as_samples, span_of


@dataclass(frozen=True, eq=False, kw_only=True)
class Coverage(Span):
    """A span that can also say, through `spanbench.guard`, whether a query is like its inputs."""

    _guard: Guard = field(repr=False)

    def novelty(self, queries: Any) -> np.ndarray:
        """How strange each row is, in direction, amplitude or offset. Larger is stranger.

        For rows like the inputs it is about the number of directions in which those vary.
        """
        return self._guard.inputs.novelty(self._as_data(queries))

    def accepts(self, queries: Any, false_alarms: float = 0.01) -> np.ndarray:
        """Whether each row is like the inputs. Of rows that are, `false_alarms` are refused.

        That rate comes from holding out each input or trajectory in turn, so it holds on average
        and is no guarantee. It is an error to ask for less than their number can vouch for.
        """
        return np.array(self._guard.check(self._as_data(queries), false_alarms).accepted)

    def _as_data(self, queries: Any) -> Dataset:
        return self._guard.probes.with_inputs(self._rows(queries))


def coverage(f: Any, *, x: Any = None, noise: float | None = None) -> Coverage:
    """Find the span of some inputs: the set of all their linear combinations.

    Args:
        f: The inputs, as an array of shape (samples, points), or data from `spanbench.load`,
            which states its own points, channels and trajectories.
        x: The points, of shape (points,) or (points, 2). They tell `suggest` what "smooth" means.
            The default is an even grid on a line.
        noise: The standard deviation of the noise on each value, or 0 for exact data. By default
            it is estimated from a flat floor at the end of the spectrum, if there is one.

    Returns:
        An object with the span's `rank`, its orthonormal `basis`, the singular values `spectrum`,
        the `threshold` above which those count, and the `noise`. Its method `outside(queries)`
        gives the share of each query's energy that the span misses, and `suggest(count, queries)`
        the inputs that would add most. `novelty(queries)` and `accepts(queries, false_alarms)`
        are the answers of `spanbench.guard(f)`.

    Example:
        >>> import numpy as np
        >>> import spanbench
        >>> x = np.linspace(0, 1, 41)
        >>> sines = np.sin(np.pi * np.outer([1, 2, 3, 9], x))
        >>> f = np.random.default_rng(0).normal(size=(200, 3)) @ sines[:3]
        >>> cover = spanbench.coverage(f)
        >>> cover.rank
        3
        >>> cover.outside([sines[0], sines[0] + sines[3]]).round(2).tolist()
        [0.0, 0.5]
        >>> cover.accepts([sines[0], 10 * sines[0]]).tolist()
        [True, False]
    """
    if isinstance(f, Meshes) or (isinstance(f, Dataset) and f.is_table):
        raise InputError(
            "coverage needs input fields on one grid, since only those have a span. For a table "
            "of designs, use spanbench.guard or the command spanbench audit"
        )
    if isinstance(f, Dataset):
        data = replace(f, parameters={})  # queries are rows of f alone
        span = span_of(data, noise=noise)
    else:
        rows = as_samples(f, "f")
        data = as_inputs(rows)
        span = span_of(rows, x=x, noise=noise)
    guard = guard_of_inputs(data)
    for note in guard.notes:
        warnings.warn(note, stacklevel=2)
    return Coverage(**vars(span), _guard=guard)
