"""What a long rollout should keep of the data, once no single trajectory can be followed.

The statistics are of anomalies: states less the data's mean field. A model that only gives that
mean has no energy, however much of the field the mean explains.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from spanbench.data.datasets import Dataset
from spanbench.data.trajectories import Trajectories
from spanbench.measures.errors import ratio
from spanbench.measures.rollouts import Step
from spanbench.measures.scales import GridScales, scales_of
from spanbench.measures.weights import Weights

COLUMNS = ("energy", "mean_drift", "spectrum_error")
_TIMES = 12  # at most, at which a quarter of the data is sampled
_FLAT = 1e-10  # a channel whose variance is under this, of its squared mean, is constant in space


@dataclass(frozen=True, eq=False)
class Statistics:
    """Of each trajectory. The spectrum is that of a state less its mean, which could swamp it."""

    mean: np.ndarray  # (trajectories, channels)
    spectrum: np.ndarray  # (trajectories, channels, wavenumbers); on scattered points, one bin

    @classmethod
    def of(cls, rows: np.ndarray, states: Dataset) -> "Statistics":
        """`states` has the rows' layout and mask."""
        weights, scales = Weights.of(states), scales_of(states.layout_u.grid)
        mean = weights.mean(rows)
        offsets = rows - weights.spread_over_rows(mean)
        if not isinstance(scales, GridScales):
            return cls(mean, weights.rms(offsets)[..., None] ** 2)
        points = weights.values.shape[1]
        fields = offsets.reshape(len(rows), points, -1) * np.sqrt(points * weights.values)
        spectra = scales.spectra(fields.transpose(0, 2, 1).reshape(-1, points))
        spectra = spectra.reshape(len(rows), fields.shape[2], -1)
        by_name = [spectra[:, numbers].sum(axis=1) for numbers in weights.channels.values()]
        return cls(mean, np.stack(by_name, axis=1))

    def only(self, rows: np.ndarray) -> "Statistics":
        return Statistics(self.mean[rows], self.spectrum[rows])

    def towards(self, other: "Statistics", shares: float | np.ndarray) -> "Statistics":
        """A step of a running mean, for all trajectories or for each. A share of 0 skips a NaN."""
        share = np.reshape(shares, (-1, 1))
        mean = (1 - share) * self.mean + share * np.nan_to_num(other.mean, posinf=0)
        share = share[..., None]
        return Statistics(
            mean, (1 - share) * self.spectrum + share * np.nan_to_num(other.spectrum, posinf=0)
        )

    def against(self, truth: "Statistics") -> dict[str, float]:
        """The `COLUMNS`, each in the channel where it is furthest off."""
        ours, theirs = self.spectrum.mean(axis=0), truth.spectrum.mean(axis=0)
        our_level, their_level = np.mean(self.mean**2, axis=0), np.mean(truth.mean**2, axis=0)
        is_flat = theirs.sum(axis=1) <= _FLAT * their_level
        energy = ours.sum(axis=1) + is_flat * our_level
        usual = theirs.sum(axis=1) + is_flat * their_level
        energies = np.where(energy == usual, 1, ratio(energy, usual))
        drifts = np.sqrt(ratio(np.mean((self.mean - truth.mean) ** 2, axis=0), usual))
        return {
            "energy": float(energies[np.abs(np.log(energies.clip(1e-300))).argmax()]),
            "mean_drift": float(drifts.max()),
            "spectrum_error": float(ratio(np.abs(ours - theirs).sum(axis=1), usual).max()),
        }


class LongRunStatistics:
    """Follows each rollout's statistics beside its truth's.

    Past the end of the truth they are held against the data's last quarter, but only if the data
    has settled. Otherwise nothing is known of what they should be.
    """

    def __init__(self, trajectories: Trajectories, steps: int, mean_field: np.ndarray) -> None:
        self.trajectories, self.steps, self.mean_field = trajectories, steps, mean_field
        first, *others = self._of_data(0.75, 1, mean_field)
        for count, other in enumerate(others, start=2):
            first = first.towards(other, 1 / count)
        self._settled = first
        # Means over the last quarter of the steps that were judged.
        self._model = self._truth = first
        self._is_alive = np.ones(len(trajectories), bool)
        self.last_judged = 0

    @cached_property
    def is_settled(self) -> bool:
        """Whether the data's means and variances have stopped changing by its second half.

        They have not if the variance changes by a quarter, or if either moves steadily one way.
        """
        series = self._of_data(0.5, 0.75, 0) + self._of_data(0.75, 1, 0)
        variances = np.array([each.spectrum.sum(axis=2) for each in series])
        means = np.array([each.mean for each in series])
        early, late = (half.mean(axis=(0, 1)) for half in np.split(variances, 2))
        size = np.sqrt(np.mean(variances + means**2, axis=0))
        if (np.abs(late - early) > 0.2 * np.maximum(late, early) + _FLAT * size.max() ** 2).any():
            return False
        for values in (np.sqrt(variances), means):
            steps = np.diff(values, axis=0)
            total = np.abs(steps.sum(axis=0))
            is_steady = (total > 0.9 * np.abs(steps).sum(axis=0)) & (total > 1e-6 * size)
            if (is_steady.mean(axis=0) > 0.6).any():
                return False
        return True

    def late(self) -> tuple[Statistics, Statistics]:
        """Of the rollouts that are left, or if none is, of all; and of their truths."""
        rows = self._is_alive | ~self._is_alive.any()
        return self._model.only(rows), self._truth.only(rows)

    def follow(self, step: Step) -> dict[str, float]:
        """This step's columns. They are infinite once any rollout has blown up."""
        self._is_alive = step.is_alive
        is_judged = step.is_alive & step.is_running & (step.is_known | self.is_settled)
        found = dict.fromkeys(COLUMNS, np.nan)
        if is_judged.any():
            model, truth = Statistics.of(step.u - self.mean_field, step.truth), self._settled
            if step.is_known.any():
                known = Statistics.of(step.truth.u - self.mean_field, step.truth)
                truth = truth.towards(known, 1.0 * step.is_known)
            horizon = self.steps
            if not self.is_settled:
                horizon = min(horizon, int(self.trajectories.lengths.max()) - 1)
            before = horizon * 3 // 4
            shares = is_judged / (step.number - before if step.number > before else step.number)
            self._model = self._model.towards(model, shares)
            self._truth = self._truth.towards(truth, shares)
            self.last_judged = step.number
            found = model.only(is_judged).against(truth.only(is_judged))
        return found if step.is_alive.all() else dict.fromkeys(COLUMNS, np.inf)

    def _of_data(self, start: float, stop: float, less: np.ndarray | float) -> list[Statistics]:
        """At times between two shares of each trajectory's length."""
        trajectories, states = self.trajectories, self.trajectories.pairs_at(1)
        times = np.outer(np.linspace(start, stop, _TIMES), trajectories.lengths - 1).round()
        rows = (trajectories.predicted_part(trajectories.states(now)) for now in times.astype(int))
        return [Statistics.of(each - less, states) for each in rows]
