"""What a long rollout should keep of the data, once no single trajectory can be followed."""

from dataclasses import dataclass

import numpy as np

from spanbench.data.layouts import Layout
from spanbench.inputs.scales import GridScales, scales_of
from spanbench.measures.errors import ratio
from spanbench.measures.rollouts import Step, Trajectories

_TIMES = 25  # at most, that a mean over time is taken at
_FLAT = 1e-10  # a channel whose variance is under this, of its squared mean, is constant in space


@dataclass(frozen=True, eq=False)
class Statistics:
    """Of each trajectory. The spectrum is that of a state less its mean, which could swamp it."""

    mean: np.ndarray  # (trajectories, channels)
    spectrum: np.ndarray  # (trajectories, channels, wavenumbers); on scattered points, one bin

    @classmethod
    def of(cls, rows: np.ndarray, form: Layout) -> "Statistics":
        fields = rows.reshape(len(rows), -1, form.channels).transpose(0, 2, 1).astype(float)
        mean, scales = fields.mean(axis=2), scales_of(form.grid)
        if not isinstance(scales, GridScales):
            return cls(mean, fields.var(axis=2, keepdims=True))
        spectra = scales.spectra((fields - mean[..., None]).reshape(mean.size, -1))
        return cls(mean, spectra.reshape(*mean.shape, -1))

    def only(self, rows: np.ndarray) -> "Statistics":
        return Statistics(self.mean[rows], self.spectrum[rows])

    def towards(self, other: "Statistics", shares: float | np.ndarray) -> "Statistics":
        """A step of a running mean, for all trajectories or for each. A share of 0 skips a NaN."""
        share = np.reshape(shares, (-1, 1))
        return Statistics(
            (1 - share) * self.mean + share * np.nan_to_num(other.mean),
            (1 - share[..., None]) * self.spectrum
            + share[..., None] * np.nan_to_num(other.spectrum),
        )

    def against(self, truth: "Statistics") -> dict[str, float]:
        """Each in the channel where it is furthest off."""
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


class Climate:
    """Follows each rollout's statistics, beside its truth's, or past that its data's last ones."""

    def __init__(self, trajectories: Trajectories, history: int, steps: int) -> None:
        self.trajectories, self.history, self.steps = trajectories, history, steps
        self.form = trajectories.start(history).layout_u
        self.settled = self._of_data(0.75, 1)
        # Means over the last quarter of the steps, or for one that blew up sooner, over all.
        self._model = self._truth = self.settled
        self._is_alive = np.ones(len(trajectories), bool)

    @property
    def is_settled(self) -> bool:
        """Whether the data's energy has stopped changing by its end."""
        return 0.8 < self.settled.against(self._of_data(0.5, 0.75))["energy"] < 1.25

    def late(self) -> tuple[Statistics, Statistics]:
        """Of the rollouts that are left, or if none is, of all; and of their truths."""
        rows = self._is_alive | ~self._is_alive.any()
        return self._model.only(rows), self._truth.only(rows)

    def follow(self, step: Step) -> dict[str, float]:
        """This step's columns. They are infinite once any rollout has blown up."""
        self._is_alive = step.is_alive
        if step.is_alive.any():
            time, before = self.history - 1 + step.number, self.steps * 3 // 4
            model, truth = self._of(step.states), self.settled
            if (is_known := time < self.trajectories.lengths).any():
                truth = truth.towards(self._of(self.trajectories.states(time)), 1.0 * is_known)
            shares = step.is_alive / (step.number - before if step.number > before else step.number)
            self._model = self._model.towards(model, shares)
            self._truth = self._truth.towards(truth, shares)
            if step.is_alive.all():
                return model.against(truth)
        return dict.fromkeys(["energy", "mean_drift", "spectrum_error"], np.inf)

    def _of(self, states: np.ndarray) -> Statistics:
        return Statistics.of(self.trajectories.predicted_part(states), self.form)

    def _of_data(self, start: float, stop: float) -> Statistics:
        """Between two shares of each trajectory's length."""
        times = np.outer(np.linspace(start, stop, _TIMES), self.trajectories.lengths - 1)
        mean, *others = (
            self._of(self.trajectories.states(now)) for now in times.round().astype(int)
        )
        for count, other in enumerate(others, start=2):
            mean = mean.towards(other, 1 / count)
        return mean
