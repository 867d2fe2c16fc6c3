"""What a long rollout should keep of the data, once no single trajectory can be followed."""

from dataclasses import dataclass

import numpy as np

from spanbench.core.forms import Form
from spanbench.scoring.errors import mean_squares, ratio
from spanbench.scoring.rollouts import Trajectories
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
        return Statistics(*(ours + share * (theirs - ours) for ours, theirs in pairs))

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


def over_time(trajectories: Trajectories, form: Form, start: float, stop: float) -> Statistics:
    """Of the true states between two shares of each trajectory's length."""
    found = None
    for number, share in enumerate(np.linspace(start, stop, _TIMES), start=1):
        times = np.rint(share * (trajectories.lengths - 1)).astype(int)
        now = Statistics.of(trajectories.predicted_part(trajectories.states(times)), form)
        found = now if found is None else found.towards(now, 1 / number)
    assert found is not None
    return found
