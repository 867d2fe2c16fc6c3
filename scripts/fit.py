"""Fit one model that brings its own method."""

from spanbench.models.base import create
from spanbench.problems.datasets import read_dataset
from spanbench.training.runs import finish, run_key, write_run
from spanbench.workflow.job import Job


def main(job: Job) -> None:
    data = read_dataset(job.file("data"))
    model = create(job.settings["model"], data)
    fit = model.fit(data, run_key(model.settings, data.meta["space"]))
    write_run(job.file("output"), finish(model, fit, data))
