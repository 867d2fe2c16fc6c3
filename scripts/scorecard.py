"""Set a user's model beside the paper's."""

from spanbench.report.scorecard import gather, write_scorecard
from spanbench.workflow.home import published_scores
from spanbench.workflow.job import Job


def main(job: Job) -> None:
    stem = job.files["output"][0].with_suffix("")
    local = sorted(job.files["scores"], key=lambda path: path.stem != stem.name)
    write_scorecard(stem, gather(local, published_scores()), job.file("picture"))
