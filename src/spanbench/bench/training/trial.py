"""A few seconds' trial of a user's model, so that a slip shows before any job is queued."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from spanbench.bench.models.base import RunSpec, create
from spanbench.bench.training.leftovers import check_leftovers
from spanbench.bench.training.runs import finish, read_run, write_run
from spanbench.bench.training.scaling import trained
from spanbench.calling.predictors import Predict
from spanbench.data.datasets import Dataset
from spanbench.errors import InputError, describe

SAMPLES = 200
_STEPS = 3


def try_model(spec: RunSpec, data: Dataset) -> None:
    """Do in brief all that the model's jobs will: train, store, reload and predict."""
    is_fit = spec.module == "own_fit"
    try:
        if is_fit:
            other = replace(data, f=0.5 * data.f[::-1], u=0.7 * data.u[::-1])
            check_leftovers(lambda: _fit_and_ask(spec, data), lambda: _fit_and_ask(spec, other))
        else:
            _ask(_train_briefly(spec, data), data)
    except InputError:
        raise
    except Exception as error:
        task = "fit(f, u) must return predict(f)" if is_fit else "build must return a torch module"
        shapes = f"from shape (batch, {data.f.shape[1]}) to (batch, {data.u.shape[1]})"
        raise InputError(f"{task} {shapes}, but a trial raised {describe(error)}") from error


def _fit_and_ask(spec: RunSpec, data: Dataset) -> None:
    _ask(create(spec, data).fit(data, "trial"), data)


def _ask(predict: Predict, data: Dataset) -> None:
    for count in (1, 7):
        predict(np.resize(data.f, (count, data.f.shape[1])))


def _train_briefly(spec: RunSpec, data: Dataset) -> Predict:
    from spanbench.bench.training.loop import train

    model = create(spec.changed(steps=_STEPS), data)
    (fit,) = train(model, [data])
    with TemporaryDirectory() as folder:
        write_run(Path(folder, "run.npz"), finish(model, fit, data))
        run = read_run(Path(folder, "run.npz"))
    reloaded = create(run.spec, data)
    reloaded.to(model.device)  # the user's code may have found this process's GPU
    return trained(reloaded, run.weights, run.key)
