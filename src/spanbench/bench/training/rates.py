"""The leaderboard's rule for a learning rate. It looks at the train set alone."""

import numpy as np

from spanbench.bench.models.base import RunSpec, create
from spanbench.bench.training.loop import train
from spanbench.bench.training.runs import finish
from spanbench.data.datasets import Dataset

PILOT = 10  # a pilot takes one in this many of the run's steps
FACTOR, FURTHER = 3, 4  # the search goes past its edge by this factor, at most this many times


def choose_rate(spec: RunSpec, data: Dataset) -> dict[str, float]:
    """The `rate` whose short pilot run trains best, and the `lowest_rate` and `highest_rate`.

    The search starts from `spec.rates`. While the best rate is the highest or the lowest so far,
    it tries one beyond that, so that no model is held back by the rates on offer.
    """
    if len(spec.rates) == 1:
        return {"rate": spec.rates[0]}
    errors = {rate: _pilot_error(spec, data, rate) for rate in spec.rates}
    best = min(errors, key=errors.__getitem__)
    for _ in range(FURTHER):
        if min(errors) < best < max(errors):
            break
        beyond = float(f"{best * FACTOR if best == max(errors) else best / FACTOR:.3g}")
        errors[beyond] = _pilot_error(spec, data, beyond)
        best = min(errors, key=errors.__getitem__)
    return {"rate": best, "lowest_rate": min(errors), "highest_rate": max(errors)}


def _pilot_error(spec: RunSpec, data: Dataset, rate: float) -> float:
    model = create(spec.changed(rate=rate, steps=max(1, spec.settings.steps // PILOT)), data)
    (fit,) = train(model, [data])
    error = float(np.nan_to_num(finish(model, fit, data).train_mse, nan=np.inf))
    print(f"pilot at rate {rate:g}: training MSE {error:.3e}")
    return error
