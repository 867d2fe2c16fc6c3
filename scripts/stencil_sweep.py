"""Fit both stencils on ever finer grids (Fig. 13)."""

from spanbench.analysis.tables import write_table
from spanbench.analysis.theory.sweeps import stencil_sweep
from spanbench.problems.recipe import Recipe
from spanbench.workflow.job import Job


def main(job: Job) -> None:
    recipe = Recipe(**job.settings["recipe"])
    table = stencil_sweep(recipe, job.settings["count"], job.settings["finest"])
    write_table(job.file("output"), table)
