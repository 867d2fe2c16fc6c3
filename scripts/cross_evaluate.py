"""Score one (model, seed)'s runs on every test set."""

from spanbench.analysis.evaluation import evaluate
from spanbench.analysis.tables import write_table
from spanbench.problems.datasets import read_dataset
from spanbench.training.runs import read_run
from spanbench.workflow.job import Job


def main(job: Job) -> None:
    runs = [read_run(path) for path in job.files["runs"]]
    tests = [read_dataset(path) for path in job.files["tests"]]
    write_table(job.file("output"), evaluate(runs, tests))
