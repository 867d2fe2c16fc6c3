"""Theorem 3.2: its matrices, and gradient descent on its way to them."""

from spanbench.analysis.tables import write_table
from spanbench.analysis.theory.projection import descent_table, green_matrices, projector
from spanbench.problems.generate import generate
from spanbench.problems.recipe import Recipe
from spanbench.storage import write_arrays
from spanbench.workflow.job import Job


def main(job: Job) -> None:
    recipe, count = Recipe(**job.settings["recipe"]), job.settings["count"]
    sets = [generate(recipe, s, role="train", seed=0, count=count) for s in job.settings["spaces"]]
    matrices = green_matrices(recipe)
    projectors = {f"projector/{data.meta['space']}": projector(data) for data in sets}
    arrays, table = job.files["output"]
    write_arrays(arrays, matrices | projectors, {})
    write_table(table, descent_table(sets, matrices["hat"]))
