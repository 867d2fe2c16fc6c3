"""What a long rollout should keep of the data, once no single trajectory can be followed."""

from dataclasses import dataclass

import numpy as np

from spanbench.core.forms import Form
from spanbench.scoring.errors import mean_squares, ratio
from spanbench.scoring.rollouts import Step, Trajectories
from spanbench.stress.scales import GridScales, scales_of

_TIMES = 25  # at most, that a mean over time is taken at


@dataclass(frozen=True, eq=False)
class Statistics:
    """Of some states, for each channel."""

    mean: np.ndarray
    energy: np.ndarray  # the mean square
    spectrum: np.ndarray  # (channels, wavenumbers); on scattered points, the energy alone

    @classmethod
    def of(cls, rows: np.ndarray, form: Form) -> "Statistics":
        channels = rows.reshape(len(rows), -1, form.channels).transpose(2, 0, 1)
        energy, scales = mean_squares(rows, form.channels).mean(axis=0), scales_of(form.grid)
        if not isinstance(scales, GridScales):
            return cls(channels.mean(axis=(1, 2)), energy, energy[:, None])
        return cls(
            channels.mean(axis=(1, 2)), energy, np.array([scales.spectrum(c) for c in channels])
        )

    def towards(self, other: "Statistics", share: float) -> "Statistics":
        """A step of a running mean."""
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return Statistics(*((1 - share) * ours + share * theirs for ours, theirs in pairs))

    def against(self, truth: "Statistics") -> dict[str, float]:
        """Each in the channel where it is furthest off."""
        energies = np.where(self.energy == truth.energy, 1, ratio(self.energy, truth.energy))
        drifts = ratio(self.mean - truth.mean, np.sqrt(truth.energy))
        gaps = ratio(np.abs(self.spectrum - truth.spectrum).sum(axis=1), truth.energy)
        return {
            "energy": float(energies[np.abs(np.log(energies.clip(1e-300))).argmax()]),
            "mean_drift": float(drifts[np.abs(drifts).argmax()]),
            "spectrum_error": float(gaps.max()),
        }


class Climate:
    """Follows a rollout's statistics. They are held against the truth's, or past it the data's."""

    def __init__(self, trajectories: Trajectories, history: int, steps: int) -> None:
        self.trajectories, self.history, self.steps = trajectories, history, steps
        self.form = trajectories.start(history).form_u
        self.settled = self._of_data(0.75, 1)
        # Means over the last quarter of the steps, or if no rollout got so far, over all of them.
        self.model = self.truth = self.settled

    @property
    def is_settled(self) -> bool:
        """Whether the data's energy has stopped changing by its end."""
        return 0.8 < self.settled.against(self._of_data(0.5, 0.75))["energy"] < 1.25

    def follow(self, step: Step) -> dict[str, float]:
        """This step's columns. They are infinite once any rollout has blown up."""
        if step.is_alive.any():
            time = self.history - 1 + step.number
            model, truth = self._of(step.states[step.is_alive]), self.settled
            if time < self.trajectories.lengths.min():
                truth = self._of(self.trajectories.states(time))
            before = self.steps * 3 // 4
            share = 1 / (step.number - before if step.number > before else step.number)
            self.model, self.truth = (
                self.model.towards(model, share),
                self.truth.towards(truth, share),
            )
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
