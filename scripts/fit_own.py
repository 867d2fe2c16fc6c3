"""Run a user's `fit`, and store its answers to every question that we will ask."""

import numpy as np

from spanbench.analysis.foreign import fit_foreign
from spanbench.analysis.probes import probe
from spanbench.problems import plugins
from spanbench.problems.datasets import read_dataset
from spanbench.training.runs import Run, training_error, write_run
from spanbench.workflow.job import Job


def main(job: Job) -> None:
    settings, data = job.settings["model"], read_dataset(job.file("data"))
    predict = fit_foreign(plugins.load(settings["fit"]), data, settings["seed"])
    answers = {}
    for test in map(read_dataset, job.files["tests"]):
        answers[f"prediction/{test.meta['space']}"] = predict(test.f)
        if test.meta["space"] == data.meta["space"] and test.basis and test.x.ndim == 1:
            answers |= {f"green/{name}": value for name, value in probe(predict, test).items()}
    status, mse = training_error(predict(data.f), data.u)
    run = Run(settings, data.meta["space"], status, mse, answers, curve=np.empty((0, 2)))
    write_run(job.file("output"), run)
