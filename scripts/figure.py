"""Draw one figure."""

from pathlib import Path

from spanbench.analysis.results import Results
from spanbench.figures.saving import save_figure
from spanbench.workflow.job import Job


def main(job: Job) -> None:
    results = Results(Path(job.settings["root"]), job.files["results"])
    save_figure(job.files["output"], results, job.settings["scale"])
