"""The leaderboard's rule for a learning rate. It looks at the train set alone."""

import numpy as np

from spanbench.bench.models.base import RunSpec, create
from spanbench.bench.training.loop import train
from spanbench.bench.training.runs import finish
from spanbench.data.datasets import Dataset

PILOT = 10  # a pilot takes one in this many of the run's steps


def choose_rate(spec: RunSpec, data: Dataset) -> float:
    """The one of `spec.rates` whose short pilot run ends with the lowest training error."""
    if len(spec.rates) == 1:
        return spec.rates[0]
    errors = {}
    for rate in spec.rates:
        pilot = spec.changed(rate=rate, steps=max(1, spec.settings.steps // PILOT))
        model = create(pilot, data)
        (fit,) = train(model, [data])
        errors[rate] = np.nan_to_num(finish(model, fit, data).train_mse, nan=np.inf)
        print(f"pilot at rate {rate:g}: training MSE {errors[rate]:.3e}")
    return min(errors, key=lambda rate: errors[rate])
