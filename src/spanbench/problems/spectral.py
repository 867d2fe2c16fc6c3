"""Step v' = L v + D N(v) on a periodic grid: v is a spectrum, L and D are diagonal, L is real.

The method is Krogstad's (2005) exponential Runge-Kutta scheme of order 4. It integrates L exactly,
so the stiff derivatives put no limit on a substep.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import ClassVar

import numpy as np

from spanbench.data.grids import Grid
from spanbench.problems.equation import SteppedEquation
from spanbench.problems.forcings import refine

Level = tuple[int, int]  # the points along an axis, and the substeps in a step
Term = Callable[[np.ndarray], np.ndarray]
_IN_CACHE = 2**14  # values that are stepped together


@dataclass(frozen=True)
class SpectralEquation(SteppedEquation, ABC):
    """Each state is stepped at ever finer `levels`, until it changes by less than `tolerance`."""

    levels: ClassVar[tuple[Level, ...]]
    tolerance: ClassVar[float]

    @abstractmethod
    def terms(self, points: int) -> tuple[np.ndarray, np.ndarray | float, Term]:
        """L, D and N, for states with that many points along each axis. N returns a new array.

        L has the shape of a spectrum: that from `fftn`, or the half that `rfftn` keeps.
        """

    def step(self, states: np.ndarray) -> tuple[np.ndarray, float]:
        finer = -(-states.shape[1] // self.levels[0][0])  # no level may be coarser than the states
        levels = [(points * finer, substeps) for points, substeps in self.levels]
        return refine(self.step_on, states, levels, self.tolerance, block=2000)

    def step_on(self, states: np.ndarray, level: Level) -> np.ndarray:
        """Flat rows one step later, on the states' own grid."""
        from scipy import fft

        (points, substeps), axes = level, range(1, states.ndim)
        weights, nonlinear = _scheme(self, level)
        together = max(1, min(len(states), _IN_CACHE // points**self.dimension))
        # A copy for each state, since NumPy multiplies arrays of one shape fastest.
        weights = np.repeat(weights[:, None], together, axis=1)
        parts = []
        with np.errstate(all="ignore"):  # a level that is too coarse may overflow
            for start in range(0, len(states), together):
                v = fft.fftn(_resampled(states[start : start + together], points), axes=axes)
                v = v[..., : weights.shape[-1]]
                for _ in range(substeps):
                    v = _substep(v, weights[:, : len(v)], nonlinear)
                fine = fft.irfftn(v, [points] * self.dimension, axes=axes)
                parts.append(_resampled(fine, states.shape[1]))
        return np.concatenate(parts).reshape(len(states), -1)


@lru_cache(maxsize=64)
def _scheme(equation: SpectralEquation, level: Level) -> tuple[np.ndarray, Term]:
    """The weights that `_substep` takes, and N."""
    linear, factor, nonlinear = equation.terms(level[0])
    h = equation.time / level[1]
    half, whole = np.exp(h * linear / 2), np.exp(h * linear)
    half1, half2, _ = h * factor * _phi(h * linear / 2)
    phi1, phi2, phi3 = h * factor * _phi(h * linear)
    weights = [half, whole, half1 / 2, half2, phi1, 2 * phi2, 2 * phi2 - 4 * phi3, 4 * phi3 - phi2]
    # NumPy would convert a real factor of a complex array anew in every product.
    return np.array(weights, complex), nonlinear


def _substep(v: np.ndarray, weights: np.ndarray, nonlinear: Term) -> np.ndarray:
    """Arrays are changed in place where they can be: new ones would cost as much as the FFTs."""
    half, whole, to_a, to_b, euler, to_c, middle, last = weights
    first = nonlinear(v)

    def change_at(stage: np.ndarray) -> np.ndarray:
        change = nonlinear(stage)
        change -= first
        return change

    stage = half * v
    stage += to_a * first
    change_a = change_at(stage)
    stage += to_b * change_a
    change_b = change_at(stage)

    end = whole * v
    end += euler * first
    np.multiply(to_c, change_b, out=stage)
    stage += end
    change_c = change_at(stage)

    change_a += change_b
    end += middle * change_a
    end += last * change_c
    return end


def _phi(z: np.ndarray) -> np.ndarray:
    """(e^z - 1) / z and the next two such functions, which cancel badly near 0.

    So each is its mean on a circle round z (Kassam and Trefethen, 2005).
    """
    circle = z[..., None] + np.exp(1j * np.pi * (np.arange(16) + 0.5) / 16)
    first = np.expm1(circle) / circle
    second = (first - 1) / circle
    return np.array([first, second, (second - 1 / 2) / circle]).real.mean(axis=-1)


def _resampled(states: np.ndarray, points: int) -> np.ndarray:
    """The values of their Fourier series on another even grid."""
    if states.shape[1] == points:
        return states
    matrix = _interpolation(states.shape[1], points)
    return states @ matrix if states.ndim == 2 else matrix.T @ states @ matrix


@lru_cache(maxsize=64)
def _interpolation(have: int, want: int) -> np.ndarray:
    ours, theirs = (Grid.even([points], periodic=True) for points in (have, want))
    return ours.resample(np.eye(have), theirs)


def wavenumbers(points: int, length: float) -> tuple[np.ndarray, np.ndarray]:
    """In the order of `fft`: for even derivatives, and for odd ones.

    The highest wave of an even grid is a cosine, whose odd derivatives vanish at the points.
    """
    k = 2 * np.pi * np.fft.fftfreq(points, length / points)
    return k, np.where(2 * np.arange(points) == points, 0, k)
