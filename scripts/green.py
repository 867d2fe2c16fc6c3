"""Probe the best run of each chosen train set for its Green's function."""

from spanbench.analysis.evaluation import probe_best
from spanbench.analysis.probes import write_probes
from spanbench.problems.datasets import read_dataset
from spanbench.training.runs import read_run
from spanbench.workflow.job import Job


def main(job: Job) -> None:
    runs = [read_run(path) for path in job.files["runs"]]
    tests = [read_dataset(path) for path in job.files["tests"]]
    write_probes(job.file("output"), probe_best(runs, tests, read_dataset(job.file("hats"))))
