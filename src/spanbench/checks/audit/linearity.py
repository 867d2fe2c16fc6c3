"""Whether the map is linear. A good fit counts only if a nonlinear map would have fitted badly."""

from dataclasses import dataclass

import numpy as np

from spanbench.checks.audit.trial import Trial
from spanbench.data.datasets import Dataset
from spanbench.data.samples import first_of_each

# A test has power if a quadratic map fails it by this much, over the error of its mean.
LEAST_DECOY_ERROR = 0.1


@dataclass(frozen=True)
class Linearity:
    answer: bool | None  # None if the samples cannot tell
    doubt: str = ""  # then why, as a sentence


def judge_linearity(pairs: Dataset, trial: Trial, rank: int) -> Linearity:
    """`rank` is that of all the inputs."""
    if trial.fails:
        return Linearity(False)
    distinct = len(np.unique(first_of_each(pairs.f)))
    if distinct <= rank + 1:
        doubt = (
            f"The {distinct:,} distinct inputs have {rank:,} directions, so any map fits them. "
            "Nothing has tested superposition."
        )
    elif not trial.fits and trial.smooth_share is not None:
        doubt = "Its misses look like noise, but are large enough to hide a nonlinearity."
    elif not trial.fits:
        doubt = (
            "Those lie outside the span of the others. Either the map is not linear, or the "
            "samples are too few."
        )
    elif _is_one_trajectory(pairs):
        doubt = (
            "But this is one trajectory, along which a linear map can follow an equation that is "
            "not linear. Nothing has tested superposition."
        )
    elif trial.decoy_error < max(LEAST_DECOY_ERROR, 3 * trial.over_mean):
        doubt = (
            "But on these inputs it would fit a quadratic map too, as on any smooth family with "
            "few parameters. Nothing has tested superposition."
        )
    else:
        return Linearity(True)
    return Linearity(None, doubt)


def _is_one_trajectory(pairs: Dataset) -> bool:
    """Also if it was saved as pairs, where each u is the next f."""
    if pairs.trajectory is not None:
        return not np.ptp(pairs.trajectory)
    return np.array_equal(pairs.u[:-1], pairs.f[1:])
