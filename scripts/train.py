"""Train one network on each of the given sets: one set for a run, many for a stack."""

import os

from spanbench.models.base import create
from spanbench.problems.datasets import read_dataset
from spanbench.training.checkpoints import Checkpoint
from spanbench.training.loop import train
from spanbench.training.runs import finish, write_run
from spanbench.workflow.job import Job


def main(job: Job) -> None:
    sets, outputs = [read_dataset(path) for path in job.files["data"]], job.files["output"]
    model = create(job.settings["model"], sets[0])
    # Not an output of the rule: Snakemake deletes those before it starts a job again.
    path = outputs[0].with_suffix(".checkpoint.npz")
    seconds = float(os.environ["SPANBENCH_CHECKPOINT_SECONDS"])
    fits = train(model, sets, Checkpoint(path, seconds, job.settings, sets))
    for output, fit, data in zip(outputs, fits, sets, strict=True):
        write_run(output, finish(model, fit, data))
    path.unlink(missing_ok=True)
