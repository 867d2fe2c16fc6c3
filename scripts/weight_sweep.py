"""Train the linear model on several grids (Fig. 12)."""

from spanbench.analysis.theory.sweeps import weight_sweep
from spanbench.problems.recipe import Recipe
from spanbench.storage import write_arrays
from spanbench.workflow.job import Job


def main(job: Job) -> None:
    model = job.settings["model"]
    matrices = weight_sweep(Recipe(**job.settings["recipe"]), job.settings["count"], model)
    write_arrays(job.file("output"), matrices, {"model": model["name"], "steps": model["steps"]})
