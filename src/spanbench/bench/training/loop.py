"""Train networks: initial weights, the schedule in chunks of steps, progress and checkpoints."""

import time
from datetime import timedelta
from typing import Protocol

import numpy as np
from torch import Tensor, nn

from spanbench.bench.models.base import Fit, Weights
from spanbench.bench.models.network import Network
from spanbench.bench.training.batches import batch_rows
from spanbench.bench.training.checkpoints import Checkpoint
from spanbench.bench.training.devices import prepare_device
from spanbench.bench.training.fast import FastStepper
from spanbench.bench.training.native.library import NoLibrary, load_library
from spanbench.bench.training.native.stepper import NativeStepper
from spanbench.bench.training.scaling import as_trained_on
from spanbench.bench.training.stock import StockStepper
from spanbench.data.datasets import Dataset

_LOG_SECONDS = 10


class Stepper(Protocol):
    form: str

    def advance(self, start: int, rates: np.ndarray, rows: np.ndarray | None) -> Tensor:
        """Take one step a rate, on `rows` (steps, runs, batch). Returns each run's mean loss."""

    def state(self) -> Weights: ...

    def restore(self, state: Weights) -> None: ...

    def trained_modules(self) -> list[nn.Module]: ...


def train(model: Network, sets: list[Dataset], checkpoint: Checkpoint | None = None) -> list[Fit]:
    """One independent run for each set."""
    rates = model.settings.learning_rates()
    prepared = [as_trained_on(model.spec, data) for data in sets]
    stepper = make_stepper(model, [data for data, _ in prepared])
    curve, forms = _resume(stepper, checkpoint)
    form = "+".join(sorted({*forms, stepper.form}))
    start = first = int(curve[-1][0]) if curve else 0
    began = logged = time.monotonic()
    chunk = chunk_size(model)
    rows = chunk_rows(model, sets, start)
    while start < len(rates):
        losses = stepper.advance(start, rates[start : start + chunk], rows)
        start = min(start + chunk, len(rates))
        rows = chunk_rows(model, sets, start)  # while a GPU is still busy with this chunk
        curve.append([start, *losses.tolist()])
        finite = [loss for loss in curve[-1][1:] if np.isfinite(loss)]
        if not finite:
            print(f"step {start}: the loss is not finite, stopping")
            break
        if checkpoint and checkpoint.is_due() and start < len(rates):
            checkpoint.save({"curve": np.array(curve), "form": np.array(form), **stepper.state()})
        if (now := time.monotonic()) - logged >= _LOG_SECONDS or start == len(rates):
            left = timedelta(seconds=round((now - began) / (start - first) * (len(rates) - start)))
            print(f"step {start}/{len(rates)}  loss {np.median(finite):.3e}  {left} left")
            logged = now
    return [
        Fit(model.final_weights(module) | prepared[run][1], np.array(curve)[:, [0, run + 1]], form)
        for run, module in enumerate(stepper.trained_modules())
    ]


def make_stepper(model: Network, sets: list[Dataset]) -> Stepper:
    model.to(prepare_device(model.spec.device))
    keys = [model.spec.key(data.space) for data in sets]
    modules = [model.initial_module(key) for key in keys]
    if not model.is_fast:
        return StockStepper(model, modules, sets, keys)
    if model.device.type == "cpu" and (form := model.native_form()):
        try:
            return NativeStepper(model, modules, sets, load_library(), form)
        except NoLibrary as reason:
            print(f"training in torch, which is slower than the native step ({reason})")
    return FastStepper(model, modules, sets, chunk_size(model))


def chunk_size(model: Network) -> int:
    """Steps between two looks at the loss; also the spacing of the stored curve."""
    return int(np.clip(model.settings.steps // 50, 1, 500))


def chunk_rows(model: Network, sets: list[Dataset], start: int) -> np.ndarray | None:
    size, stop = model.settings.batch_size, start + chunk_size(model)
    if size is None:
        return None
    runs = [batch_rows(model.spec.key(data.space), len(data.f), size, start, stop) for data in sets]
    return np.stack(runs, axis=1)[: model.settings.steps - start]


def _resume(stepper: Stepper, checkpoint: Checkpoint | None) -> tuple[list[list[float]], list[str]]:
    """The loss curve so far, and the forms that took those steps."""
    saved = checkpoint.load() if checkpoint else None
    if saved is None:
        return [], []
    curve, form = saved.pop("curve").tolist(), saved.pop("form").item()
    stepper.restore(saved)
    print(f"resuming from step {curve[-1][0]:.0f}")
    return curve, form.split("+")
