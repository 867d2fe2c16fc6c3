"""Train one network on each of the given sets: one set for a run, many for a stack."""

import os
import time
from dataclasses import replace
from pathlib import Path

from spanbench.bench.models.base import RunSpec, create
from spanbench.bench.training.checkpoints import Checkpoint
from spanbench.bench.training.loop import train
from spanbench.bench.training.rates import choose_rate
from spanbench.bench.training.runs import finish, with_cost, write_run
from spanbench.data.datasets import read_dataset


def main(data: list[Path], output: list[Path], spec: RunSpec, fingerprint: str) -> None:
    sets, began = [read_dataset(path) for path in data], time.monotonic()
    chosen = choose_rate(spec, sets[0]) if spec.rates else {}
    model = create(spec.changed(rate=chosen["rate"]) if chosen else spec, sets[0])
    # Not an output of the rule: Snakemake deletes those before it starts a job again.
    saved = output[0].with_suffix(".checkpoint.npz")
    seconds = float(os.environ["SPANBENCH_CHECKPOINT_SECONDS"])
    # A resumed run's time would be too short, and a user's optimizer may hold anything.
    can_resume = not spec.is_ranked and not getattr(spec.settings, "optimizer", "")
    fits = train(model, sets, Checkpoint(saved, seconds, fingerprint) if can_resume else None)
    for path, fit, train_set in zip(output, fits, sets, strict=True):
        run = replace(finish(model, fit, train_set), spec=spec)
        write_run(path, with_cost(run, began, **chosen))
    saved.unlink(missing_ok=True)
