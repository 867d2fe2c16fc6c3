"""The large and the small scales of a field: measure them, cut them off, and add noise at them.

Values are (samples, points). A wavenumber counts waves across the domain's longest side.
"""

from functools import cached_property

import numpy as np

from spanbench.data.grids import Grid

HELD = 0.99  # of the power lies within a field's band
_CENTRES = 500  # of the kernels that smooth scattered points
_WAVES = 32  # that make up noise on scattered points


class GridScales:
    """By the Fourier transform along periodic axes, and the cosine transform along others."""

    def __init__(self, grid: Grid) -> None:
        self.shape = grid.shape
        is_plain = len(self.shape) == grid.dimension and grid.lengths.all()
        lengths = grid.lengths if is_plain else np.ones(len(self.shape))
        self.periodic = grid.periodic[: len(self.shape)]
        along = [
            (np.abs(np.fft.fftfreq(n, 1 / n)) if wraps else np.arange(n) / 2)
            * lengths.max()
            / length
            for n, wraps, length in zip(self.shape, self.periodic, lengths, strict=True)
        ]
        self.wavenumbers = np.sqrt(sum(k**2 for k in np.meshgrid(*along, indexing="ij")))
        self.finest = max(float(k.max()) for k in along)

    def spectrum(self, values: np.ndarray) -> np.ndarray:
        """The mean square at each whole wavenumber. It sums to that of `values`."""
        return self.spectra(values).mean(axis=0)

    def spectra(self, values: np.ndarray) -> np.ndarray:
        """The same for each sample."""
        power = np.abs(self._transformed(values)).reshape(len(values), -1) ** 2 / values.shape[1]
        bins = np.rint(self.wavenumbers).astype(int).ravel()
        return np.array([np.bincount(bins, each) for each in power])

    def band(self, values: np.ndarray) -> tuple[float, float]:
        """The wavenumbers between which the values vary."""
        order = np.argsort(self.wavenumbers, axis=None)[1:]  # less the mean
        wavenumbers, held = self.wavenumbers.ravel()[order], np.cumsum(self._power(values)[order])
        low, high = wavenumbers[np.searchsorted(held, held[-1] * np.array([1 - HELD, HELD]))]
        return float(low), float(high)

    def below(self, values: np.ndarray, cutoff: float) -> np.ndarray:
        return self._filtered(values, self.wavenumbers <= cutoff)

    def blurred(self, values: np.ndarray, cutoff: float) -> np.ndarray:
        """Like `below`, but with no ripples."""
        return self._filtered(values, np.exp(-((self.wavenumbers / cutoff) ** 2)))

    def noise(self, count: int, above: float, rng: np.random.Generator) -> np.ndarray:
        """In the octave `above` a wavenumber."""
        is_within = (self.wavenumbers > above) & (self.wavenumbers <= 2 * above)
        return self._filtered(rng.normal(size=(count, *self.shape)), is_within)

    def noise_like(self, values: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
        """Random fields with the spectrum of `values`, and their size at each point."""
        gains = np.sqrt(self._power(values)).reshape(self.shape)
        return _sized_like(self._filtered(rng.normal(size=(count, *self.shape)), gains), values)

    def _power(self, values: np.ndarray) -> np.ndarray:
        return np.mean(np.abs(self._transformed(values)) ** 2, axis=0).ravel() / values.shape[1]

    def _filtered(self, values: np.ndarray, gains: np.ndarray) -> np.ndarray:
        return self._transformed(self._transformed(values) * gains, back=True).real.reshape(
            len(values), -1
        )

    def _transformed(self, values: np.ndarray, *, back: bool = False) -> np.ndarray:
        from scipy import fft

        values = values.reshape(len(values), *self.shape)
        for axis, wraps in enumerate(self.periodic, start=1):
            forward, inverse = (fft.fft, fft.ifft) if wraps else (fft.dct, fft.idct)
            values = (inverse if back else forward)(values, axis=axis, norm="ortho")
        return values


class ScatteredScales:
    """By Gaussian kernels and plane waves, which need no grid and give no spectrum."""

    def __init__(self, grid: Grid) -> None:
        self.points = grid.coordinates / grid.lengths.max()
        self.finest = grid.size ** (1 / grid.dimension) / 2

    def band(self, values: np.ndarray) -> tuple[float, float]:
        """Up to twice the wavenumber that the slopes between neighbours suggest."""
        distances, neighbours = self._nearest
        slope = np.mean(((values - values[:, neighbours]) / distances) ** 2) * self.points.shape[1]
        typical = np.sqrt(slope / values.var(axis=1).mean()) / (2 * np.pi)
        return 0.5, float(np.clip(2 * typical, 1, self.finest))

    def below(self, values: np.ndarray, cutoff: float) -> np.ndarray:
        from scipy.spatial.distance import cdist

        centres = self.points[np.random.default_rng(0).permutation(len(self.points))[:_CENTRES]]
        exponents = -cdist(self.points, centres, "sqeuclidean") * (np.pi * cutoff) ** 2
        kernel = np.exp(exponents - exponents.max(axis=1, keepdims=True))
        return (values @ kernel / kernel.sum(axis=0)) @ kernel.T / kernel.sum(axis=1)

    blurred = below

    def noise(self, count: int, above: float, rng: np.random.Generator) -> np.ndarray:
        directions = rng.normal(size=(self.points.shape[1], _WAVES))
        directions *= rng.uniform(above, 2 * above, _WAVES) / np.linalg.norm(directions, axis=0)
        waves = np.exp(2j * np.pi * self.points @ directions)
        return (np.exp(2j * np.pi * rng.random((count, _WAVES))) @ waves.T).real

    def noise_like(self, values: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
        """Random fields about as rough as `values`, and of their size at each point."""
        if not values.any():
            return np.zeros((count, values.shape[1]))
        return _sized_like(self.noise(count, self.band(values)[1] / 2, rng), values)

    @cached_property
    def _nearest(self) -> tuple[np.ndarray, np.ndarray]:
        from scipy.spatial import KDTree

        distances, neighbours = KDTree(self.points).query(self.points, [2])
        return distances[:, 0], neighbours[:, 0]


def scales_of(grid: Grid) -> GridScales | ScatteredScales:
    """An uneven or bent grid counts as even: its wavenumbers are then those of its indices."""
    is_line = grid.dimension == 1 and len(set(np.sign(np.diff(grid.points)))) <= 1
    return GridScales(grid) if is_line or len(grid.shape) > 1 else ScatteredScales(grid)


def _sized_like(noise: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Few samples give a ragged size from point to point, so only where they vanish is it kept."""
    sizes = np.sqrt(np.mean(values**2, axis=0))
    usual = np.sqrt(np.mean(sizes**2))
    return noise * np.minimum(usual, 3 * sizes) / (noise.std() or 1)
