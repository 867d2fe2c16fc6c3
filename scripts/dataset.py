"""Generate one train or test set."""

from spanbench.problems.datasets import write_dataset
from spanbench.problems.generate import generate
from spanbench.problems.recipe import Recipe
from spanbench.workflow.job import Job


def main(job: Job) -> None:
    data = generate(Recipe(**job.settings["recipe"]), **job.settings["draw"])
    write_dataset(job.file("output"), data)
    print(f"{data}, solver: {data.meta['solver']}")
