"""Train one network on each of the given sets: one set for a run, many for a stack."""

import os
from pathlib import Path

from spanbench.core.datasets import read_dataset
from spanbench.models.base import RunSpec, create
from spanbench.training.checkpoints import Checkpoint
from spanbench.training.loop import train
from spanbench.training.runs import finish, write_run


def main(data: list[Path], output: list[Path], spec: RunSpec, fingerprint: str) -> None:
    sets = [read_dataset(path) for path in data]
    model = create(spec, sets[0])
    # Not an output of the rule: Snakemake deletes those before it starts a job again.
    saved = output[0].with_suffix(".checkpoint.npz")
    seconds = float(os.environ["SPANBENCH_CHECKPOINT_SECONDS"])
    fits = train(model, sets, Checkpoint(saved, seconds, fingerprint))
    for path, fit, train_set in zip(output, fits, sets, strict=True):
        write_run(path, finish(model, fit, train_set))
    saved.unlink(missing_ok=True)
