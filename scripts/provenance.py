"""Record what made these results."""

from spanbench.analysis.provenance import provenance
from spanbench.storage import read_arrays, write_json
from spanbench.workflow.home import WORKFLOW
from spanbench.workflow.job import Job


def main(job: Job) -> None:
    solvers = {path.parts[-3]: read_arrays(path)[1]["solver"] for path in job.files["hats"]}
    record = provenance(job.settings["config"], solvers, WORKFLOW)
    errors = {
        path.parts[-2]: read_arrays(path)[1]["relative_error"] for path in job.files["operators"]
    }
    write_json(job.file("output"), {**record, "equation_errors": errors})
